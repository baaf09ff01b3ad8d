#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/executor/fault.hpp>

#include <functional>

// Paths that an agent names. Each step is opened from the one before and no link is left to the kernel, so
// what was checked is what is used.
namespace cruft::executor {

/// An entry of an open folder, which need not exist.
struct place {
    descriptor parent;
    std::string name;  ///< "." for the folder itself.
    fs::path path;     ///< Free of links.
    strings missing{}; ///< Folders between `parent` and `name` that are not there.
};

class open_folder {
public:
    open_folder(descriptor fd, fs::path path) : fd_(std::move(fd)), path_(std::move(path)) {}

    int fd() const { return fd_.get(); }
    const fs::path& path() const { return path_; }
    std::string relative(const fs::path& inner) const {
        return inner == path_ ? "." : inner.native().substr(without_suffix(path_.native(), "/").size() + 1);
    }

    /// An absolute path may reach this folder through links outside it, as when the workspace was named by
    /// one. This spells that beginning without them, and leaves the rest for `resolve` to walk.
    std::string respelt(std::string_view given) const {
        if (!given.starts_with('/') || is_within(std::string(given), path_))
            return std::string(given);
        for (std::size_t end = 0; end < given.size();) {
            end = std::min(given.find('/', end + 1), given.size());
            const auto folder = real_path(std::string(given.substr(0, end)));
            if (!folder || !is_folder(*folder))
                break;
            if (is_within(*folder, path_))
                return concat(*folder, given.substr(end));
        }
        return std::string(given);
    }

    /// Follows links while they stay inside; the last one only if `follows_last`.
    place resolve(std::string_view given, bool follows_last = true) const {
        if (given.size() > max_path || includes(given, '\0'))
            throw refusal(fault::invalid_request, "a path must be at most ", max_path, " bytes, with no NUL");
        walk state{*this, given};
        state.push(given);
        while (!state.pending.empty())
            state.step(follows_last);
        auto path = path_;
        for (const auto& name : state.names)
            path /= name;
        const auto last = state.names.empty() ? "." : state.names.back();
        const auto depth = state.names.size() - (state.names.empty() ? 0 : 1),
                   opened = std::min(depth, state.folders.size());
        return {opened == 0 ? descriptor(::fcntl(fd(), F_DUPFD_CLOEXEC, 0))
                            : std::move(state.folders[opened - 1]),
                last,
                path,
                {state.names.begin() + static_cast<std::ptrdiff_t>(opened),
                 state.names.begin() + static_cast<std::ptrdiff_t>(depth)}};
    }

    open_folder enter(std::string_view given) const {
        const auto found = resolve(given);
        auto folder =
            found.missing.empty() ? open_folder_at(found.parent.get(), found.name.c_str()) : descriptor();
        if (!folder)
            throw refusal(fault::policy_denied, '"', given, "\" is no folder that can be opened");
        return {std::move(folder), found.path};
    }

private:
    static constexpr std::size_t max_path = 4096, max_depth = 100, max_links = 40;

    struct walk {
        const open_folder& top;
        std::string_view given;
        strings pending{}; ///< Last first.
        strings names{};
        std::vector<descriptor> folders{}; ///< For as many of `names` as exist.
        std::size_t links = 0;

        [[noreturn]] void escape() const {
            throw refusal(fault::policy_denied, '"', given, "\" leads out of the root");
        }

        void push(std::string_view written) {
            const auto spelling = top.respelt(written);
            std::string_view path = spelling;
            if (path.starts_with('/')) {
                if (!is_within(std::string(path), top.path()))
                    escape();
                path.remove_prefix(top.path().size());
                names.clear();
                folders.clear();
            }
            const auto steps = split(path, '/');
            for (auto each = steps.rbegin(); each != steps.rend(); ++each)
                if (!each->empty() && *each != ".")
                    pending.emplace_back(*each);
        }

        void step(bool follows_last) {
            auto name = std::move(pending.back());
            pending.pop_back();
            if (name == "..") {
                if (names.empty())
                    escape();
                names.pop_back();
                folders.resize(std::min(folders.size(), names.size()));
                return;
            }
            if (names.size() == max_depth || links > max_links)
                throw refusal(fault::invalid_request, '"', given, "\" has more than ", max_depth,
                              " folders or ", max_links, " links");
            const bool exists = folders.size() == names.size();
            const int parent = folders.empty() ? top.fd() : folders.back().get();
            auto folder = exists && !pending.empty() ? open_folder_at(parent, name.c_str()) : descriptor();
            if (folder) {
                folders.push_back(std::move(folder));
            } else if (exists && (follows_last || !pending.empty())) {
                std::array<char, max_path> target; // NOLINT: filled by the call
                if (const auto size = ::readlinkat(parent, name.c_str(), target.data(), target.size());
                    size > 0) {
                    ++links;
                    return push({target.data(), static_cast<std::size_t>(size)});
                }
            }
            names.push_back(std::move(name));
        }
    };

    descriptor fd_;
    fs::path path_;
};

} // namespace cruft::executor
