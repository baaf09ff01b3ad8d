#pragma once

#include <cruft/locked/known_folders.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/project.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/protection/protection.hpp>

// The packages that a project uses from a folder outside it.
namespace cruft::locked {

/// With the packages of the workspace that it belongs to.
inline void add_linked_package(const fs::path& package, sandbox::request& asked) {
    if (is_within(real_home(), package) || is_within(asked.project, package))
        return;
    add_once(asked.everyday.value().linked_packages, package);
    if (const auto outer = packages::find_root(package) / "node_modules"; real_path(outer) == outer)
        add_once(asked.everyday.value().tools, outer);
}

/// Confined code could link to any folder, in order to read it in the next run. So a link counts if it was
/// made outside the sandbox, and leads in one step to a package of its own name.
inline void add_linked_packages(const fs::path& modules, sandbox::request& asked) {
    const auto consider = [&](const fs::path& path, entry_kind kind, int) {
        if (kind != entry_kind::link)
            return path.parent_path() == modules && path.filename().native().starts_with('@')
                       ? next_step::enter
                       : next_step::skip;
        const auto target = normal_path(fs::read_symlink(path), path.parent_path());
        if (is_within(target, asked.project) || sandbox::may_be_made_in_sandbox(path))
            return next_step::skip;
        // `yarn link` goes by way of a folder of the manager's.
        const auto package = real_path(
            is_link(target) && !sandbox::may_be_made_in_sandbox(target) ? link_target(target) : target);
        if (package && (package == target || package == normal_path(link_target(target))) &&
            packages::installed_manifest(*package).value_or(packages::manifest()).name ==
                packages::folder_name(path))
            add_linked_package(*package, asked);
        return next_step::skip;
    };
    const auto real = real_path(modules);
    if (real == modules)
        walk_tree(modules, {consider});
    // Worktrees often share one node_modules in this way.
    else if (real && real->filename() == "node_modules" && !is_within(*real, asked.project) &&
             is_link(modules) && !sandbox::may_be_made_in_sandbox(modules) &&
             *real == normal_path(fs::read_symlink(modules), modules.parent_path()))
        add_once(asked.everyday.value().tools, *real);
}

/// Before each script, pnpm compares a copied package with its source.
inline void add_manifests_of_sources(sandbox::request& asked) {
    for (const auto& folder : known_folders(asked.project).all())
        if (const auto manifest = folder / "package.json";
            real_path(manifest) == manifest && is_file(manifest))
            asked.everyday.value().tools.push_back(manifest);
}

/// Under Plug'n'Play, yarn's table takes the place of links. Confined code cannot write it.
inline void add_portals(sandbox::request& asked) {
    constexpr std::string_view key = R"("packageLocation": "../)";
    auto table = read_if_present(asked.project / ".pnp.cjs").value_or("");
    if (contains(table, ".pnp.data.json"))
        table += read_if_present(asked.project / ".pnp.data.json").value_or("");
    for (auto rest = after(table, key); !rest.empty(); rest = after(rest, key)) {
        const auto location = before(rest, "\"");
        const auto package =
            contains(location, ".zip/") ? fs::path() : normal_path(concat("../", location), asked.project);
        if (!package.empty() && real_path(package) == package && is_file(package / "package.json") &&
            !is_within(real_home(), package) && !is_within(asked.project, package))
            add_once(asked.everyday.value().linked_packages, package);
    }
}

} // namespace cruft::locked
