#pragma once

#include <cruft/trust/checks/result.hpp>

// The risks that lie in how a package is asked for: `git-dependency`, `tarball-dependency` and
// `novelty-package-risk`.
namespace cruft::trust {

namespace detail {

inline risk unpinned_spec_risk(const wanted_package& wanted, strings via, file_position where) {
    return {.kind = risk_kind::unpinned_spec,
            .severity = severity::low,
            .subject = wanted.label(),
            .reason = "this spec takes whatever was published last",
            .next_action = "give a version or a range",
            .via = std::move(via),
            .where = std::move(where)};
}

} // namespace detail

/// `named` are the packages on the command line of an install.
inline std::vector<risk> spec_risks(const graph& tree, const std::vector<wanted_package>& named = {}) {
    std::vector<risk> risks;
    std::set<std::string_view> workspaces;
    for (const auto& each : tree.project.members)
        workspaces.insert(each.content.name);
    for (package_id id = 0; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        if (entry.origin == source::git)
            risks.push_back(risk_at(tree, id,
                                    {.kind = risk_kind::git_dependency,
                                     .severity = severity::medium,
                                     .reason = concat("from ", entry.resolved, ", which no advisory covers"),
                                     .next_action = "prefer a registry's release, or review this commit"}));
        if (entry.origin == source::tarball)
            risks.push_back(risk_at(tree, id,
                                    {.kind = risk_kind::tarball_dependency,
                                     .severity = severity::medium,
                                     .reason = concat("from ", entry.resolved),
                                     .next_action = "prefer a registry's release, or review this archive"}));
        const auto* own = tree.member_of(id);
        if (own == nullptr)
            continue;
        for (const auto& [wanted, level, line, is_optional_peer] : own->content.dependencies) {
            if (level == dependency_kind::peer || workspaces.contains(wanted.name) ||
                !is_one_of(trim(wanted.real().spec), {"*", "", "latest"}))
                continue;
            auto via = tree.via(id);
            via.push_back(tree.subject(id));
            risks.push_back(detail::unpinned_spec_risk(wanted, via, {graph::manifest_path(*own), line}));
        }
    }
    for (const auto& wanted : named)
        if (is_one_of(wanted.real().spec, {"*", "latest"}) &&
            std::ranges::count(risks, wanted.label(), &risk::subject) == 0)
            risks.push_back(detail::unpinned_spec_risk(wanted, {tree.project.name()}, {"package.json"}));
    return risks;
}

} // namespace cruft::trust
