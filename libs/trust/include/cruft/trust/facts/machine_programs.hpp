#pragma once

#include <cruft/manager_traits/commands.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/installer.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/trust/checks/commands.hpp>
#include <cruft/trust/report/changes.hpp>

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

/// `owner` is the package that brings a command, or empty.
inline bool is_another(const std::string& owner, const package& entry) {
    const auto is_for_platform = [&](const edge& link) {
        return link.level == dependency_kind::optional && link.name == owner;
    };
    return (owner.empty() || (owner != entry.name && owner != folder_name(entry.folder))) &&
           std::ranges::none_of(entry.dependencies, is_for_platform);
}

/// A version manager's shim stands for whichever package has the command, so it counts for nobody. A folder
/// of the user's may have been linked under any name.
inline bool is_anothers_command(const std::string& name, const package& entry) {
    const auto is_anothers = [&](const fs::path& command) {
        const auto file = manager_traits::file_behind(command);
        return command.is_absolute() && shim::is_real(command) &&
               !contains(command.native(), "node_modules/.bin/") &&
               command.parent_path().filename() != "shims" && !file.filename().native().ends_with("-shim") &&
               is_another(manager_traits::package_holding(file), entry);
    };
    return entry.origin != source::local && process::find_in(process::search_path(), name, is_anothers);
}

/// `changes` must outlast the result.
inline present_programs programs_for(const install_request& request, const std::vector<change>& changes) {
    if (!request.is_global())
        return {is_system_program};
    return {is_system_program, is_anothers_command, [&changes, named = request.named](const package& entry) {
                return std::ranges::count(named, entry.name, &wanted_package::name) == 0 &&
                       std::ranges::none_of(changes, [&](const change& step) {
                           return step.name == entry.name && !step.to.empty();
                       });
            }};
}

} // namespace cruft::trust
