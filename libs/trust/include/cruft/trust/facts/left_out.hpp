#pragma once

#include <cruft/packages/installer.hpp>

namespace cruft::trust {

using namespace packages;

namespace detail {

/// What those packages need, and they themselves. The walk does not go into a package that `is_skipped`.
template <class Predicate>
std::vector<bool> reachable_from(const graph& tree, std::vector<package_id> pending, Predicate is_skipped) {
    std::vector<bool> reached(tree.size());
    while (!pending.empty()) {
        const auto id = pending.back();
        pending.pop_back();
        if (reached[id] || is_skipped(id))
            continue;
        reached[id] = true;
        for (const auto& link : tree[id].dependencies)
            pending.push_back(link.target);
    }
    return reached;
}

} // namespace detail

/// For each package, whether one install command on this machine does without it.
inline std::vector<bool> left_out_by(const install_scope& scope, const graph& tree) {
    const auto is_omitted = [&](package_id id) {
        const auto& entry = tree[id];
        return (entry.dev && scope.omits_dev) ||
               (entry.optional && (scope.omits_optional || !entry.platforms.admits(scope.machine)));
    };
    std::vector<package_id> members, chosen;
    for (package_id id = 0; id < tree.size(); ++id) {
        if (tree.member_of(id) == nullptr)
            continue;
        const auto is_meant = [&](const std::string& word) {
            return word == tree[id].name || is_within(tree.project.root / tree[id].folder, normal_path(word));
        };
        members.push_back(id);
        if (scope.workspaces.empty() || (id != root_id && std::ranges::any_of(scope.workspaces, is_meant)))
            chosen.push_back(id);
    }
    const auto wanted = detail::reachable_from(tree, members, [](package_id) { return false; });
    const auto installed = detail::reachable_from(tree, chosen, is_omitted);
    std::vector<bool> left_out(tree.size());
    // An entry that nothing leads to may be installed all the same.
    for (package_id id = 1; id < tree.size(); ++id)
        left_out[id] = is_omitted(id) || (!installed[id] && (wanted[id] || !scope.workspaces.empty()));
    return left_out;
}

} // namespace cruft::trust
