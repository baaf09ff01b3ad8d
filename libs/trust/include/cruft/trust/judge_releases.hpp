#pragma once

#include <cruft/npm/registry.hpp>
#include <cruft/trust/judge_sources.hpp>

// The risks that only the registry can tell of: a release's age, and an entry that another host serves.
namespace cruft::trust {

inline std::set<npm::release> releases_of(const tree& packages, const std::vector<package_id>& ids) {
    std::set<npm::release> releases;
    for (const auto id : ids)
        releases.insert(packages[id].as_release());
    return releases;
}

/// The registry's releases that are in the tree and not in `present`, each once.
inline std::vector<package_id> added_releases(const tree& packages, const npm::lockfile& present) {
    std::set<npm::release> known;
    for (const auto& entry : present.packages)
        if (entry.from == source::registry)
            known.insert(entry.as_release());
    std::vector<package_id> added;
    for (package_id id = 0; id < packages.locked_count(); ++id)
        if (packages[id].from == source::registry && !packages[id].bundled_in &&
            known.insert(packages[id].as_release()).second)
            added.push_back(id);
    return added;
}

struct age_limit {
    std::chrono::seconds least;
    instant time;
};

inline void judge_ages(const tree& packages, const std::vector<package_id>& added,
                       const npm::registry_facts& facts, age_limit limit, report& result) {
    std::size_t unknown = 0;
    for (const auto id : added) {
        const auto found = facts.published.find(packages[id].as_release());
        const auto published = found == facts.published.end() ? std::nullopt : found->second.time;
        if (!published)
            ++unknown;
        else if (limit.time - *published < limit.least)
            result.risks.push_back(
                packages.risk_at(id, {risk_kind::young_release, severity::medium},
                                 concat("published ", describe_age(limit.time - *published), " ago"),
                                 concat("wait, or add to the npm command: --before=",
                                        format_instant(limit.time - limit.least))));
    }
    const auto reason = unknown == 0 ? concat(counted(added.size(), "added release"),
                                              " against a least age of ", describe_age(limit.least))
                        : facts.problem.empty()
                            ? concat("the registry gives no time for ", counted(unknown, "release"))
                            : facts.problem;
    result.checks.push_back(
        counted_check(policy::check_name::release_age, added.size() - unknown, unknown, reason));
}

/// Compares entries with the registry's own hashes, and gives those that it vouches for.
inline std::vector<package_id> judge_hashes(const tree& packages, const std::vector<package_id>& compared,
                                            const npm::registry_facts& facts, std::set<package_id>& impostors,
                                            report& result) {
    std::vector<package_id> genuine;
    strings unknown;
    for (const auto id : compared) {
        const auto& entry = packages[id];
        const auto found = facts.published.find(entry.as_release());
        const auto is_genuine = found != facts.published.end()
                                    ? npm::vouches_for(found->second.integrity, entry.integrity)
                                : facts.absent.contains(entry.as_release()) ? std::optional(false)
                                                                            : std::nullopt;
        if (!is_genuine) {
            unknown.push_back(entry.label());
        } else if (*is_genuine) {
            genuine.push_back(id);
        } else {
            impostors.insert(id);
            result.risks.push_back(
                mismatch_at(packages, id, severity::critical,
                            concat("its integrity is not that of your registry's ", entry.label(),
                                   entry.resolved.empty() ? "" : "; it comes from ",
                                   split_url(entry.resolved).authority)));
        }
    }
    const auto reason =
        unknown.empty()
            ? "addresses and hashes; approved packages and those from other hosts compared with the registry"
            : concat(join_some(unknown), " could not be compared with the registry",
                     facts.problem.empty() ? "" : ": ", facts.problem);
    result.checks.push_back(counted_check(
        policy::check_name::integrity, packages.locked_count() - 1 - unknown.size(), unknown.size(), reason));
    return genuine;
}

} // namespace cruft::trust
