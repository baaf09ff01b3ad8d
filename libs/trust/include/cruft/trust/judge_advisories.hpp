#pragma once

#include <cruft/core/quote.hpp>
#include <cruft/trust/advisory_sources.hpp>
#include <cruft/trust/judge_sources.hpp>
#include <cruft/trust/trust_file.hpp>

// The risks `known-malicious-advisory` and `known-vulnerability`.
namespace cruft::trust {

/// The releases to look up, each with the first entry that installs it.
struct advisory_queries {
    std::vector<npm::release> releases;
    std::vector<package_id> entries;
    std::size_t without_version = 0;
};

/// A registry's packages, sorted, and then whatever the addresses of other entries really serve.
/// Workspaces and git packages are left out, since squatters publish malware under their names.
inline advisory_queries queries_for(const tree& packages) {
    std::map<npm::release, package_id> claimed, served;
    advisory_queries queries;
    for (package_id id = 0; id < packages.size(); ++id) {
        if (packages[id].from == source::registry && npm::version::parse(packages[id].version))
            claimed.emplace(packages[id].as_release(), id);
        else if (packages[id].from == source::registry)
            ++queries.without_version;
        if (const auto real = release_behind(packages[id]))
            served.emplace(*real, id);
    }
    std::erase_if(served, [&](const auto& entry) { return claimed.contains(entry.first); });
    for (const auto* group : {&claimed, &served}) {
        for (const auto& [release, id] : *group) {
            queries.releases.push_back(release);
            queries.entries.push_back(id);
        }
    }
    return queries;
}

/// An entry for the advisory's id or one of its aliases, expired or not.
inline std::optional<ignored_advisory> ignore_entry_for(const osv::advisory& about,
                                                        const trust_file& decisions) {
    std::optional<ignored_advisory> latest;
    for (const auto& [id, entry] : decisions.ignored)
        if ((id == about.id || includes(about.aliases, id)) && (!latest || latest->expires < entry.expires))
            latest = entry;
    return latest;
}

namespace detail {

inline risk advisory_risk(const tree& packages, package_id id, const npm::release& release,
                          const osv::match& hit, const trust_file& decisions) {
    const auto& about = hit.about;
    auto found = packages.risk_at(
        id,
        {about.malicious ? risk_kind::known_malicious_advisory : risk_kind::known_vulnerability, about.grade},
        about.summary.empty() ? "the advisory has no summary" : about.summary,
        "no fixed version is known; replace the package");
    found.subject = release.label();
    found.id = about.id;
    found.fixed_in = hit.fixed_in;
    if (about.malicious)
        found.next_action = "do not install it; where it has run, change every secret on that machine";
    else if (hit.fixed_in)
        found.next_action = concat("upgrade ", release.name, " to ", *hit.fixed_in);
    if (const auto entry = ignore_entry_for(about, decisions); entry && entry->holds_at(now())) {
        found.rated.waived = waiver::ignored;
        found.reason += concat(" (ignored until ", format_date(entry->expires), ": ", entry->reason, ')');
    } else if (entry) {
        found.reason += concat(" (was ignored until ", format_date(entry->expires), ')');
    }
    return found;
}

inline check check_advisories(const advisory_queries& queries, const advisory_answer& answer,
                              const private_scopes& hidden) {
    std::size_t checked = 0, failed = 0, withheld = 0, withheld_by_project = 0;
    for (std::size_t i = 0; i < queries.releases.size(); ++i) {
        const auto& name = queries.releases[i].name;
        ++(answer.found.checked[i]                         ? checked
           : includes(hidden.by_user, npm::scope_of(name)) ? withheld
           : hidden.has(name)                              ? withheld_by_project
                                                           : failed);
    }
    strings notes;
    if (!answer.source.empty())
        notes.push_back(answer.source +
                        (answer.is_stale ? ", which is stale; run: cruft-trust db update" : ""));
    if (!answer.found.problem.empty())
        notes.push_back(concat(failed != 0 ? "advisories were not checked: " : "", answer.found.problem));
    else if (failed != 0)
        notes.push_back(counted(failed, "package") + " with a name that no registry allows");
    if (queries.without_version != 0)
        notes.push_back(counted(queries.without_version, "package") + " without a resolved version");
    if (withheld != 0)
        notes.push_back(counted(withheld, "private package") + " not sent to OSV");
    if (withheld_by_project != 0)
        notes.push_back(counted(withheld_by_project, "package") +
                        " private by the project's settings alone, and not sent to OSV; to check them: "
                        "cruft-trust db update");
    auto done = counted_check(policy::check_name::advisories, checked,
                              failed + withheld_by_project + queries.without_version, join(notes, "; "));
    if ((answer.is_stale && done.status == check_status::complete) ||
        (failed == 0 && withheld_by_project != 0))
        done.status = check_status::partial;
    return done;
}

} // namespace detail

inline void judge_advisories(const tree& packages, const advisory_sources& sources,
                             const private_scopes& hidden, const trust_file& decisions, report& result) {
    const auto queries = queries_for(packages);
    if (queries.releases.empty() && queries.without_version == 0) {
        result.checks.push_back({policy::check_name::advisories, check_status::skipped, 0, 0,
                                 "no package comes from a registry"});
        return;
    }
    const auto answer = look_up(sources, queries.releases, hidden);
    for (std::size_t i = 0; i < queries.releases.size(); ++i)
        for (const auto& hit : answer.found.matches[i])
            result.risks.push_back(
                detail::advisory_risk(packages, queries.entries[i], queries.releases[i], hit, decisions));
    result.checks.push_back(detail::check_advisories(queries, answer, hidden));
}

} // namespace cruft::trust
