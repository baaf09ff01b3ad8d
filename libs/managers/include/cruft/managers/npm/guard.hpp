#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/managers/node_options.hpp>
#include <cruft/managers/npm/config.hpp>
#include <cruft/packages/project.hpp>

// Keeping npm from running what a project or a git dependency names, outside any script.
namespace cruft::managers::npm {

inline constexpr std::string_view guard_source =
#include <cruft/generated/npm-guard.inc>
    ;

/// A project may size Node's heap and the like, but not have it load code.
inline std::optional<std::string> safe_node_options(const config& settings) {
    const auto options = settings.get("node-options").value_or("");
    const auto is_harmless = [](std::string_view word) {
        return is_made_of(word, "-_=") &&
               (word.empty() || word.starts_with("--max") || word.starts_with("--no-") ||
                word.starts_with("--dns-") ||
                is_one_of(word, {"--openssl-legacy-provider", "--experimental-vm-modules",
                                 "--enable-source-maps", "--use-openssl-ca", "--use-system-ca"}));
    };
    return (std::ranges::all_of(split(options, ' '), is_harmless) ? settings : settings.users_own())
        .get("node-options");
}

/// A project may choose among the system's shells, but not bring its own.
inline std::optional<std::string> safe_script_shell(const config& settings) {
    const fs::path chosen = settings.get("script-shell").value_or("");
    const std::vector<fs::path> system{"/bin", "/usr/bin"};
    if (chosen != settings.users_own().get("script-shell").value_or("") &&
        is_one_of(chosen.filename().native(), {"sh", "bash", "dash", "zsh"}) &&
        (!chosen.has_parent_path() || includes(system, chosen.parent_path())))
        if (const auto found =
                process::find_in(system, chosen.filename().native(), [](const fs::path&) { return true; }))
            return found->native();
    // By its path, since a script's PATH starts with what packages bring.
    const auto own = settings.users_own().get("script-shell");
    return own && !contains(*own, "/")
               ? std::optional(process::find_on_path(*own).value_or("/bin/" + *own).native())
               : own;
}

/// The variables that an npm gets from `guard`, with the values that its scripts should see in their place.
inline std::map<std::string, std::optional<std::string>> unguarded_variables(const config& settings) {
    const auto options = safe_node_options(settings);
    return {{"NODE_OPTIONS", options ? options : variable("NODE_OPTIONS")},
            {"npm_config_node_options", options},
            {"npm_config_git", settings.users_own().get("git")}};
}

/// Writes the guard into `folder`, which is private and outlives npm. Variables outrank every .npmrc,
/// and also reach the npm that npm starts.
inline void guard(environment& variables, const config& settings, const fs::path& folder) {
    const auto file = folder / "npm-guard.cjs";
    if (!is_file(file))
        journal(file).append(guard_source);
    // `node-options` is for scripts. Here a module that it names would run unconfined.
    const environment configured({"NODE_OPTIONS=" + safe_node_options(settings).value_or("")});
    const auto harmless =
        holding_back_preloads(configured, find_root(fs::current_path())).get("NODE_OPTIONS");
    const auto options =
        concat(variable("NODE_OPTIONS").value_or(""), ' ', harmless.value_or(""), preloading_option(file));
    variables.unset_if([](std::string_view name) {
        return is_one_of(lowercase(name), {"npm_config_git", "npm_config_node_options"});
    });
    variables.set("npm_config_git", settings.users_own().get("git").value_or("git"));
    variables.set("npm_config_node_options", options);
    variables.set("NODE_OPTIONS", options);
}

} // namespace cruft::managers::npm
