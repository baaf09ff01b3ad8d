#pragma once

#include <cruft/packages/installer.hpp>
#include <cruft/trust/checks/addresses.hpp>
#include <cruft/trust/checks/lockfile.hpp>
#include <cruft/trust/decisions/trust_file.hpp>
#include <cruft/trust/facts/advisory_answer.hpp>
#include <cruft/trust/facts/private_scopes.hpp>

// The check `advisories`, and its risks `known-malicious-advisory` and `known-vulnerability`. `queries_for`
// tells what to look up, and `check_advisories` judges the answer.
namespace cruft::trust {

/// The releases to look up, each with the first entry that installs it.
struct advisory_queries {
    std::vector<release> releases;
    std::vector<package_id> entries;
    /// From here on they are what archives call themselves. Only malware counts for those, since a fork or a
    /// maker's own build has the name of a release, and not its faults.
    std::size_t first_archive = 0;
};

inline bool is_archive(const package& entry) {
    return entry.origin == source::tarball && !is_from_repository(entry);
}

/// One without a version is still covered by an advisory for all versions.
inline release release_of_archive(const std::string& name, const std::string& number) {
    return {name, version::parse(number) ? number : "0.0.0"};
}

/// A registry's packages, sorted, then whatever the addresses of other entries really serve, then archives.
/// Workspaces and git packages are no releases, and squatters publish malware under their names.
inline advisory_queries queries_for(const graph& tree) {
    std::map<release, package_id> claimed, served, archived;
    const auto& firsts = tree.first_copies();
    for (package_id id = 1; id < tree.size(); ++id) {
        if (firsts[id] == id && tree[id].origin == source::registry && version::parse(tree[id].version))
            claimed.emplace(tree[id].as_release(), id);
        if (const auto real = other_release_served(tree, id))
            served.emplace(*real, id);
        if (const auto& entry = tree[id];
            is_archive(entry) && is_package_name(entry.name) &&
            (version::parse(entry.version) || (tree.lock.format.has_folders && tree.is_locked(id))))
            archived.emplace(release_of_archive(entry.name, entry.version), id);
    }
    std::erase_if(served, [&](const auto& entry) { return claimed.contains(entry.first); });
    std::erase_if(archived, [&](const auto& entry) {
        return claimed.contains(entry.first) || served.contains(entry.first);
    });
    advisory_queries queries{{}, {}, claimed.size() + served.size()};
    for (const auto* group : {&claimed, &served, &archived}) {
        for (const auto& [each, id] : *group) {
            queries.releases.push_back(each);
            queries.entries.push_back(id);
        }
    }
    return queries;
}

struct advisory_facts {
    const advisory_queries& queries;
    const advisory_answer& answer;
    const private_scopes& private_names;
    const trust_file& decisions;
    instant time;
};

/// An entry for the advisory's id or one of its aliases, expired or not.
inline std::optional<ignored_advisory> ignore_entry_for(const osv::advisory& about,
                                                        const trust_file& decisions) {
    std::optional<ignored_advisory> latest;
    for (const auto& [id, entry] : decisions.ignored)
        if ((id == about.id || includes(about.aliases, id)) && (!latest || latest->expires < entry.expires))
            latest = entry;
    return latest;
}

inline bool is_unignored_malware(const osv::advisory& about, const trust_file& decisions, instant time) {
    const auto ignored = ignore_entry_for(about, decisions);
    return about.malicious && !(ignored && ignored->holds_at(time));
}

inline constexpr const char* unless_squatted =
    ". If the archive is your own, and a squatter has taken its name, use cruft-trust ignore";

namespace detail {

inline risk advisory_risk(const graph& tree, package_id id, const release& affected, const osv::match& hit,
                          const trust_file& decisions, instant time) {
    const auto& about = hit.about;
    auto found = risk_at(
        tree, id,
        {.kind = about.malicious ? risk_kind::known_malicious_advisory : risk_kind::known_vulnerability,
         .severity = about.grade,
         .reason = about.summary.empty() ? "the advisory has no summary" : about.summary,
         .next_action = "no fixed version is known; replace the package"});
    found.subject = affected.label();
    found.id = about.id;
    found.fixed_in = hit.fixed_in;
    if (about.malicious)
        found.next_action = concat("do not install it; where it has run, change every secret on that machine",
                                   is_archive(tree[id]) ? unless_squatted : "");
    else if (hit.fixed_in)
        found.next_action = concat("upgrade ", affected.name, " to ", *hit.fixed_in);
    if (const auto entry = ignore_entry_for(about, decisions); entry && entry->holds_at(time)) {
        found.waived = waiver::ignored;
        found.reason += concat(" (ignored until ", format_date(entry->expires), ": ", entry->reason, ')');
    } else if (entry) {
        found.reason += concat(" (was ignored until ", format_date(entry->expires), ')');
    }
    return found;
}

inline check_summary cover_advisories(const graph& tree, const advisory_facts& facts) {
    const auto& queries = facts.queries;
    const auto& found = facts.answer.found;
    coverage covered(check_name::advisories, tree);
    const auto is_no_release = covered.not_applicable_because();
    const auto unanswered = covered.unchecked_because([&](const coverage::group& left) {
        return found.problem.empty() ? left.counted_as("package") + " with a name that no registry allows"
                                     : "advisories were not checked: " + found.problem;
    });
    const auto has_no_version = covered.unchecked_because([](const coverage::group& left) {
        return left.counted_as("package") + " without a resolved version";
    });
    const auto is_private = covered.not_applicable_because(
        [](const coverage::group& left) { return left.counted_as("private package") + " not sent to OSV"; });
    const auto is_called_private = covered.unchecked_because([](const coverage::group& left) {
        return left.counted_as("package") + " private by the project's settings alone, and not sent to OSV; "
                                            "to check them: cruft-trust db update";
    });
    std::vector<bool> is_queried(tree.size());
    std::vector<std::optional<coverage::reason>> exceptions(tree.size());
    bool has_unanswered = false;
    for (std::size_t i = 0; i < queries.releases.size(); ++i) {
        const auto first = tree.first_copies()[queries.entries[i]];
        const auto& name = queries.releases[i].name;
        is_queried[first] = true;
        if (!found.checked[i] && facts.private_names.has(name))
            exceptions[first] = facts.private_names.is_users(name) ? is_private : is_called_private;
        else if (!found.checked[i])
            exceptions[first] = unanswered;
        has_unanswered |= !found.checked[i] && !facts.private_names.has(name);
    }
    for (package_id id = 1; id < tree.size(); ++id) {
        const auto first = tree.first_copies()[id];
        if (const auto& exception = exceptions[first])
            covered.mark(id, *exception);
        else if (is_queried[first])
            covered.mark_checked(id);
        else
            covered.mark(id, tree[id].origin == source::registry ? has_no_version : is_no_release);
    }
    if (facts.answer.is_stale)
        covered.add_gap(facts.answer.source + ", which is stale; run: cruft-trust db update");
    else
        covered.add_note(facts.answer.source);
    if (!has_unanswered)
        covered.add_note(found.problem);
    if (!has_unanswered && !queries.releases.empty())
        covered.note_that_it_ran();
    const auto missing = missing_entries(tree, {absence::lost}).size();
    covered.add_unchecked(missing, counted(missing, "package") + " that the lockfile has lost");
    return covered.conclude();
}

} // namespace detail

/// `answer` is for the strays, in their order.
inline std::vector<risk> stray_malware(const std::map<release, fs::path>& strays,
                                       const advisory_answer& answer, const trust_file& decisions,
                                       instant time) {
    std::vector<risk> risks;
    std::size_t index = 0;
    for (const auto& [stray, folder] : strays)
        for (const auto& hit : answer.found.matches[index++])
            if (is_unignored_malware(hit.about, decisions, time))
                risks.push_back(
                    {.kind = risk_kind::known_malicious_advisory,
                     .severity = hit.about.grade,
                     .subject = stray.label(),
                     .reason = concat("it lies in ", folder, ", though it is in no lockfile"),
                     .next_action =
                         "delete node_modules; where it has run, change every secret on that machine",
                     .where = {folder.native()},
                     .id = hit.about.id});
    return risks;
}

inline check_result check_advisories(const graph& tree, const advisory_facts& facts) {
    const auto& queries = facts.queries;
    const auto is_from_registry = [](const package& entry) { return entry.origin == source::registry; };
    if (queries.releases.empty() && std::ranges::none_of(tree.lock.packages, is_from_registry) &&
        missing_entries(tree, {absence::lost}).empty())
        return {coverage::skipped(check_name::advisories, tree, "no package comes from a registry")};
    check_result result{detail::cover_advisories(tree, facts)};
    for (std::size_t i = 0; i < queries.releases.size(); ++i)
        for (const auto& hit : facts.answer.found.matches[i])
            if (hit.about.malicious || i < queries.first_archive)
                result.risks.push_back(detail::advisory_risk(tree, queries.entries[i], queries.releases[i],
                                                             hit, facts.decisions, facts.time));
    return result;
}

} // namespace cruft::trust
