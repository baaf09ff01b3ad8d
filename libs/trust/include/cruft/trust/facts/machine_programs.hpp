#pragma once

#include <cruft/packages/commands.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/trust/checks/commands.hpp>

// The programs of this machine whose place a package's command could take.
namespace cruft::trust {

/// Whether the system has a program of that name which is not itself a packaged npm module.
inline bool is_system_program(const std::string& name) {
    const std::vector<fs::path> system{"/usr/bin", "/bin"};
    return process::find_in(system, name,
                            [](const fs::path& path) {
                                return !contains(real_path(path).value_or("").native(), "node") &&
                                       !contains(before(read_head(path, 64), "\n"), "node");
                            })
        .has_value();
}

/// A version manager's shim stands for whichever package has the command, so it counts for nobody. A folder
/// of the user's may have been linked under any name.
inline bool is_anothers_command(const std::string& name, const package& entry) {
    const auto is_anothers = [&](const fs::path& command) {
        const auto file = file_behind(command);
        const auto owner = package_holding(file);
        const auto is_for_platform = [&](const edge& link) {
            return link.level == dependency_kind::optional && link.name == owner;
        };
        return command.is_absolute() && !contains(command.native(), "node_modules/.bin/") &&
               command.parent_path().filename() != "shims" && !file.filename().native().ends_with("-shim") &&
               (owner.empty() || (owner != entry.name && owner != folder_name(entry.folder))) &&
               std::ranges::none_of(entry.dependencies, is_for_platform);
    };
    return entry.origin != source::local && process::find_in(process::search_path(), name, is_anothers);
}

inline present_programs programs_of_machine(bool is_global) {
    return {is_system_program, is_global ? is_anothers_command : nullptr};
}

} // namespace cruft::trust
