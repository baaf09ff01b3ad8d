#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/managers/inspection_request.hpp>
#include <cruft/policy/saved_report.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/registry/lookup.hpp>
#include <cruft/trust/report/report.hpp>

// Having cruft-inspect look at the young releases of an install, of which no advisory can know yet.
namespace cruft::trust {

/// Those of `candidates` that are young. One whose registry gives no time is the check `release-age`'s to
/// tell of.
inline std::set<release> young_among(const std::set<release>& candidates, registry::lookup& source) {
    const auto limit = now() - managers::inspection_age;
    std::set<release> young;
    for (const auto& [each, time] : source.times_of(candidates, limit))
        if (time > limit)
            young.insert(each);
    return young;
}

namespace detail {

inline managers::inspection_request inspection_of(const std::set<release>& young, const graph& tree,
                                                  const manager& used_manager, const installer& job) {
    const auto& root = job.request().project.root.native();
    managers::inspection_request asked{std::string(used_manager.name()), root,
                                       job.request().is_in_project() ? root : ""};
    const auto registries = job.registries();
    if (registries.main && registries.main->may_be_asked)
        asked.addresses[""] = registries.main->url;
    for (const auto& [scope, address] : registries.scoped)
        if (address.may_be_asked)
            asked.addresses[scope] = address.url;
    for (const auto& each : young)
        asked.young.push_back(each.label());
    for (package_id id = 1; id < tree.size(); ++id)
        if (tree[id].origin == source::registry)
            asked.locked.push_back(tree[id].label());
    return asked;
}

} // namespace detail

inline void inspect_releases(const std::set<release>& young, const graph& tree, const manager& used_manager,
                             const installer& job, report& result) try {
    strings argv{"cruft-inspect", "for-install", "--json"};
    if (job.request().is_offline)
        argv.emplace_back("--offline");
    console(STDERR_FILENO).progress(concat("Inspecting ", counted(young.size(), "young release"), "..."));
    const auto answer =
        process::collect({process::sibling(argv.front()), argv}, {.keeps_terminal = true},
                         json_line(to_json(detail::inspection_of(young, tree, used_manager, job))));
    auto found = policy::read_report(parse_json(answer.output.head, "cruft-inspect's report").object());
    std::ranges::copy_if(found.checks, std::back_inserter(result.checks),
                         [](const check_summary& each) { return each.name != check_name::publication; });
    for (package_id id = 1; id < tree.size(); ++id)
        for (const auto& each : found.risks)
            if (each.subject == tree.subject(id))
                result.risks.push_back(risk_at(tree, id, each));
    if (!job.request().is_in_project())
        for (auto& each : result.risks)
            each.next_action =
                replace_all(each.next_action, "cruft-inspect waive ", "cruft-inspect waive --global ");
} catch (const error& problem) {
    result.checks.push_back({.name = check_name::code_reading,
                             .status = check_status::unavailable,
                             .unchecked = young.size(),
                             .reason = problem.what()});
}

} // namespace cruft::trust
