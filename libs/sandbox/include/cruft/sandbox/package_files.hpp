#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/secrets/paths.hpp>

// What a file is to the local packages around it, such as workspaces and linked folders.
namespace cruft::sandbox {

/// Whether git or another tool obeys what lies at that path in a project.
inline bool is_obeyed(std::string_view relative) {
    return includes(split(lowercase(relative), '/'), ".git") || protected_part(relative);
}

/// The folders above a file that have a package.json. None, if it is a credential or a tool's settings.
inline std::vector<fs::path> packages_holding(const fs::path& file) {
    std::vector<fs::path> found;
    for (auto folder = file.parent_path(); !is_within(real_home(), folder); folder = folder.parent_path()) {
        if (!is_file(folder / "package.json"))
            continue;
        const auto relative = file.lexically_relative(folder).native();
        if (is_obeyed(relative) || secrets::is_credential_path(relative))
            return {};
        found.push_back(folder);
    }
    return found;
}

/// The files that a package names as commands, and its folder of them. They need not exist. A package.json
/// that cannot be read declares none.
inline std::vector<fs::path> declared_commands_of(const fs::path& package) try {
    const auto file = read_json(package / "package.json");
    const document_node manifest = file.object(), declared = manifest["bin"];
    std::vector<fs::path> commands;
    const auto add = [&](const document_node& path) {
        if (!path.text_if_string().empty())
            commands.push_back(normal_path(std::string(path.text_if_string()), package));
    };
    add(declared);
    if (declared.is(node_kind::object))
        for (const document_node each : declared.members())
            add(each);
    if (const document_node folders = manifest["directories"]; folders.is(node_kind::object))
        add(folders["bin"]);
    return commands;
} catch (const error&) {
    return {};
}

/// With links followed.
inline std::vector<fs::path> commands_of(const fs::path& package) {
    std::vector<fs::path> commands;
    for (const auto& declared : declared_commands_of(package))
        for (const auto& each : is_folder(declared) ? visible_entries_of(declared) : std::vector{declared})
            if (const auto file = real_path(each); file && is_file(*file))
                commands.push_back(*file);
    return commands;
}

/// Those that lie in the same folder as that file.
inline std::vector<fs::path> commands_beside(const fs::path& file) {
    std::vector<fs::path> found;
    for (const auto& package : packages_holding(file))
        for (const auto& command : commands_of(package))
            if (command.parent_path() == file.parent_path())
                found.push_back(command);
    return found;
}

} // namespace cruft::sandbox
