#pragma once

#include <cruft/packages/installed_copies.hpp>

// Which folder holds which package, where the lockfile does not say. What a package.json claims is not asked:
// a package is the one that Node finds for a dependency of a package that is known. Read `find_places` first.
namespace cruft::packages {

/// As much of a graph's package as it takes to find it.
struct layout_entry {
    struct dependency {
        std::string name;
        package_id target = 0;
    };

    std::optional<std::string> source_folder{}; ///< For the project's root and other local packages.
    std::vector<dependency> dependencies{};
};

using layout = std::vector<layout_entry>;

inline layout layout_of(const graph& tree) {
    layout entries(tree.size());
    for (package_id id = 0; id < tree.size(); ++id) {
        if (tree[id].origin == source::local)
            entries[id].source_folder = tree[id].source_folder();
        for (const auto& link : tree[id].dependencies)
            if (link.level != dependency_kind::peer)
                entries[id].dependencies.push_back({link.name, link.target});
    }
    return entries;
}

/// The real folder that Node loads for `name` from `folder`, without leaving `root`.
inline std::optional<fs::path> required_from(fs::path folder, const std::string& name, const fs::path& root) {
    for (; is_within(folder, root) && folder.has_relative_path(); folder = folder.parent_path())
        if (folder.filename() != "node_modules")
            if (auto found = real_path(folder / "node_modules" / name))
                return found;
    return std::nullopt;
}

/// The packages that each real folder stands for. It is more than one only if the tree on the disk is not the
/// graph's, as when a package was left out and another of its name is found in its place.
inline std::map<fs::path, std::vector<package_id>> find_places(const layout& entries, const fs::path& root) {
    std::map<fs::path, std::vector<package_id>> places;
    std::vector<std::pair<fs::path, package_id>> pending;
    const auto note = [&](const std::optional<fs::path>& folder, package_id id) {
        if (!folder || includes(places[*folder], id))
            return;
        places[*folder].push_back(id);
        pending.emplace_back(*folder, id);
    };
    for (package_id id = 0; id < entries.size(); ++id)
        if (const auto& folder = entries[id].source_folder)
            note(real_path(root / *folder), id);
    while (!pending.empty()) {
        const auto [folder, id] = pending.back();
        pending.pop_back();
        for (const auto& [name, target] : entries[id].dependencies)
            note(required_from(folder, name, root), target);
    }
    return places;
}

} // namespace cruft::packages
