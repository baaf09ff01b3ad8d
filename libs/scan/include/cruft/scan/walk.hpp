#pragma once

#include <cruft/git/ignore.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/runs/store.hpp>

#include <set>

// Which files a scan reads. No link is followed.
namespace cruft::scan {

using runs::omission;
using runs::skipped;

/// Paths are relative to `base`.
struct listing {
    fs::path base;
    strings files{};
    std::vector<skipped> left_out{};
};

namespace detail {

class walker {
public:
    walker(const fs::path& base, const runs::scan_settings& terms, const process::cancellation* stop)
        : terms_(terms), stop_(stop), found_{base} {
        for (const auto& folder : terms.exclude_dirs)
            excluded_.add(folder.starts_with("./") ? folder.substr(1) : folder, "");
    }

    listing walk(const fs::path& target) {
        const auto path = target == found_.base ? "" : target.lexically_relative(found_.base).native();
        if (!is_folder(target)) {
            found_.files.push_back(path);
            return std::move(found_);
        }
        enter_parents(path);
        visit(path.empty() ? path : path + '/');
        return std::move(found_);
    }

private:
    void read_rules(const std::string& folder, const char* name = ".gitignore") {
        if (const auto file = found_.base / folder / name;
            terms_.honours_gitignore && !is_link(file) && is_file(file))
            rules_.add(read_head(file, std::min<std::size_t>(fs::file_size(file), 1U << 20)), folder);
    }

    /// A folder that is ignored and yet named by the user is a tree of its own.
    void enter_parents(const std::string& path) {
        read_rules("", ".git/info/exclude");
        std::string folder;
        for (const auto name : path.empty() ? std::vector<std::string_view>() : split(path, '/')) {
            read_rules(folder);
            if (rules_.ignores(folder.append(name), true))
                rules_.cut_to(0);
            folder += '/';
        }
    }

    /// git ignores nothing that it tracks, such as a .env that was added by force.
    bool is_tracked(const std::string& path, bool is_folder) {
        if (!tracked_) {
            tracked_.emplace();
            const auto names = status_of(found_.base / ".git") && git::find_program()
                                   ? git::repository(found_.base, stop_).ask({"ls-files", "-z"})
                                   : std::nullopt;
            for (const auto name : names ? split(*names, '\0') : std::vector<std::string_view>())
                tracked_->emplace(name);
        }
        const auto next = tracked_->lower_bound(path + '/');
        return is_folder ? next != tracked_->end() && next->starts_with(path + '/')
                         : tracked_->contains(path);
    }

    void visit(const std::string& folder, bool is_ignored = false) {
        if (stop_ != nullptr)
            stop_->check();
        boost::system::error_code unreadable;
        std::map<std::string, fs::file_type> entries;
        for (const auto& entry : fs::directory_iterator(found_.base / folder, unreadable)) {
            boost::system::error_code vanished;
            entries[entry.path().filename().native()] = fs::symlink_status(entry.path(), vanished).type();
        }
        if (unreadable)
            found_.left_out.push_back({folder.empty() ? "." : folder, omission::unreadable});
        const auto outer_rules = rules_.size();
        if (entries.contains(".gitignore"))
            read_rules(folder);
        for (const auto& [name, type] : entries)
            if (name != ".git" &&
                !(folder == terms_.own_folder + '/' &&
                  (runs::is_run_id(name) || name == ".gitignore" || name.starts_with(".cruft-draft"))))
                consider(folder + name, type, is_ignored);
        rules_.cut_to(outer_rules);
    }

    void consider(const std::string& path, fs::file_type type, bool is_ignored) {
        const bool is_folder = type == fs::directory_file;
        const auto leave_out = [&](omission why) {
            found_.left_out.push_back({is_folder ? path + '/' : path, why});
        };
        if (is_folder && excluded_.ignores(path, true))
            return leave_out(omission::excluded);
        is_ignored = is_ignored || rules_.ignores(path, is_folder);
        if (is_ignored && !is_tracked(path, is_folder) && path != terms_.own_folder)
            return leave_out(omission::ignored);
        if (!is_folder && type != fs::regular_file)
            return leave_out(type == fs::symlink_file   ? omission::link
                             : type == fs::status_error ? omission::unreadable
                                                        : omission::special);
        if (found_.files.size() == terms_.max_files && (!is_folder || is_full_)) {
            is_full_ = true;
            return leave_out(omission::file_limit);
        }
        is_folder ? visit(path + '/', is_ignored) : found_.files.push_back(path);
    }

    const runs::scan_settings& terms_;
    const process::cancellation* stop_;
    listing found_;
    git::ignore_rules rules_, excluded_;
    std::optional<std::set<std::string>> tracked_;
    bool is_full_ = false;
};

} // namespace detail

/// `target` is `base`, or a file or folder in it. Both are free of links.
inline listing list_files(const fs::path& base, const fs::path& target, const runs::scan_settings& terms,
                          const process::cancellation* stop = nullptr) {
    return detail::walker(base, terms, stop).walk(target);
}

} // namespace cruft::scan
