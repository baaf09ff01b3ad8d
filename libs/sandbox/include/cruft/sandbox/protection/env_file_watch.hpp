#pragma once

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
    void before_change(const fs::path& path) {
        if (is_watched(path) && !earlier_.contains(path))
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
            const auto folder = path.parent_path();
            // Any other folder may become a project later.
            const bool is_exempt = !is_within(path, scope.project) || scope.allows_new_settings ||
                                   is_in_build_output(path, scope) ||
                                   lies_among_packages(path.lexically_relative(scope.project).native());
            if ((is_exempt && folder != scope.project && !includes(layout.workspaces, folder)) ||
                includes(scope.granted, path))
                continue;
            // A link could be made to lead to any text later.
            const auto gained =
                is_link(path) ? "PATH=" : lines_gained(old.value_or(""), text_of(path).value_or(""));
            if (real_path(folder) != folder || !layout.is_steered_by(folder, gained))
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

    std::map<fs::path, std::optional<std::string>> earlier_;
};

} // namespace cruft::sandbox
