#pragma once

#include <cruft/git/included_settings.hpp>

namespace cruft::git {

/// The patterns that the user has git ignore, for a git that gets none of their settings. Those for only some
/// repositories count too, since a file that is left out of a commit can still be added.
inline std::string users_excludes() {
    const fs::path home = variable("HOME").value_or("");
    if (!home.is_absolute())
        return "";
    included_settings users;
    users.read_users(home);
    std::vector files{settings_folder().parent_path() / "git/ignore"};
    for (const auto& each : users.settings) {
        if (each.kind() != "core.excludesfile")
            continue;
        if (!each.is_conditional)
            files.clear();
        files.push_back(path_in_setting(each.value, home));
    }
    std::string patterns;
    for (const auto& file : files)
        patterns += concat(without_bom(read_head(file, 1U << 20)), '\n');
    return patterns;
}

} // namespace cruft::git
