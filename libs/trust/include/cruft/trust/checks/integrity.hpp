#pragma once

#include <cruft/packages/registries.hpp>
#include <cruft/registry/hash_comparison.hpp>
#include <cruft/trust/checks/addresses.hpp>
#include <cruft/trust/checks/coverage.hpp>

// The check `integrity`: whether each entry is the release that it names. Most show that by an address on
// their own registry. `entries_to_compare` picks the rest, whose hashes that registry has to confirm.
namespace cruft::trust {

using registry::hash_comparison;

enum class comparison_reason {
    foreign_host,    ///< Its address is on none of the configured registries.
    unknown_address, ///< Its address is on its registry, in a form that does not tell the release.
    is_approved, ///< It is approved or granted. A manager takes an archive from its cache by the hash alone,
                 ///< so an entry with another package's hash would pass those rights on to that.
};

struct compared_entry {
    package_id id;
    comparison_reason why;
    bool has_registry = true; ///< False if no registry is known for its name.
    hash_comparison result = hash_comparison::not_asked;
};

inline std::vector<compared_entry>
entries_to_compare(const graph& tree, const registry_settings& registries,
                   const std::function<bool(package_id)>& is_approved = {}) {
    // A lockfile has thousands of entries, but few scopes and servers.
    std::map<std::pair<std::string_view, std::string>, bool> own_servers;
    const auto is_on_own_registry = [&](package_id id) {
        const auto [known, is_new] =
            own_servers.try_emplace({scope_of(tree[id].name), tree.address_of(id).url.server()});
        if (is_new)
            known->second = registries.is_own_address(tree[id].name, tree[id].resolved);
        return known->second;
    };
    std::vector<compared_entry> entries;
    for (package_id id = 1; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        if (entry.origin != source::registry || !tree.is_locked(id) || entry.bundled_in)
            continue;
        const bool has_address = has_web_scheme(entry.resolved);
        if (has_address && !is_on_own_registry(id))
            entries.push_back(
                {id, comparison_reason::foreign_host, registries.registry_of(entry.name).has_value()});
        else if (has_address && !tree.address_of(id).served)
            entries.push_back({id, comparison_reason::unknown_address});
        else if (is_approved && entry.integrity.starts_with("sha") && is_approved(id))
            entries.push_back({id, comparison_reason::is_approved});
    }
    return entries;
}

struct integrity_facts {
    std::vector<compared_entry> compared{};
    std::string problem{};   ///< Why the registry gave no answer for some.
    bool is_install = false; ///< Then even a comparison that the user has turned off leaves a gap.
};

struct integrity_result {
    check_result check;
    mismatched_entries mismatched;
};

namespace detail {

inline bool is_refuted(hash_comparison result) {
    return result == hash_comparison::differs || result == hash_comparison::absent;
}

inline bool leaves_gap(const compared_entry& entry, const integrity_facts& facts) {
    return entry.result == hash_comparison::unanswered ||
           (entry.result == hash_comparison::not_asked && facts.is_install);
}

/// One risk for all that come from one host.
inline void add_foreign_host(const graph& tree, const std::string& host,
                             const std::vector<compared_entry>& entries, const integrity_facts& facts,
                             mismatches& found) {
    const auto is_from_registry = [](const package& entry) { return entry.origin == source::registry; };
    // A lockfile that was made behind another mirror has that host nearly everywhere. A swapped entry stands
    // out.
    const bool stands_out =
        std::ssize(entries) * 2 <= std::ranges::count_if(tree.lock.packages, is_from_registry);
    std::map<severity, std::vector<package_id>> by_grade;
    for (const auto& each : entries) {
        auto grade = severity::medium;
        if (each.result == hash_comparison::confirmed)
            grade = severity::low;
        else if (is_refuted(each.result))
            grade = severity::critical;
        else if (tree[each.id].integrity.empty() ||
                 (stands_out && each.has_registry && !leaves_gap(each, facts)))
            grade = severity::high;
        by_grade[grade].push_back(each.id);
        if (grade >= severity::high || (grade == severity::medium && facts.is_install))
            found.entries.insert(each.id);
    }
    const auto& [grade, worst] = *by_grade.rbegin();
    strings names;
    for (const auto id : worst)
        if (id == worst.front() || tree.first_copies()[id] == id)
            names.push_back(tree.subject(id));
    const auto lead = concat(entries.size() == 1 ? "it comes" : concat(entries.size(), " entries come"),
                             " from ", host, ", which is none of your registries");
    auto& told = found.risks.emplace_back(
        risk_at(tree, worst.front(),
                {.kind = risk_kind::lockfile_mismatch,
                 .severity = grade,
                 .reason = lead,
                 .next_action = "if that host is yours, name it as the registry of these packages; "
                                "if not, find who changed the lockfile"}));
    if (grade == severity::low) {
        told.waived = waiver::confirmed;
        told.reason += "; your registry has the same content";
    } else if (grade == severity::critical) {
        told.reason += concat("; the integrity is not that of your registry's ", join_some(names));
    } else {
        told.reason += concat("; no hash was compared with your registry's for ", join_some(names));
    }
}

} // namespace detail

inline integrity_result check_integrity(const graph& tree, const integrity_facts& facts) {
    mismatches found;
    add_lockfile_mismatches(tree, found);
    if (!tree.lockfile_name)
        return {
            {coverage::skipped(check_name::integrity, tree, "there is no lockfile"), std::move(found.risks)},
            std::move(found.entries)};

    coverage covered(check_name::integrity, tree);
    const auto has_no_entry = covered.not_applicable_because();
    const auto uncompared = covered.unchecked_because([&](const coverage::group& left) {
        return concat(left.names(), " could not be compared with the registry",
                      facts.problem.empty() ? "" : ": ", facts.problem);
    });
    const auto unasked = covered.checked_with_note([](const coverage::group& left) {
        return left.counted_as("package") + " by address alone, since no registry was asked";
    });
    for (package_id id = 1; id < tree.size(); ++id)
        tree.is_locked(id) ? covered.mark_checked(id) : covered.mark(id, has_no_entry);

    std::map<std::string, std::vector<compared_entry>> by_host;
    for (const auto& each : facts.compared) {
        if (detail::leaves_gap(each, facts))
            covered.mark(each.id, uncompared);
        else if (each.result == hash_comparison::not_asked)
            covered.mark(each.id, unasked);
        if (each.why == comparison_reason::foreign_host)
            by_host[tree.address_of(each.id).url.server()].push_back(each);
        else if (detail::is_refuted(each.result))
            found.add(tree, each.id, severity::critical,
                      concat("its integrity is not that of your registry's ", tree[each.id].label()));
    }
    for (const auto& [host, entries] : by_host)
        detail::add_foreign_host(tree, host, entries, facts, found);
    const auto summary = covered.conclude(
        facts.is_install
            ? "addresses and hashes; approved packages and those from other hosts compared with the registry"
            : "addresses and hashes; those from other hosts compared with the registry");
    return {{summary, std::move(found.risks)}, std::move(found.entries)};
}

} // namespace cruft::trust
