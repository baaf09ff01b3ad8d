#pragma once

#include <cruft/locked/grant_files.hpp>
#include <cruft/locked/known_folders.hpp>
#include <cruft/packages/installer.hpp>
#include <cruft/sandbox/plan/hidden_files.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/protection/protection.hpp>

// A package can depend on `file:../other`, and under `locked` confined code can add that to a manifest or
// lockfile. The install would bring that folder within its reach. Read `require_known_folders` first.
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
               (request.is_global() || !sandbox::lies_among_packages(root.native())) &&
               !sandbox::may_be_made_in_sandbox(modules / entry.name);
    };
    const auto allowed = locked::grants_for({{root, root}}).allowed;
    return request.builds_linked_folders || std::ranges::any_of(request.named, names_it) ||
           std::ranges::any_of(request.module_folders(), links_to_it) ||
           std::ranges::any_of(allowed, [&](const locked::allowance& each) {
               return each.is_path() && is_within(folder, each.path_in(root));
           });
}

/// The folder, archive or repository on this machine that a package comes from.
inline std::optional<fs::path> local_source_of(const packages::package& entry, const fs::path& root) {
    if (entry.origin == packages::source::local)
        return real_path(normal_path(entry.source_folder(), root));
    const auto address = without_prefix(before(entry.resolved, "#"), "git+");
    if (entry.origin == packages::source::registry ||
        (contains(before(address, "/"), ":") && !address.starts_with("file:")))
        return std::nullopt;
    // git ignores a host there.
    const auto rest = without_prefix(address, "file:");
    const auto path = rest.starts_with("//") ? rest.substr(std::min(rest.find('/', 2), rest.size())) : rest;
    // npm gives an absolute path as seen from the folder in which it has resolved, so it may lead nowhere.
    const auto named = normal_path(percent_decoded(path), root);
    return real_path(named).value_or(named);
}

/// For each package, whether the project asks for it, in a manifest of its own or by an override.
inline std::vector<bool> wanted_by_project(const packages::graph& tree) {
    std::vector<bool> found(tree.size());
    const auto& overrides = tree.project.members.front().content.overrides;
    for (packages::package_id id = 0; id < tree.size(); ++id)
        for (const auto& link : tree[id].dependencies)
            if (tree.member_of(id) != nullptr || (tree[id].origin == packages::source::local && found[id]) ||
                std::ranges::any_of(overrides,
                                    [&](const auto& each) { return contains(each.wanted.name, link.name); }))
                found[link.target] = true;
    return found;
}

/// A copy in node_modules would show what is hidden in the folder itself.
inline bool holds_secrets(const fs::path& folder, const fs::path& root) {
    const auto is_settings = [](std::string_view name) {
        return name == ".git" || name == "config" || sandbox::may_hold_tokens(std::string(name));
    };
    const auto overlaps = [&](const fs::path& path) {
        return is_within(path, folder) || is_within(folder, path);
    };
    return !sandbox::env_files_of(folder).empty() ||
           std::ranges::any_of(sandbox::env_files_of(root), overlaps) ||
           std::ranges::any_of(sandbox::hidden_files_of(root), overlaps) ||
           std::ranges::any_of(sandbox::files_in_project(folder, is_settings), [](const fs::path& path) {
               const auto file = path.filename() == ".git" ? path / "config" : path;
               return sandbox::may_hold_tokens(file) && sandbox::has_tokens(file);
           });
}

/// A copy lies at another depth, where a link that stays in the project now might lead out of it.
inline void require_no_links_out_of(const fs::path& folder) {
    for (const auto& each :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied))
        if (is_link(each.path()) && sandbox::may_be_made_in_sandbox(each.path()) &&
            !is_within(normal_path(fs::read_symlink(each.path()), each.path().parent_path()), folder))
            throw error(
                failure::blocked, "this install would copy ", each.path(),
                " into node_modules, where that link could lead out of the project. Confined code may have "
                "made it. "
                "If it is your own, make it anew, or write that dependency with link: instead of file:");
}

/// Whether the manager copies a local folder for this dependency, and does not link it.
inline bool is_copied_for(const packages::edge& link, const packages::graph& tree) {
    const auto& entry = tree[link.target];
    return entry.origin == packages::source::local &&
           (entry.is_copied ||
            (!is_one_of(before(link.spec, ":"), {"link", "portal", "workspace"}) &&
             (tree.member_of(link.target) == nullptr || packages::local_path_of(link.spec))));
}

/// For each package, whether one from elsewhere has it copied or unpacked.
inline std::vector<bool> copied_for_strangers(const packages::graph& tree) {
    std::vector<bool> found(tree.size());
    for (packages::package_id id = 0; id < tree.size(); ++id)
        if (tree.member_of(id) == nullptr && tree[id].origin != packages::source::local)
            for (const auto& link : tree[id].dependencies)
                if (tree[link.target].origin != packages::source::local || is_copied_for(link, tree))
                    found[link.target] = true;
    return found;
}

inline void require_safe_copy(const fs::path& folder, const packages::edge& link, const fs::path& root,
                              std::string_view remedy) {
    if (holds_secrets(folder, root))
        throw error(
            failure::blocked, "this install would copy ", folder, " into node_modules as ", link.name,
            ", where dependencies could read its tokens, keys or .env files. If that dependency is your own, "
            "move those files out of it, or ",
            remedy);
    if (!is_folder(folder))
        return;
    require_no_links_out_of(folder);
    if (const auto stray =
            sandbox::entries_beyond_package(read_if_present(folder / "package.json").value_or("{}"));
        !stray.empty())
        throw error(failure::blocked, "this install would copy ", join_some(stray), " of ",
                    folder / "package.json", ", which may lie outside that package. Delete it there, or ",
                    remedy);
}

