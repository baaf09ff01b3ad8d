#pragma once

#include <cruft/managers/npm/config.hpp>
#include <cruft/secrets/settings.hpp>

namespace cruft::locked {

/// What a manager gets of the user's and the global .npmrc where it only runs scripts: the settings that bear
/// on how a script is run, and on which registry has a name.
inline std::string settings_for_scripts(bool has_network) {
    // A request that is refused would otherwise be tried again for more than a minute.
    auto text = concat("update-notifier=false\n", has_network ? "" : "fetch-retries=0\n");
    for (const auto& [name, value] : managers::npm::config::load({}, "", std::nullopt).literal_in_files()) {
        const bool is_wanted =
            (name.starts_with('@') && name.ends_with(":registry")) ||
            is_one_of(name, {"registry", "ignore-scripts", "script-shell", "node-options", "if-present",
                             "loglevel", "color", "unicode", "progress", "enable-pre-post-scripts",
                             "shell-emulator", "workspace-concurrency", "include-workspace-root"});
        if (const auto line = concat(name, '=', value); is_wanted && secrets::without_tokens(line) == line &&
                                                        line.find_first_of("?;#\n") == std::string::npos)
            text += line + '\n';
    }
    return text;
}

} // namespace cruft::locked
