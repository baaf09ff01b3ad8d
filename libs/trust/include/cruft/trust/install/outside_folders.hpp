#pragma once

#include <cruft/locked/grant_files.hpp>
#include <cruft/locked/notices.hpp>
#include <cruft/packages/installer.hpp>

// Under `locked`, confined code can add `file:../other` to a manifest or lockfile, and the next install would
// bring that folder within its reach. Read `require_known_folders` first.
namespace cruft::trust {

namespace detail {

/// The user has typed it or granted it, or has linked it outside the sandbox.
inline bool is_chosen_by_user(const fs::path& folder, const packages::package& entry,
                              const packages::install_request& request) {
    const auto& root = request.project.root;
    const auto names_it = [&](const packages::wanted_package& each) {
        const auto path = contains(each.spec, ":") ? after(each.spec, ":") : each.spec;
        return !path.empty() && real_path(std::string(path)) == folder;
    };
    const auto links_to_it = [&](const fs::path& modules) {
        return real_path(modules / entry.name) == folder &&
               !sandbox::may_be_made_in_sandbox(modules / entry.name);
    };
    const auto allowed = locked::grants_for({{root, root}}).allowed;
    return request.builds_linked_folders || std::ranges::any_of(request.named, names_it) ||
           std::ranges::any_of(request.module_folders(), links_to_it) ||
           std::ranges::any_of(allowed, [&](const locked::allowance& each) {
               return each.is_path() && is_within(folder, each.path_in(root));
           });
}

} // namespace detail

/// Throws for a package in a folder outside the project that the user has never chosen.
inline void require_known_folders(const packages::graph& tree, const packages::install_request& request) {
    const auto& root = request.project.root;
    for (const auto& entry : tree.lock.packages) {
        const auto folder = entry.origin == packages::source::local
                                ? real_path(normal_path(entry.source_folder(), root))
                                : std::nullopt;
        if (!folder || is_within(*folder, root))
            continue;
        const auto known = state_folder() / "folders" / locked::key_of(root);
        const auto line = concat('\n', printable(folder->native()), '\n');
        if (contains(read_if_present(known).value_or(""), line))
            continue;
        if (!detail::is_chosen_by_user(*folder, entry, request))
            throw error(failure::blocked, "this install would open ", *folder,
                        " to the project's dependencies, and any of them could have asked for that. "
                        "If it is your own, add it once by that path with your package manager, or run: ",
                        shell_command({"cruft-policy", "grant", "--allow-read", folder->native()}));
        make_folders(known.parent_path(), 0700);
        journal(known).append(line);
    }
}

} // namespace cruft::trust
