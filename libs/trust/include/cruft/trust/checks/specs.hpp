#pragma once

#include <cruft/trust/checks/scripts.hpp>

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

/// No advisory covers such a package, so only the user's approval of that very commit or address waives it.
inline risk origin_risk(const graph& tree, package_id id, const script_facts& facts, bool is_global) {
    const auto& entry = tree[id];
    const bool is_git = entry.origin == source::git;
    auto found =
        risk_at(tree, id,
                {.kind = is_git ? risk_kind::git_dependency : risk_kind::tarball_dependency,
                 .severity = severity::medium,
                 .reason = concat("from ", entry.resolved, is_git ? ", which no advisory covers" : ""),
                 .next_action = concat("prefer a registry's release; or once you have read this ",
                                       is_git ? "commit" : "archive", ": ",
                                       facts.advice.for_words({facts.advice.word_for(tree, id)}))});
    const bool is_typed_file = is_global && !is_git && local_path_of(entry.resolved) &&
                               std::ranges::count(tree[root_id].dependencies, id, &edge::target) != 0;
    if (is_typed_file || facts.decisions.kept.contains(id) ||
        (!facts.is_mismatched(tree, id) && matches_for(facts.decisions, tree, id).pin_allowed))
        found.waived = waiver::approved;
    return found;
}

} // namespace detail

/// `named` are the packages on the command line of an install.
inline std::vector<risk> spec_risks(const graph& tree, const script_facts& facts,
                                    const std::vector<wanted_package>& named = {}, bool is_global = false) {
    std::vector<risk> risks;
    std::set<std::string_view> workspaces;
    for (const auto& each : tree.project.members)
        workspaces.insert(each.content.name);
    for (package_id id = 0; id < tree.size(); ++id) {
        if (tree[id].origin == source::git || tree[id].origin == source::tarball)
            risks.push_back(detail::origin_risk(tree, id, facts, is_global));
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
