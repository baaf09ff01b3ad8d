#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/git/config.hpp>

namespace cruft::git {

/// The patterns that the user has git ignore in every repository, for a git that gets none of their settings.
inline std::string users_excludes() {
    const fs::path home = variable("HOME").value_or("");
    if (!home.is_absolute())
        return "";
    const auto folder = settings_folder().parent_path() / "git";
    auto file = folder / "ignore";
    for (const auto& config : {folder / "config", home / ".gitconfig"})
        for (const auto& each : parse_config(read_head(config, 1U << 20)).settings)
            if (each.kind() == "core.excludesfile")
                file = normal_path(std::string(without_prefix(each.value, "~/")), home);
    return read_head(file, 1U << 20);
}

} // namespace cruft::git
