#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/secrets/paths.hpp>

#include <fnmatch.h>

// Where a package manager may write while it installs. The manager is trusted, but it goes wherever a name in
// a package, a lockfile or its own records leads it. Read `fence::permits` first.
namespace cruft::sandbox {

enum class fenced_change {
    content,
    folder, ///< Making one, or removing one that is empty.
    mode,
};

/// Whether git or another tool obeys what lies at that path in a project.
inline bool is_obeyed(std::string_view relative) {
    return includes(split(lowercase(relative), '/'), ".git") || protected_part(relative);
}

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
        if (kind == fenced_change::mode && project == nullptr && may_be_linked_command(path))
            return true;
        if (const auto finished = file_drafted_by(path); finished && includes(writable, *finished))
            return true;
        return start_of(path.native(), manager_traits::every<&manager_traits::traits::written_anywhere>())
            .has_value();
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

    /// Managers replace a file by a draft, which is named NAME.NUMBER or .NUMBER-NUMBER.NAME.
    static std::optional<fs::path> file_drafted_by(const fs::path& path) {
        const auto name = path.filename().native();
        if (::fnmatch(".[0-9a-f]*-[0-9A-F]*.?*", name.c_str(), 0) == 0)
            return path.parent_path() / name.substr(name.find('.', 1) + 1);
        const auto ending = path.extension().native();
        if (ending.size() < 2 || !parse_number<std::uint64_t>(ending.substr(1)))
            return std::nullopt;
        return path.parent_path() / path.stem();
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
        // The command of a workspace is made executable, and loses a carriage return in its first line.
        if (kind == fenced_change::mode)
            return is_file(path) && !secrets::is_credential_path(relative);
        const auto head = read_head(file_drafted_by(path).value_or(path), 256);
        return head.starts_with("#!") && before(head, "\n").ends_with('\r');
    }

    /// A package that is linked from anywhere gets its commands made executable.
    static bool may_be_linked_command(const fs::path& path) {
        if (!is_file(path) || lies_among_packages(path.native()))
            return false;
        for (auto folder = path.parent_path(); !is_within(real_home(), folder); folder = folder.parent_path())
            if (is_file(folder / "package.json")) {
                const auto relative = path.lexically_relative(folder).native();
                return !relative.starts_with('.') && !is_obeyed(relative) &&
                       !secrets::is_credential_path(relative);
            }
        return false;
    }
};

} // namespace cruft::sandbox
