#pragma once

#include <cruft/core/files/files.hpp>

// Whose an installed command is. It is a link into a package, or a script of pnpm's that names the file.
namespace cruft::manager_traits {

/// The package that brings cruft itself, as tools/dev/pack-archive names it.
inline constexpr std::string_view own_package = "cruft-tools";

inline bool is_own_command(std::string_view package, std::string_view command) {
    return package == own_package && (command == "cruft" || command.starts_with("cruft-"));
}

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

/// What a link or such a script names, one step on. Empty for any other file.
inline fs::path file_named_by(const fs::path& command) {
    const auto folder = real_path(command.parent_path()).value_or("/");
    if (is_link(command))
        return normal_path(fs::read_symlink(command), folder);
    const auto text = launcher_text(command);
    if (text.empty())
        return {};
    // Its last call ends in "$basedir/PATH" "$@", or in "$basedir_abs"/'PATH' "$@".
    const auto call = std::string_view(text).substr(0, text.rfind("\"$@\""));
    return normal_path(std::string(trim(after(after_last(call, "\"$basedir"), "/"), " \"'")), folder);
}

/// The working copy for which a manager has made the command, as `npm link` does. Confined code there can
/// remove the command's file or make it a link, so this goes by the way that leads to it.
inline std::optional<fs::path> linked_folder_of(fs::path command) {
    constexpr int most_steps = 8;
    for (int step = 0; step < most_steps && !command.empty(); ++step) {
        const bool is_script = !is_link(command);
        command = file_named_by(command);
        const bool names_copy = is_script && !contains(command.native(), "/node_modules/");
        for (auto folder = command.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
            auto holder = folder.parent_path();
            if (holder.filename().native().starts_with('@'))
                holder = holder.parent_path();
            // Yarn keeps its links in a folder of their own.
            const bool is_slot = is_one_of(holder.filename().native(), {"node_modules", "link"});
            auto copy = is_slot || names_copy ? real_path(folder) : std::nullopt;
            if (copy && !contains(copy->native(), "/node_modules/") &&
                (*copy == folder ? names_copy && is_file(folder / "package.json") : is_slot))
                return copy;
        }
    }
    return std::nullopt;
}

/// Free of links. Empty if there is no such command.
inline fs::path file_behind(const fs::path& command) {
    const auto file = real_path(command).value_or("");
    const auto named = file_named_by(file);
    return named.empty() ? file : real_path(named).value_or(named);
}

} // namespace cruft::manager_traits
