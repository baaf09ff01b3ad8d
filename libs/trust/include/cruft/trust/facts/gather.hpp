#pragma once

#include <cruft/git/repository.hpp>
#include <cruft/managers/detect.hpp>
#include <cruft/packages/installed_copies.hpp>
#include <cruft/registry/lookup.hpp>
#include <cruft/trust/checks/advisories.hpp>
#include <cruft/trust/checks/integrity.hpp>
#include <cruft/trust/checks/release_age.hpp>
#include <cruft/trust/facts/advisory_sources.hpp>

// Asking OSV and the registry for the facts that the checks need.
namespace cruft::trust {

/// With the user's own way to the network by `used_manager`, and the scopes that any manager's settings make
/// private.
inline advisory_sources for_project(advisory_sources sources, const manager& used_manager,
                                    const fs::path& root) {
    for (const auto* each : managers::all()) {
        const auto users = each->registries("");
        sources.private_names.add(users, each->registries(root));
        if (each == &used_manager)
            sources.network = users.network;
    }
    return sources;
}

inline check_result look_up_advisories(const graph& tree, const advisory_sources& sources,
                                       const trust_file& decided) {
    const auto queries = queries_for(tree);
    const auto answer =
        queries.releases.empty() ? advisory_answer{osv::findings(0), ""} : look_up(sources, queries.releases);
    return check_advisories(tree, {queries, answer, sources.private_names, decided, now()});
}

inline integrity_facts compare_with_registry(const graph& tree, registry::lookup& source,
                                             const std::function<bool(package_id)>& is_approved = {}) {
    integrity_facts facts{entries_to_compare(tree, source.settings(), is_approved)};
    std::vector<const package*> entries;
    for (const auto& each : facts.compared)
        entries.push_back(&tree[each.id]);
    const auto results = source.compare_hashes(entries);
    for (std::size_t i = 0; i < results.size(); ++i)
        facts.compared[i].result = results[i];
    facts.problem = source.known().problem;
    return facts;
}

inline age_facts ask_for_ages(std::set<release> new_releases, std::chrono::seconds min_age,
                              registry::lookup& source) {
    age_facts facts{.new_releases = std::move(new_releases), .min_age = min_age};
    facts.published = source.times_of(facts.new_releases, facts.time - min_age);
    facts.problem = source.known().problem;
    return facts;
}

/// What a repository brings in node_modules was never installed on this machine.
inline bool has_committed_modules(const fs::path& root) {
    const auto top = git::top_around(root);
    if (!top || !git::find_program())
        return false;
    const auto listed = git::repository(*top).ask(
        {"ls-files", "--", concat(":(literal)", (root / "node_modules").lexically_relative(*top))});
    return !listed.value_or("").empty();
}

/// The releases among those that `counts` picks which are nowhere in the project's node_modules.
inline std::set<release> new_to_this_tree(const graph& tree, const installed_copies& copies,
                                          const std::function<bool(package_id)>& counts) {
    if (is_folder(tree.project.root / "node_modules") && has_committed_modules(tree.project.root))
        return releases_where(tree, counts);
    auto releases = releases_where(tree, [&](package_id id) { return !copies[id] && counts(id); });
    if (!releases.empty())
        for (const auto& each : installed_releases(tree.project))
            releases.erase(each);
    return releases;
}

/// Known malware that lies in node_modules and is in no lockfile, as after an install that saved nothing.
inline std::vector<risk> look_up_strays(const graph& tree, const installed_copies& copies,
                                        const advisory_sources& sources, const trust_file& decided) {
    const auto strays = stray_releases(tree, copies);
    std::vector<release> releases;
    for (const auto& each : strays)
        releases.push_back(each.first);
    return releases.empty() ? std::vector<risk>()
                            : stray_malware(strays, look_up(sources, releases), decided, now());
}

} // namespace cruft::trust
