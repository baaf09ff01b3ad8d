#pragma once

#include <cruft/locked/grant_files.hpp>
#include <cruft/locked/variables.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/process/launch.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/protection/manifest_turn.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/trust/install/script_rules.hpp>

// How a script that has been allowed is started.
namespace cruft::trust {

namespace detail {

inline bool is_dependency_of(const fs::path& package, const std::string& name) try {
    const auto file = read_json(package / "package.json");
    return std::ranges::any_of(
        std::array{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"},
        [&](const char* field) { return static_cast<bool>(file.object()[field][name]); });
} catch (const error&) {
    return false;
}

/// Any package can call its command `node` or `sh`, and so run in place of another's script. Such a name is
/// given back to the real program, through a link in `folder`, unless the script's own package has asked for
/// the one that brings it.
inline bool shield_commands(const script_rules& rules, const environment& variables, const script_call& call,
                            const fs::path& folder) {
    const auto path = variables.get("PATH").value_or("");
    std::vector<fs::path> brought, system{"/usr/bin", "/bin"}, users;
    for (const auto entry : split(path, ':'))
        (entry.ends_with("node_modules/.bin") ? brought : users).emplace_back(std::string(entry));
    for (const auto& commands : brought) {
        const auto entries =
            is_within(commands, rules.root) ? entries_of(commands) : visible_entries_of(commands);
        for (const auto& command : entries) {
            const auto name = command.filename().native();
            const bool is_nodes =
                includes(shim::managed_commands(), name) || is_one_of(name, {"node-gyp", "python3", "git"});
            const auto real = process::find_in(is_nodes ? users : system, name, [&](const fs::path& found) {
                return found.is_absolute() &&
                       (is_nodes || !contains(real_path(found).value_or("").native(), "node"));
            });
            const auto target = normal_path(link_target(command));
            const auto provider = folder_name(target);
            const auto owner = provider.starts_with('@')
                                   ? concat(before(provider, "/"), '/', before(after(provider, "/"), "/"))
                                   : std::string(before(provider, "/"));
            if (!real || is_link(folder / name) ||
                (is_within(target, call.folder) && call.folder != rules.root) ||
                is_dependency_of(call.folder, owner))
                continue;
            make_folders(folder);
            fs::create_symlink(*real, folder / name);
        }
    }
    return is_folder(folder);
}

inline void add_grants(sandbox::grants& granted, const script_rules& rules, const script_rule& entry,
                       const script_call& call) {
    for (const auto& [grants, scripts, given_in] : entry.granted) {
        if (scripts && permission{approval_state::unapproved, scripts}.state_for(call.event, call.command) !=
                           approval_state::approved)
            continue;
        for (const auto& each : grants) {
            // Where a path leads was settled before any script ran; one that has since become a link is not
            // followed.
            const fs::path path(std::string(without_suffix(each.value, "/")));
            if (each.is_path() &&
                (normal_path(fs::weakly_canonical(path)) != path ||
                 (!status_of(path) && !each.value.ends_with('/') && !is_within(path, rules.root))))
                continue;
            each.add_to(granted);
        }
    }
}

/// node-gyp writes makefiles for a dependency by the relative path that leads to it. Where each package has a
/// slot of its own, that lands in the slot and beside the package.
inline std::vector<fs::path> makefile_folders_of(const fs::path& package) {
    const fs::path slot(
        std::string(without_suffix(package.native(), concat("/node_modules/", folder_name(package)))));
    std::vector<fs::path> folders;
    if (slot != package && !is_file(slot / "package.json") && is_file(package / "binding.gyp"))
        for (const auto& other : entries_of(slot.parent_path()))
            if (other.filename().native().starts_with("node-addon-api") && !is_link(slot / other.filename()))
                folders.push_back(slot / other.filename());
    return folders;
}

inline void confine_in_clone(sandbox::request& confined, const script_rules& rules, const script_call& call) {
    confined.is_in_clone = !call.may_share_files;
    if (call.repository)
        confined.granted.write.push_back(*call.repository);
    // Other clones lie in a temporary folder, beside the programs of the manager that made them.
    if (!rules.tree_layout)
        confined.project = call.clone.value().parent_path();
    for (const auto& each : rules.for_clones.variables)
        confined.granted.variables.emplace_back(before(each, "="));
    if (call.installs_clone)
        for (const auto& address : rules.for_clones.addresses)
            confined.granted.add_server(address);
}

inline sandbox::request sandbox_for(const script_rules& rules, const script_rule* entry,
                                    const script_call& call, const environment& variables) {
    sandbox::request confined{.chosen = sandbox::profile::install_script, .project = rules.root};
    if (call.clone) {
        confine_in_clone(confined, rules, call);
    } else if (entry != nullptr && entry->is_own && entry->folder == call.folder &&
               is_within(call.folder, rules.root)) {
        confined.chosen = sandbox::profile::workspace;
        confined.watches_reads = confined.removes_links_out = true;
        confined.granted.hides_env_files = !is_asked_for(rules, entry, call);
        confined.granted.variables = sandbox::build_variables(variables);
        // They run the same tools as `run build` does.
        for (const auto& each : rules.is_locked ? locked::sort_variables(variables).passed : strings())
            add_once(confined.granted.variables,
                     variables.get(before(each, "=")) ? std::string(before(each, "=")) : each);
        for (const auto& lasting : locked::script_grants_in(rules.root))
            if (lasting.whose == locked::scope::of_script({rules.root, call.folder}, call.event))
                for (const auto& each : lasting.allowed)
                    each.add_to(confined.granted, rules.root);
    } else if (rules.tree_layout && !is_within(call.folder, rules.root) &&
               contains(call.folder.native(), "/node_modules/")) {
        confined.project = std::string(before(call.folder.native(), "/node_modules/")); // A deployment.
    } else if (!contains(call.folder.native(), "/node_modules/")) {
        confined.granted.hides_env_files = true; // A linked folder is somebody's working copy.
    }
    for (const auto* paths : {&rules.scripts.readable, &call.readable})
        std::ranges::copy_if(*paths, std::back_inserter(confined.granted.read), [](const fs::path& path) {
            return status_of(path).has_value() && !is_link(path);
        });
    if (confined.project == rules.root)
        confined.granted.redacted = rules.files_with_logins;
    if (rules.tree_layout && confined.chosen == sandbox::profile::install_script)
        for (const auto& folder : makefile_folders_of(call.folder))
            confined.granted.write.emplace_back(concat(folder, '/'));
    if (entry != nullptr)
        add_grants(confined.granted, rules, *entry, call);
    // Without a host a dependency can fetch nothing.
    confined.refuses_installs =
        rules.is_locked && !call.clone &&
        (confined.chosen == sandbox::profile::workspace || !confined.granted.hosts.empty());
    return confined;
}

} // namespace detail

/// `scratch` is a private path for this script alone. A confined run's audit record is written to
/// `scratch`.json.
inline process::launch script_launch(const script_rules& rules, const script_rule* entry,
                                     const script_call& call, const fs::path& scratch) {
    auto variables = environment::current();
    auto changes = rules.is_confined(entry) ? rules.scripts.when_confined : variable_changes();
    changes.insert(rules.scripts.variables.begin(), rules.scripts.variables.end());
    if (call.clone && rules.is_confined(entry))
        for (const auto& each : rules.for_clones.variables)
            changes[std::string(before(each, "="))] = after(each, "=");
    changes["CRUFT_CLONE"] = std::nullopt;
    for (const auto& change : changes) {
        variables.unset_if([&](std::string_view name) { return name == change.first; });
        if (change.second)
            variables.set(change.first, *change.second);
    }
    if (rules.is_confined(entry))
        variables.unset_if(manager_traits::is_read_through_links);
    if (detail::shield_commands(rules, variables, call, scratch))
        variables.set("PATH", concat(scratch, ':', variables.get("PATH").value_or("")));
    process::launch script{
        rules.scripts.shell, {rules.scripts.shell, "-c", call.rewritten.value_or(call.command)}, variables};
    if (!rules.is_confined(entry))
        return script;
    script.variables->set(sandbox::manifest_turn::variable_name, "1");
    if (rules.is_locked && is_asked_for(rules, entry, call))
        return sandbox::as_under_locked(script, sandbox::flags::script_option, call.event);
    return sandbox::through_wrap({.sandbox = detail::sandbox_for(rules, entry, call, variables),
                                  .audit_log = concat(scratch, ".json")},
                                 script);
}

} // namespace cruft::trust
