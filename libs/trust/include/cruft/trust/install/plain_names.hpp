#pragma once

#include <cruft/packages/graph.hpp>

// Some managers unpack a package wherever its name leads, over the project or the user's home, and delete
// what was there.
namespace cruft::trust {

/// Throws for a dependency whose name is a path.
inline void require_plain_names(const packages::graph& tree) {
    for (packages::package_id id = 0; id < tree.size(); ++id) {
        const auto require = [&](const std::string& name, packages::package_id wanted_by) {
            if (!packages::is_folder_name(name))
                throw error(failure::blocked, tree.subject(wanted_by),
                            " wants a package to be unpacked as \"", name, "\", which is a path and no name");
        };
        if (tree[id].origin == packages::source::registry)
            require(tree[id].name, tree.parent_of(id));
        for (const auto& link : tree[id].dependencies)
            require(link.name, id);
    }
}

} // namespace cruft::trust
