#pragma once

#include <cruft/trust/install/modules_snapshot.hpp>
#include <cruft/trust/install/preflight.hpp>

// What the checks after an install have in common: where the packages lie, and which of them must go again.
namespace cruft::trust {

struct aftermath {
    const install_request& request;
    judged_install& judged;
    package_places places{}; ///< Empty if the lockfile gives the folders.
    std::vector<fs::path> unwanted{};

    reported_install& outcome() const { return judged.result.install.value(); }
    void block() const { outcome().blocked_late = true; }
    void remove_unwanted() { remove_packages(std::exchange(unwanted, {}), request); }

    /// Gives each package of the tree a folder in which it now lies.
    void find_folders() {
        const auto& root = request.project.root;
        const auto entries = layout_of(judged.tree);
        places = find_places(entries, root);
        // There each package that the user has named is installed in a project of its own.
        for (const auto& name : request.holder_of_projects == root ? folders_in(root) : strings())
            places.merge(find_places(entries, root / name));
        for (const auto& [folder, ids] : places)
            for (const auto id : ids)
                if (auto& entry = judged.tree.lock.packages[id];
                    entry.origin != source::local && is_within(folder, root) &&
                    (entry.folder.empty() || folder.size() < (root / entry.folder).size()))
                    entry.folder = folder.lexically_relative(root).native();
    }

    bool is_added(const fs::path& folder) const {
        const auto content = installed_manifest(folder);
        return content && std::ranges::any_of(outcome().changes, [&](const change& step) {
                   return step.name == content->name && !step.to.empty();
               });
    }

    /// Every copy of a package, or for a linked folder every link to it, so that it cannot be imported.
    void reject_places_of(package_id id) {
        const auto& tree = judged.tree;
        const auto& root = request.project.root;
        id = tree.outermost(id);
        for (const auto& [folder, ids] : places)
            if (includes(ids, id) && is_within(folder, root) &&
                contains(concat('/', folder.lexically_relative(root)), "/node_modules/"))
                add_once(unwanted, folder);
        for (package_id other = 0;
             other < tree.size() && tree.is_locked(other) && tree.member_of(id) == nullptr; ++other) {
            const auto folder = normal_path(tree[other].folder, root);
            if (tree[other].identity() == tree[id].identity() &&
                contains(concat('/', tree[other].folder), "/node_modules/") &&
                is_within(real_path(folder.parent_path()).value_or("/"), root))
                unwanted.push_back(folder);
            for (const auto& link : tree[other].dependencies)
                for (const auto& holder : {folder, root})
                    if (const auto entry = holder / "node_modules" / link.name;
                        link.target == id && is_link(entry))
                        add_once(unwanted, entry);
        }
    }
};

} // namespace cruft::trust
