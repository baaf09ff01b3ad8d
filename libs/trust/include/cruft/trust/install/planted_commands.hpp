#pragma once

#include <cruft/trust/checks/commands.hpp>
#include <cruft/trust/install/modules_snapshot.hpp>

// A script that may write node_modules can put a command there that no package declares, or point a declared
// one elsewhere.
namespace cruft::trust {
namespace detail {

inline bool is_planted(const fs::path& command, const graph& tree,
                       const std::vector<command_provider>& providers) {
    const auto name = command.filename().native();
    const auto target = real_path(command);
    bool is_declared = false;
    for (const auto& each : providers) {
        if (!includes(each.bins, name))
            continue;
        is_declared = true;
        const auto folder = real_path(tree.project.root / tree[each.id].folder);
        if (!target || (folder && is_within(*target, *folder)))
            return false;
    }
    return is_declared || is_well_known_program(lowercase(name));
}

} // namespace detail

/// Among those that have changed since a time, in nanoseconds. Gives their names.
inline strings remove_planted_commands(const graph& tree, const std::vector<command_provider>& providers,
                                       std::int64_t since) {
    strings names;
    for (const auto& member : tree.project.members) {
        const auto folder = tree.project.root / member.folder / "node_modules/.bin";
        reopen(folder.parent_path());
        reopen(folder);
        for (const auto& command : entries_of(folder)) {
            const auto status = link_status_of(command);
            if (!status || change_time_of(*status) < since || !detail::is_planted(command, tree, providers))
                continue;
            remove_tree(command);
            if (link_status_of(command))
                throw error(failure::cannot_write, "cannot remove ", command, ", which a script has left");
            names.push_back(command.filename().native());
        }
    }
    return names;
}

} // namespace cruft::trust
