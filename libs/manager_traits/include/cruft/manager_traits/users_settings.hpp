#pragma once

#include <cruft/core/text/strings.hpp>

// The part of the user's own settings that a manager gets where it only runs scripts.
namespace cruft::manager_traits {

inline constexpr std::string_view users_settings_file = ".npmrc";

/// The lines that bear on how a script is run, and on which registry has a name. One that names a variable
/// is left out, since some managers fail if that is withheld.
inline std::vector<std::string_view> settings_for_scripts_in(std::string_view text) {
    auto lines = split(without_bom(text), '\n');
    lines.erase(
        std::ranges::find_if(lines, [](std::string_view line) { return trim(line).starts_with('['); }),
        lines.end());
    for (auto& line : lines)
        line = before_any(line, "#;");
    std::erase_if(lines, [](std::string_view line) {
        const auto name = trim(before(line, "="));
        const bool is_wanted =
            (name.starts_with('@') && name.ends_with(":registry")) ||
            is_one_of(name, {"registry", "ignore-scripts", "script-shell", "node-options", "if-present",
                             "loglevel", "color", "unicode", "progress", "enable-pre-post-scripts",
                             "shell-emulator", "workspace-concurrency", "include-workspace-root"});
        return !is_wanted || contains(line, "${");
    });
    return lines;
}

} // namespace cruft::manager_traits
