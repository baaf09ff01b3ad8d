#pragma once

#include <cruft/packages/installed_copies.hpp>
#include <cruft/packages/scripts.hpp>

namespace cruft::trust {

using namespace packages;

/// The install scripts of each package of a graph; nothing where its manifest was not seen.
using script_survey = std::vector<std::optional<install_scripts>>;

inline role role_of(const graph& tree, package_id id) {
    if (id == root_id)
        return role::root;
    return tree[id].origin == source::local || tree[id].origin == source::git ? role::linked
                                                                              : role::dependency;
}

/// What a registry says, in `published`, stands in for a package that is not installed. `project_code` counts
/// among the root's scripts.
inline script_survey survey_scripts(const graph& tree, const installed_copies& copies,
                                    const script_map& project_code,
                                    const std::map<release, manifest>& published = {}) {
    script_survey survey(tree.size());
    for (package_id id = 0; id < tree.size(); ++id) {
        if (const auto& copy = copies[id]) {
            survey[id] = install_scripts_of(copy->content, role_of(tree, id), copy->folder);
        } else if (tree[id].origin == source::registry && !published.empty() &&
                   !tree[id].is_part_of_manager) {
            if (const auto found = published.find(tree[id].as_release()); found != published.end())
                survey[id] = install_scripts_of(found->second, role::dependency, std::nullopt);
        }
    }
    survey.front().value().commands.insert(project_code.begin(), project_code.end());
    return survey;
}

} // namespace cruft::trust
