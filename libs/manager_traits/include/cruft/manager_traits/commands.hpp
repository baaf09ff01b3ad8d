#pragma once

#include <cruft/core/files/files.hpp>

// Whose an installed command is. It is a link into a package, or a script of pnpm's that names the file.
namespace cruft::manager_traits {

/// The package that brings cruft itself, as tools/dev/pack-archive names it.
inline constexpr std::string_view own_package = "cruft-tools";

/// The name under which the package that holds a file is installed. Empty if none holds it.
inline std::string package_holding(const fs::path& file) {
    const auto path =
        contains(file.native(), "/node_modules/") ? after_last(file.native(), "/node_modules/") : "";
    const auto name = path.substr(0, path.find('/', path.starts_with('@') ? path.find('/') + 1 : 0));
    return name.starts_with('.') ? "" : std::string(name);
}

/// Empty unless the file is such a script. A package's own file is none, whatever it looks like.
inline std::string launcher_text(const fs::path& file) {
    constexpr std::string_view first_line = "#!/bin/sh\n";
    if (!package_holding(file).empty() || read_head(file, first_line.size()) != first_line)
        return "";
    auto text = read_head(file, 1U << 16);
    return contains(text, "\nbasedir=") && contains(text, "\"$basedir") ? text : "";
}

/// Free of links. Empty if there is no such command.
inline fs::path file_behind(const fs::path& command) {
    auto file = real_path(command).value_or("");
    const auto text = launcher_text(file);
    if (text.empty())
        return file;
    // Its last call ends in "$basedir/PATH" "$@", or in "$basedir_abs"/'PATH' "$@".
    const auto call = std::string_view(text).substr(0, text.rfind("\"$@\""));
    const auto path = trim(after(after_last(call, "\"$basedir"), "/"), " \"'");
    const auto named = normal_path(std::string(path), file.parent_path());
    return real_path(named).value_or(named);
}

} // namespace cruft::manager_traits
