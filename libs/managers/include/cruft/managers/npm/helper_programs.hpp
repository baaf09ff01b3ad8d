#pragma once

#include <cruft/managers/npm/config.hpp>

namespace cruft::managers::npm {

/// npm runs what these settings name for work of its own, such as `init`, `config edit` and `login`, and that
/// is outside any sandbox. Variables put the user's choice in the place of the project's. Gives the names of
/// the settings that it has overruled.
inline strings keep_users_helpers(environment& variables, const config& settings) {
    const auto init_module = concat(variables.get("HOME").value_or(""), "/.npm-init.js"),
               editor = variables.get("EDITOR").value_or(variables.get("VISUAL").value_or("vi"));
    strings overruled;
    for (const auto& [name, usual] : {std::pair<std::string, std::string>("init-module", init_module),
                                      {"init.module", init_module},
                                      {"editor", editor},
                                      {"browser", "true"},
                                      {"viewer", "man"}})
        if (const auto own = settings.users_own().get(name);
            settings.get(name) != own && settings.get(name) != "false") {
            variables.set("npm_config_" + replace_all(name, "-", "_"), own.value_or(usual));
            overruled.push_back(name);
        }
    return overruled;
}

} // namespace cruft::managers::npm
