#pragma once

#include <cruft/shim/manifest.hpp>

// The files of shims/, filled in.
namespace cruft::shim {

inline constexpr std::string_view script_template =
#include <cruft/generated/command.inc>
    ;

inline constexpr std::string_view refresh_template =
#include <cruft/generated/refresh-sh.inc>
    ;

inline constexpr std::string_view fish_refresh_template =
#include <cruft/generated/refresh-fish.inc>
    ;

/// In one pass, so that a path which looks like a placeholder stays a path.
inline std::string filled_in(std::string_view rest, const std::map<std::string_view, std::string>& values) {
    std::string script;
    while (!rest.empty()) {
        const auto value = rest.starts_with('@') ? values.find(before(rest.substr(1), "@")) : values.end();
        script += value != values.end() ? std::string_view(value->second) : rest.substr(0, 1);
        rest.remove_prefix(value != values.end() ? value->first.size() + 2 : 1);
    }
    return script;
}

/// dash drops variables whose names are no identifiers, such as npm_config_@scope:registry; bash passes them
/// on. Its -p keeps it from reading BASH_ENV and importing functions.
inline std::string_view shim_interpreter() {
    return process::is_executable("/bin/bash") ? "/bin/bash -p" : "/bin/sh";
}

inline std::string shim_script(const manifest& state, std::string_view name, const fs::path& prior) {
    const std::map<std::string_view, std::string> values{
        {"INTERPRETER", std::string(shim_interpreter())},
        {"WRAP", sh_quote(state.cruft_binary.native())},
        {"HOME", sh_quote(state.home().native())},
        {"NAME", sh_quote(name)},
        {"PRIOR", sh_quote(prior.native())},
        {"POLICY",
         sh_quote(state.profile >= policy::profile::paranoid ? name_of(state.profile.value()) : "")},
        {"OPTIONS", concat(state.records ? "--record" : "",
                           state.profile ? concat(" --policy=", name_of(*state.profile)) : "")}};
    return filled_in(script_template, values);
}

inline std::string refresh_script(const manifest& state, bool is_fish) {
    const auto wrap = state.cruft_binary.native();
    return filled_in(is_fish ? fish_refresh_template : refresh_template,
                     {{"WRAP", is_fish ? fish_quote(wrap) : sh_quote(wrap)}});
}

} // namespace cruft::shim
