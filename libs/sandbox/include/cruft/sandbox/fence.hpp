#pragma once

#include <cruft/sandbox/package_files.hpp>

#include <fnmatch.h>

// Where a package manager may write while it installs. The manager is trusted, but it goes wherever a name in
// a package, a lockfile or its own records leads it. Read `fence::permits` first.
namespace cruft::sandbox {

enum class fenced_change {
    content,
    folder, ///< Making one, or removing one that is empty.
    mode,
};

/// All paths are free of links.
struct fence {
    std::vector<fs::path> projects{}; ///< In these it may write its own files, and fill any node_modules.
    std::vector<fs::path> writable{};
    std::vector<fs::path> closed{}; ///< Also within what is writable, as the projects are.

    bool permits(const fs::path& path, fenced_change kind) const {
        const auto *const project = innermost(projects, path), *const open = innermost(writable, path);
        if (length_of(open) > std::max(length_of(project), length_of(innermost(closed, path))))
            return true;
        if (project != nullptr && path != *project && permits_in_project(path, *project, kind))
            return true;
        const auto lies_beyond = [&](const fs::path& each) { return is_within(each, path); };
        if (kind == fenced_change::folder &&
            (std::ranges::any_of(writable, lies_beyond) || std::ranges::any_of(projects, lies_beyond)))
            return true;
        if (kind == fenced_change::folder && !is_obeyed(path.native()) &&
            manager_traits::has<&manager_traits::traits::empty_folders>(path.filename().native()))
            return true;
        // A package that is linked from anywhere gets its commands made executable.
        if (kind == fenced_change::mode && includes(commands_beside(path), path))
            return true;
        if (std::ranges::any_of(writable, [&](const fs::path& each) { return is_draft_of(each, path); }))
            return true;
        return start_of(path.native(), manager_traits::every<&manager_traits::traits::written_anywhere>())
            .has_value();
    }

    /// A hard link opens a file to changes. A manager makes one to the files of a local package too.
    bool permits_link_to(const fs::path& path) const {
        return permits(path, fenced_change::content) || !packages_holding(path).empty();
    }

private:
    static std::size_t length_of(const fs::path* path) { return path != nullptr ? path->size() : 0; }

    static const fs::path* innermost(const std::vector<fs::path>& folders, const fs::path& path) {
        const fs::path* found = nullptr;
        for (const auto& each : folders)
            if (each.size() > length_of(found) && is_within(path, each))
                found = &each;
        return found;
    }

    /// What comes before the first name, or pair of names, that fits a pattern. Nothing if that is obeyed.
    static std::optional<std::string_view> start_of(std::string_view path,
                                                    const manager_traits::names& patterns) {
        const auto steps = split(path, '/');
        for (auto step = steps.begin(); step != steps.end(); ++step)
            for (const auto pattern : patterns) {
                const bool is_pair = contains(pattern, "/") && step + 1 != steps.end();
                const auto names = is_pair ? concat(*step, '/', step[1]) : std::string(*step);
                if (::fnmatch(std::string(pattern).c_str(), names.c_str(), FNM_PATHNAME) != 0)
                    continue;
                const auto start = path.substr(0, static_cast<std::size_t>(step->data() - path.data()));
                return is_obeyed(start) ? std::nullopt : std::optional(start);
            }
        return std::nullopt;
    }

    /// Whether a path is, or lies in, a draft of that file or folder.
    static bool is_draft_of(const fs::path& finished, const fs::path& path) {
        if (!is_within(path, finished.parent_path()))
            return false;
        const auto name = path.lexically_relative(finished.parent_path()).begin()->native();
        return std::ranges::any_of(
            manager_traits::every<&manager_traits::traits::drafts>(), [&](std::string_view each) {
                return ::fnmatch(replace_all(each, "NAME", finished.filename().native()).c_str(),
                                 name.c_str(), 0) == 0;
            });
    }

    static bool permits_in_project(const fs::path& path, const fs::path& project, fenced_change kind) {
        const auto relative = std::string_view(path.native()).substr(project.size() + 1);
        if (relative.starts_with("node_modules/") ||
            start_of(relative, manager_traits::every<&manager_traits::traits::written_in_project>()))
            return true;
        if (is_obeyed(relative))
            return false;
        if (kind == fenced_change::folder)
            return std::ranges::any_of(
                manager_traits::every<&manager_traits::traits::written_in_project>(),
                [&](std::string_view each) { return before(each, "/") == path.filename().native(); });
        // The command of a workspace loses a carriage return in its first line.
        return std::ranges::any_of(commands_beside(path), [&](const fs::path& command) {
            const auto head = read_head(command, 256);
            return (command == path || is_draft_of(command, path)) && head.starts_with("#!") &&
                   before(head, "\n").ends_with('\r');
        });
    }
};

} // namespace cruft::sandbox
