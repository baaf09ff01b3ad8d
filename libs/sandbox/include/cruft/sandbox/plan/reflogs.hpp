#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/plan/remembered_files.hpp>
#include <cruft/secrets/settings.hpp>

// `git pull` and `git fetch` copy their command line into the reflog, with any login in its address. git-lfs
// logs its remote's after an error.
namespace cruft::sandbox {

inline bool holds_url_login(const fs::path& file) {
    return is_file(file) && ::access(file.c_str(), R_OK) == 0 && secrets::has_url_login(read_file(file));
}

/// A pull shows in the log of a HEAD. So a quick search reads the logs of the many other refs only then.
inline std::vector<fs::path> reflogs_with_logins(const std::vector<fs::path>& git_folders, bool is_quick) {
    std::vector<fs::path> found;
    if (git_folders.empty())
        return found;
    remembered_files remembered(remembered_files::users_note("reflogs"), "/");
    const auto has_sign = [&](const fs::path& folder) {
        return holds_url_login(folder / "logs/HEAD") ||
               std::ranges::any_of(remembered.known(), [&](const fs::path& log) {
                   return is_within(log, folder) && holds_url_login(log);
               });
    };
    const auto note = [&](const fs::path& path, entry_kind kind, int) {
        if (kind == entry_kind::file && holds_url_login(path)) {
            add_once(found, path);
            remembered.add(path);
        }
        return next_step::enter;
    };
    const auto search = [&](const char* name) {
        for (const auto& folder : git_folders)
            if (const auto logs = is_folder(folder / name) ? real_path(folder / name) : std::nullopt)
                walk_tree(*logs, {note, [&](const fs::path& closed) { add_once(found, closed); }});
    };
    search("lfs/logs");
    if (!is_quick || std::ranges::any_of(git_folders, has_sign))
        search("logs");
    return found;
}

} // namespace cruft::sandbox
