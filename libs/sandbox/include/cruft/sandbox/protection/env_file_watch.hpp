#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/protection/put_back.hpp>
#include <cruft/sandbox/protection/scope.hpp>
#include <cruft/secrets/paths.hpp>

#include <map>
#include <set>

namespace cruft::sandbox {

/// An `.env` file must stay writable, but a manager may obey a variable such as LD_PRELOAD in it. Such a
/// change is undone when the run ends. Under `locked` there is no need, since each install judges those
/// files.
class env_file_watch {
public:
    void before_change(const fs::path& path, const fs::path& project, const manager_layout& layout) {
        if (!link_folders_)
            find_links(project, layout);
        if ((is_watched(path) || link_folders_.value().contains(path)) && !earlier_.contains(path))
            earlier_[path] = text_of(path);
    }

    /// The folder around a file is moved. A build's copy, which nothing has judged, is then as good as new.
    void before_move(const fs::path& from, const fs::path& to, const protection_scope& scope) {
        if (const auto known = earlier_.find(from); known != earlier_.end())
            earlier_.try_emplace(to, known->second);
        else if (is_watched(from) && is_in_build_output(from, scope))
            earlier_.try_emplace(to);
    }

    /// Gives what it has undone.
    strings settle(const protection_scope& scope) const {
        strings undone;
        const auto layout = earlier_.empty() ? manager_layout() : scope.find_layout();
        for (const auto& [path, old] : earlier_) {
            const bool is_link_target = link_folders_ && link_folders_->contains(path);
            const auto folder = path.parent_path(),
                       obeying = is_link_target ? link_folders_->at(path) : folder;
            // Any other folder may become a project later.
            const bool is_exempt = !is_within(path, scope.project) || scope.allows_new_settings ||
                                   is_in_build_output(path, scope) ||
                                   lies_among_packages(path.lexically_relative(scope.project).native());
            if ((is_exempt && obeying != scope.project && !includes(layout.workspaces, obeying)) ||
                includes(scope.granted, path))
                continue;
            // A link could be made to lead to any text later.
            const auto gained =
                is_link(path) ? "PATH=" : lines_gained(old.value_or(""), text_of(path).value_or(""));
            if (real_path(folder) != folder ||
                !layout.is_steered_by(obeying,
                                      gained + lines_affected(old.value_or(""), text_of(path).value_or(""))))
                continue;
            const auto rejected = folder / fs::unique_path("rejected-%%%%%%%%.env");
            ::chmod(folder.c_str(), (status_of(folder).value().st_mode & 07777) | S_IRWXU);
            const bool is_done = ::rename(path.c_str(), rejected.c_str()) == 0;
            undone.push_back(concat("a variable that would steer a package manager, in ", path,
                                    !is_done ? ", could NOT be set aside"
                                    : old    ? restore(path, *old, rejected, gained)
                                             : concat("; see ", rejected)));
        }
        return undone;
    }

private:
    /// Gives the end of the sentence that tells of it.
    static std::string restore(const fs::path& path, std::string_view old, const fs::path& rejected,
                               std::string_view gained) try {
        put_back(path, old, 0600, std::array{rejected});
        // git would not ignore a file of that name, so it keeps none of the user's lines.
        if (!is_link(rejected) && is_file(rejected))
            put_back(rejected, gained, 0600, {});
        return link_status_of(rejected) ? concat("; see ", rejected) : "";
    } catch (const error& problem) {
        return concat("; ", problem.what());
    }

    static bool is_watched(const fs::path& path) {
        const auto name = after_last(path.native(), "/");
        return secrets::is_env_file(name) && !secrets::is_env_template(name);
    }

    static bool is_in_build_output(const fs::path& path, const protection_scope& scope) {
        return is_build_output(path.parent_path().lexically_relative(scope.project).native());
    }

    static std::optional<std::string> text_of(const fs::path& path) {
        if (const auto status = link_status_of(path);
            status && S_ISREG(status->st_mode) && (status->st_mode & S_IRUSR) == 0)
            ::chmod(path.c_str(), (status->st_mode & 07777) | S_IRUSR);
        return is_file(path) ? read_if_present(path) : std::nullopt;
    }

    static std::string lines_gained(std::string_view old, std::string_view next) {
        const auto lines = split(old, '\n');
        const std::set<std::string_view> known(lines.begin(), lines.end());
        std::string gained = "\n";
        for (const auto line : split(next, '\n'))
            if (!known.contains(line))
                gained += concat(line, '\n');
        return gained;
    }

    /// Those that stand as they did, and may mean something else now: a quote can hide or bare any line, and
    /// `$NAME` takes another's value.
    static std::string lines_affected(std::string_view old, std::string_view next) {
        const auto changed = lines_gained(old, next) + lines_gained(next, old);
        const auto opens_quote = [](std::string_view line) {
            return std::ranges::any_of(std::array{'"', '\'', '`'}, [&](char quote) {
                return std::ranges::count(line, quote) % 2 == 1 && !trim(line).starts_with('#');
            });
        };
        const bool has_moved_quote = std::ranges::any_of(split(changed, '\n'), opens_quote);
        std::string lines;
        for (const auto line : split(next, '\n'))
            if (has_moved_quote || (contains(line, "$") && !trim(changed).empty()))
                lines += concat(line, '\n');
        return lines;
    }

    void find_links(const fs::path& project, const manager_layout& layout) {
        auto folders = layout.workspaces;
        folders.push_back(project);
        auto& found = link_folders_.emplace();
        for (const auto& folder : folders)
            for (const auto& entry : visible_entries_of(folder))
                if (is_watched(entry) && is_link(entry)) {
                    boost::system::error_code in_loop;
                    found.emplace(normal_path(fs::weakly_canonical(link_target(entry), in_loop)), folder);
                }
    }

    std::map<fs::path, std::optional<std::string>> earlier_;
    std::optional<std::map<fs::path, fs::path>> link_folders_; ///< By the file that such a link leads to.
};

} // namespace cruft::sandbox
