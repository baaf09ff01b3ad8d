#pragma once

#include <cruft/trust/checks/commands.hpp>
#include <cruft/trust/install/modules_snapshot.hpp>

// A script that may write node_modules can put a command there that no package declares, or point a declared
// one elsewhere.
namespace cruft::trust {
namespace detail {

/// The scripts that a manager writes in the place of links differ from version to version, but all name their
/// package.
inline bool leads_to(const fs::path& command, const graph& tree, package_id id, bool may_be_script) {
    const auto& entry = tree[id];
    if (may_be_script && !is_link(command)) {
        const auto text = read_head(command, 1U << 16);
        return contains(text, concat('/', fs::path(entry.folder).filename(), '/')) ||
               contains(text, concat('/', entry.name, '/')) || entry.origin == source::local;
    }
    const auto target = real_path(command), folder = real_path(tree.project.root / entry.folder);
    // The package's own file may be a link in its turn.
    const auto named =
        is_link(command)
            ? real_path(normal_path(fs::read_symlink(command), command.parent_path()).parent_path())
            : target;
    if (!target || (folder && (is_within(*target, *folder) || (named && is_within(*named, *folder)))))
        return true;
    // A manager may have copied a local package, or put a release in several places.
    for (auto copy = target->parent_path(); contains(copy.native(), "/node_modules/");
         copy = copy.parent_path())
        if (const auto content = installed_manifest(copy);
            content && content->name == entry.name &&
            (entry.origin == source::local ||
             (folder_name(copy) == folder_name(entry.folder) && content->version == entry.version)))
            return true;
    return false;
}

inline bool is_planted(const fs::path& command, const graph& tree,
                       const std::vector<command_provider>& providers, bool may_be_script) {
    const auto name = command.filename().native();

    bool is_declared = false;
    for (const auto& each : providers) {
        if (!includes(each.bins, name))
            continue;
        is_declared = true;
        // A manager may lead some commands straight to the program in the package for this platform.
        const auto is_led_to = [&](const edge& link) {
            return link.level == dependency_kind::optional &&
                   leads_to(command, tree, link.target, may_be_script);
        };
        if (leads_to(command, tree, each.id, may_be_script) ||
            std::ranges::any_of(tree[each.id].dependencies, is_led_to))
            return false;
    }
    return is_declared || is_well_known_program(lowercase(name));
}

} // namespace detail

/// A command that a manager has written as a script outlasts its package, and would work again with the next
/// copy.
inline void remove_command(const takeover& taken, const graph& tree, const install_request& request) {
    for (const auto& modules : request.module_folders())
        if (const auto command = modules / ".bin" / fs::path(taken.command).filename();
            is_file(command) && detail::leads_to(command, tree, taken.id, request.commands_are_scripts))
            remove_file(command);
}

/// Among those that have changed since a time, in nanoseconds. Gives their names.
inline strings remove_planted_commands(const graph& tree, const std::vector<command_provider>& providers,
                                       std::int64_t since, bool may_be_scripts) {
    strings names;
    for (const auto& member : tree.project.members) {
        const auto folder = tree.project.root / member.folder / "node_modules/.bin";
        reopen(folder.parent_path());
        reopen(folder);
        for (const auto& command : entries_of(folder)) {
            const auto status = link_status_of(command);
            if (!status || change_time_of(*status) < since ||
                !detail::is_planted(command, tree, providers, may_be_scripts))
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