/// For each package, whether the command may deploy it. What the project's root needs counts too.
inline std::vector<bool> deployed_packages(const packages::graph& tree,
                                           const packages::install_request& request) {
    std::vector<packages::package_id> pending;
    for (packages::package_id id = 0; id < tree.size(); ++id)
        if (const auto* own = tree.member_of(id); own != nullptr && own->content.name == request.deployed)
            pending.push_back(id);
    std::vector<bool> is_deployed(tree.size(), request.deployment && pending.empty());
    if (!pending.empty())
        pending.push_back(packages::root_id);
    while (!pending.empty()) {
        const auto id = pending.back();
        pending.pop_back();
        if (is_deployed[id])
            continue;
        is_deployed[id] = true;
        for (const auto& link : tree[id].dependencies)
            pending.push_back(link.target);
    }
    return is_deployed;
}

inline void require_safe_copies(const packages::graph& tree, const packages::install_request& request) {
    const auto& root = request.project.root;
    const bool deploys_here =
        request.deployment && is_within(fs::weakly_canonical(*request.deployment), root);
    const auto is_deployed = deployed_packages(tree, request);

    std::set<packages::package_id> checked;
    for (const auto& dependent : tree.lock.packages)
        for (const auto& link : dependent.dependencies) {
            const bool is_copied = !request.lockfile_gives_folders && is_copied_for(link, tree);
            if (!(is_copied || (deploys_here && is_deployed[link.target] &&
                                tree[link.target].origin == packages::source::local)) ||
                !checked.insert(link.target).second)
                continue;
            const auto* const instead = link.spec.starts_with("workspace:")
                                            ? "do not have it injected"
                                            : "write it with link: instead of file:";
            if (const auto folder = local_source_of(tree[link.target], root);
                folder && is_within(*folder, root))
                require_safe_copy(*folder, link, root, is_copied ? instead : "deploy outside the project");
        }
}

/// The manager would unpack that package's dependencies there.
inline void require_no_protected_folders(const packages::graph& tree) {
    for (packages::package_id id = 0; id < tree.size(); ++id)
        if (const auto& entry = tree[id];
            entry.origin == packages::source::local && !entry.dependencies.empty() &&
            tree.member_of(id) == nullptr &&
            (includes(split(entry.folder, '/'), ".git") ||
             (!entry.folder.starts_with("..") && sandbox::protected_part(entry.folder))))
            throw error(failure::blocked, "this install would unpack packages in ", entry.folder,
                        ", which git or another tool obeys. If that is meant, make it a workspace");
}

} // namespace detail

/// Throws for a package from a place on this machine that the user has never chosen. The project's own
/// manifests speak for the user, unless confined code can write them, as under `locked`.
inline void require_known_folders(const packages::graph& tree, const packages::install_request& request,
                                  bool is_locked) {
    const auto& root = request.project.root;
    const bool trusts_manifests = !is_locked || !request.is_in_project();
    if (request.is_in_project()) {
        detail::require_safe_copies(tree, request);
        detail::require_no_protected_folders(tree);
    }
    const locked::known_folders known(root);
    // A link comes into the tree only after this check. It may bring the folder's workspaces too.
    for (const auto& folder : request.linked)
        for (const auto& member : packages::load_project(folder).members)
            if (const auto real = real_path(folder / member.folder); real && is_within(*real, folder))
                known.add(*real);
    const auto is_wanted = detail::wanted_by_project(tree), is_strangers = detail::copied_for_strangers(tree);
    for (packages::package_id id = 0; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        auto folder = detail::local_source_of(entry, root);
        // Such an install runs as it was typed, and finds a folder that was resolved as seen from elsewhere.
        if (!folder && !request.is_in_project() && entry.origin == packages::source::local)
            folder = normal_path(entry.source_folder(), root);
        if (!folder)
            continue;
        // An install script reads node_modules, and nothing else of the project.
        const bool opens_project = is_strangers[id] && !is_wanted[id] && status_of(*folder) &&
                                   !sandbox::lies_among_packages(folder->lexically_relative(root).native());
        // A repository in the project can name any other, by a `gitdir:` file or by its alternates.
        if (is_within(*folder, root) && entry.origin != packages::source::git && !opens_project)
            continue;
        // Under `locked`, a repository or an archive needs an approval.
        if ((is_locked && entry.origin != packages::source::local &&
             (is_wanted[id] || !is_within(*folder, root))) ||
            (trusts_manifests && !opens_project && (is_wanted[id] || tree.member_of(id) != nullptr)))
            continue;
        if (known.has(*folder))
            continue;
        if (!detail::is_chosen_by_user(*folder, entry, request))
            throw error(failure::blocked, "this install would open ", *folder,
                        " to the project's dependencies, and any of them could have asked for that. "
                        "If it is your own, add it once by that path with your package manager, or run: ",
                        "cruft-policy grant ", request.is_in_project() ? "" : "--global ", "--allow-read ",
                        shell_word(folder->native()));
        known.add(*folder);
    }
}

} // namespace cruft::trust
