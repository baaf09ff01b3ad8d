#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/manager_traits/traits.hpp>

// The variables through which every manager talks to scripts and to node-gyp, in the names that npm gave
// them.
namespace cruft::manager_traits {

inline constexpr const char* event_variable = "npm_lifecycle_event";
inline constexpr const char* command_variable = "npm_lifecycle_script";

/// The variable for a setting such as `nodedir`.
inline std::string variable_for(std::string_view setting) {
    return concat("npm_config_", setting);
}

/// It repeats a field of package.json, such as a dependency that is named `path-key`.
inline bool tells_of_package(std::string_view variable) {
    return variable.starts_with("npm_package_");
}

/// The setting that a variable stands for, in lower case and with underscores.
inline std::optional<std::string> setting_of(std::string_view variable) {
    const auto lower = replace_all(lowercase(variable), "-", "_");
    return lower.starts_with("npm_config_") ? std::optional<std::string>(after(lower, "npm_config_"))
                                            : std::nullopt;
}

/// The same for a setting of node-gyp's, in a spelling that no manager warns of and older node-gyps lack.
inline std::string node_gyp_variable_for(std::string_view setting) {
    return concat("npm_package_config_node_gyp_", setting);
}

/// What a manager tells a script of itself and of the package.
inline bool is_script_variable(std::string_view name) {
    return name.starts_with("npm_package_") ||
           is_one_of(name, {"npm_command", "npm_execpath", "npm_node_execpath", "npm_lifecycle_event",
                            "npm_lifecycle_script", "INIT_CWD", "NODE"}) ||
           has<&traits::script_variables>(name);
}

/// No shim would see such an install. In a sandbox it would find no store, and so empty node_modules.
inline void turn_off_own_installs(environment& variables) {
    for (const auto entry : every<&traits::no_own_install_variables>())
        if (!is_one_of(variables.get(before(entry, "=")).value_or(""), {"false", "error"}))
            variables.set(before(entry, "="), after(entry, "="));
}

/// yarn 1 fills these from AUTHORS, the readme and a folder of manuals, and follows links to any file for
/// that.
inline bool is_read_through_links(std::string_view name) {
    return name == "npm_package_description" || name.starts_with("npm_package_contributors") ||
           name.starts_with("npm_package_man_");
}

/// The settings that node-gyp and the installers of prebuilt binaries read. `name` is in lower case.
inline bool is_build_setting(std::string_view name) {
    constexpr auto endings = std::to_array<std::string_view>(
        {"registry", "mirror", "_binary_host", "_binary_site", "_download_host", "_download_url", "_cdnurl",
         "_base_url", "_local_prebuilds", "_custom_dir", "build_from_source", "_version"});
    return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); }) ||
           is_one_of(name, {"arch",
                            "platform",
                            "libc",
                            "os",
                            "cpu",
                            "runtime",
                            "target",
                            "target_arch",
                            "target_platform",
                            "target_libc",
                            "abi",
                            "disturl",
                            "dist_url",
                            "nodedir",
                            "node_gyp",
                            "node_options",
                            "python",
                            "make",
                            "jobs",
                            "tarball",
                            "loglevel",
                            "user_agent",
                            "prefix",
                            "local_prefix",
                            "global_prefix",
                            "location",
                            "omit",
                            "include",
                            "tag",
                            "cafile",
                            "git"});
}

} // namespace cruft::manager_traits
