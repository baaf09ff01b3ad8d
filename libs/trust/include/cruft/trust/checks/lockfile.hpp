#pragma once

#include <cruft/trust/checks/coverage.hpp>

// The check `lockfile`: whether the graph is all that the manager would install.
namespace cruft::trust {

struct lockfile_facts {
    strings other_lockfiles{}; ///< Of other managers or versions. They were not read.
    std::string_view locking_command{};
    bool looks_up_bundles_later =
        false; ///< An install does, once they are unpacked and before any script runs.
};

inline strings missing_entries(const graph& tree, std::initializer_list<absence> kinds) {
    strings missing;
    for (const auto& each : tree.lock.missing)
        if (includes(kinds, each.kind))
            missing.push_back(concat(each.name, " for ", tree.subject(each.wanted_by)));
    return missing;
}

namespace detail {

inline std::vector<risk> lockfile_risks(const graph& tree, const lockfile_facts& facts) {
    std::vector<risk> risks;
    const auto& lock = tree.lock;
    for (const auto& [key, line] : lock.repeated)
        risks.push_back(
            {.kind = risk_kind::lockfile_mismatch,
             .severity = severity::low,
             .subject = key,
             .reason = "the lockfile has this entry twice, as after a bad merge, and a reader may see only "
                       "the one that does not count",
             .next_action = "delete one of them",
             .where = {tree.lockfile_name.value_or(""), line}});
    const auto left_out = std::ranges::find(lock.missing, absence::left_out, &missing_entry::kind);
    if (left_out != lock.missing.end())
        risks.push_back(
            risk_at(tree, left_out->wanted_by,
                    {.kind = risk_kind::lockfile_mismatch,
                     .severity = severity::low,
                     .waived = waiver::not_run,
                     .reason = concat("the lockfile has no entry for the optional ",
                                      join_some(missing_entries(tree, {absence::left_out})),
                                      ", which will not be installed"),
                     .next_action = concat("if it is needed, delete the lockfile and node_modules, and run: ",
                                           facts.locking_command)}));
    return risks;
}

} // namespace detail

inline check_result check_lockfile(const graph& tree, const lockfile_facts& facts) {
    const auto is_wanted_only = [](const package& entry) { return entry.listing == listed_in::manifest; };
    const auto& lock = tree.lock;
    if (!tree.lockfile_name && std::ranges::none_of(lock.packages, is_wanted_only))
        return {coverage::skipped(check_name::lockfile, tree, "there is no lockfile, and no dependency")};

    coverage covered(check_name::lockfile, tree);
    const auto unlocked = covered.unchecked_because({});
    const auto hides_bundle = covered.unchecked_because([](const coverage::group& found) {
        return concat("it has no entry for what is bundled in ", found.names(),
                      "; install with scripts off, and cruft reads that from node_modules");
    });
    const auto bundles_elsewhere = covered.checked_with_note([](const coverage::group& found) {
        return concat("what is bundled in ", found.names(),
                      ", which is for some platforms only, is read where it is installed");
    });
    const auto bundles_later = covered.checked_with_note([](const coverage::group& found) {
        return concat("what is bundled in ", found.names(), " is looked up once it is unpacked");
    });
    for (package_id id = 1; id < tree.size(); ++id) {
        if (is_wanted_only(tree[id]) || !tree.lockfile_name)
            covered.mark(id, unlocked);
        else if (tree[id].has_unlisted_bundle && facts.looks_up_bundles_later)
            covered.mark(id, bundles_later);
        else if (tree[id].has_unlisted_bundle)
            covered.mark(id, tree[id].is_conditional ? bundles_elsewhere : hides_bundle);
        else
            covered.mark_checked(id);
    }
    if (!tree.lockfile_name)
        return {covered.conclude(
            concat("there is no lockfile, so only package.json's specs were judged; write one with: ",
                   facts.locking_command))};

    covered.note_that_it_ran();
    covered.add_note(concat(*tree.lockfile_name, ", ", lock.format.name, " format",
                            lock.version.empty() ? "" : " ", lock.version));
    if (!lock.is_known_version)
        covered.add_gap("that version is unknown, so it may have been misread");
    if (!facts.other_lockfiles.empty())
        covered.add_gap(concat("the project also has ", join(facts.other_lockfiles, " and "),
                               ", which was not judged; delete the lockfile that you do not use, or set "
                               "\"packageManager\" in package.json"));
    for (const auto& doubt : lock.doubts)
        covered.add_gap(doubt);
    if (!tree.stale.unmet.empty())
        covered.add_gap("it is stale: package.json wants " + join_some(tree.stale.unmet));
    const auto missing = missing_entries(tree, {absence::lost, absence::out_of_range});
    covered.add_unchecked(missing.size(), "it has no entry for " + join_some(missing));
    if (!tree.stale.leftover.empty())
        covered.add_note("it is stale: package.json no longer has " + join_some(tree.stale.leftover));

    return {covered.conclude(), detail::lockfile_risks(tree, facts)};
}

} // namespace cruft::trust
