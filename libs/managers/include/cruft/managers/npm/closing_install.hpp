#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/managers/npm/purpose.hpp>
#include <cruft/packages/project.hpp>

// In a workspace, npm ends `init` and `version` with an install within its own process, where no shim sees
// it.
namespace cruft::managers::npm {

/// The command's name, if it would end so in the working directory. Otherwise empty.
inline std::string_view command_with_closing_install(const strings& arguments) {
    const auto line = parse_command_line(arguments);
    const bool names_workspace = std::ranges::any_of(line.settings, [](const setting& each) {
        return is_one_of(each.name, {"workspace", "workspaces"});
    });
    const bool is_init = is_plain_init(line);
    if (!is_init && (own_command_named(line.verb_word) != "version" || line.operands.empty()))
        return "";
    const auto here = fs::current_path();
    if (!names_workspace && packages::find_root(here) == packages::nearest_package(here))
        return "";
    return is_init ? "init" : "version";
}

/// A new version only has to reach the lockfile.
inline void leave_out_closing_install(environment& variables, const strings& arguments) {
    if (const auto command = command_with_closing_install(arguments); command == "init")
        variables.set("npm_config_workspaces_update", "false");
    else if (command == "version")
        variables.set("npm_config_package_lock_only", "true");
}

} // namespace cruft::managers::npm
