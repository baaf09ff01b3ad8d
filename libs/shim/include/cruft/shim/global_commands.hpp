#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/shim/changes.hpp>
#include <cruft/shim/scripts.hpp>

// A global package chooses the program that starts its command, and so could pass by the shim for Node. Under
// `locked` such a command gets a shim of its own. Read `plan_global_shims` first.
namespace cruft::shim {

namespace detail {

inline bool has_fixed_shim(const std::string& name) {
    return includes(managed_commands(), name) || includes(optional_commands(), name);
}

inline bool passes_by_shims(const fs::path& command) {
    // Whatever its file holds now, confined code in that project can rewrite it.
    if (manager_traits::linked_folder_of(command))
        return true;
    const auto file = manager_traits::file_behind(command);
    const auto package = manager_traits::package_holding(file);
    if (manager_traits::is_own_command(package, command.filename().native()) ||
        !process::is_executable(command))
        return false;
    // The package chooses words in a manager's script, and the shell may run those.
    if (!manager_traits::launcher_text(real_path(command).value_or("")).empty())
        return true;
    if (package.empty())
        return false;
    const auto head = read_head(file, 64);
    const auto line = before(head, "\n");
    return !line.starts_with("#!/usr/bin/env ") || !has_fixed_shim(std::string(trim(after(line, " "))));
}

/// Reading each file of a system's folder would be slow, so scripts are looked for only in the user's own.
inline std::map<std::string, fs::path> commands_to_shim() {
    std::map<std::string, fs::path> found;
    std::vector<fs::path> earlier;
    for (const auto& folder : process::search_path()) {
        const auto real = real_path(folder);
        if (!real || !folder.is_absolute() || folder.native().ends_with("node_modules/.bin"))
            continue;
        const bool may_hold_scripts = is_within(*real, real_home()) || is_folder(*real / "global") ||
                                      is_folder(real->parent_path() / "global");
        walk_tree(*real, {[&](const fs::path& command, entry_kind kind, int) {
            const auto name = command.filename().native();
            if ((kind == entry_kind::link || (kind == entry_kind::file && may_hold_scripts)) &&
                !has_fixed_shim(name) && !manager_traits::has<&manager_traits::traits::commands>(name) &&
                passes_by_shims(command) && !process::find_in(earlier, name, is_real))
                found.emplace(name, normal_path(folder / name));
            return next_step::skip;
        }});
        earlier.push_back(folder);
    }
    return found;
}

} // namespace detail

/// A shim stays while the command that it shadowed needs it, since another shell may have that on PATH.
inline void plan_global_shims(plan& steps, manifest& state) {
    const bool is_locked = state.profile == policy::profile::locked;
    auto wanted = is_locked ? detail::commands_to_shim() : std::map<std::string, fs::path>();
    for (const auto& path : visible_entries_of(state.shim_folder)) {
        const auto name = path.filename().native();
        if (is_link(path) || !is_shim(path)) {
            wanted.erase(name);
        } else if (!detail::has_fixed_shim(name) && !wanted.contains(name)) {
            if (const auto prior = state.prior_commands.extract(name);
                prior && is_locked && detail::passes_by_shims(prior.mapped()))
                wanted.emplace(name, prior.mapped());
            else
                plan_file(steps, path, std::nullopt, concat("the shim for ", name));
        }
    }
    for (const auto& [name, command] : wanted) {
        state.prior_commands[name] = command;
        plan_file(steps, state.shim_folder / name, shim_script(state, name, command),
                  concat("the shim for ", name), 0777);
    }
}

} // namespace cruft::shim
