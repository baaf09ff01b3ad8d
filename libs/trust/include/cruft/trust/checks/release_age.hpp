#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/trust/checks/coverage.hpp>

// The check `release-age`, and its risk `young-release`.
namespace cruft::trust {

struct age_facts {
    std::set<release> new_releases;         ///< New to this machine's tree, or to the base of a review.
    std::map<release, instant> published{}; ///< For one that is old enough, this may be a later time.
    std::string problem{};                  ///< Why the registry gave no answer for some.
    std::chrono::seconds min_age{};
    instant time = now();
    std::string next_action = "wait, or choose an earlier version";
};

/// The registry's releases among the packages that `is_new` picks. What is bundled is as old as its archive.
inline std::set<release> releases_where(const graph& tree, const std::function<bool(package_id)>& is_new) {
    std::set<release> releases;
    for (package_id id = 1; id < tree.size(); ++id)
        if (const auto& entry = tree[id];
            entry.origin == source::registry && tree.is_locked(id) && !entry.bundled_in && is_new(id))
            releases.insert(entry.as_release());
    return releases;
}

inline check_result check_release_age(const graph& tree, const age_facts& facts) {
    coverage covered(check_name::release_age, tree);
    const auto is_not_new = covered.not_applicable_because();
    const auto has_no_time = covered.unchecked_because([&](const coverage::group& left) {
        return facts.problem.empty() ? concat("the registry gives no time for ", left.counted_as("release"))
                                     : facts.problem;
    });
    std::vector<risk> risks;
    for (package_id id = 1; id < tree.size(); ++id) {
        const auto each = tree[id].as_release();
        const auto published = facts.published.find(each);
        if (tree[id].origin != source::registry || !facts.new_releases.contains(each)) {
            covered.mark(id, is_not_new);
        } else if (published == facts.published.end()) {
            covered.mark(id, has_no_time);
        } else {
            covered.mark_checked(id);
            if (const auto age = facts.time - published->second; age < facts.min_age)
                risks.push_back(risk_at(tree, id,
                                        {.kind = risk_kind::young_release,
                                         .severity = severity::medium,
                                         .reason = concat("published ", describe_age(age), " ago"),
                                         .next_action = facts.next_action,
                                         .age = age}));
        }
    }
    return {covered.conclude(concat(counted(facts.new_releases.size(), "new release"),
                                    " against a least age of ", describe_age(facts.min_age))),
            std::move(risks)};
}

} // namespace cruft::trust
