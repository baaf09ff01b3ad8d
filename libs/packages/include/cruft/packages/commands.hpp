#pragma once

#include <cruft/packages/installed.hpp>

// Whose an installed command is. It is a link into a package, or a script of pnpm's that names the file.
namespace cruft::packages {

/// Free of links. Empty if there is no such command.
inline fs::path file_behind(const fs::path& command) {
    auto file = real_path(command).value_or("");
    const auto text = file.empty() ? "" : read_head(file, 1U << 16);
    if (!text.starts_with("#!/bin/sh\n") || !contains(text, "\nbasedir="))
        return file;
    // Its last call ends in "$basedir/PATH" "$@", or in "$basedir_abs"/'PATH' "$@".
    const auto call = std::string_view(text).substr(0, text.rfind("\"$@\""));
    const auto path = trim(after(after_last(call, "\"$basedir"), "/"), " \"'");
    const auto named = normal_path(std::string(path), file.parent_path());
    return real_path(named).value_or(named);
}

/// The name under which the package that holds a file is installed. Empty if none holds it.
inline std::string package_holding(const fs::path& file) {
    const auto path = contains(file.native(), "/node_modules/") ? folder_name(file) : "";
    return path.substr(0, path.find('/', path.starts_with('@') ? path.find('/') + 1 : 0));
}

} // namespace cruft::packages
