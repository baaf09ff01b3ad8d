#pragma once

#include <cruft/packages/archive_address.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/integrity.hpp>
#include <cruft/trust/checks/coverage.hpp>

// The check `installed-tree`: whether what an install has unpacked is what was judged.
namespace cruft::trust {

struct unpacked_package {
    fs::path folder;
    std::optional<manifest> content; ///< Read only if the manager's record lacks the folder.
};

/// Those that lead out of the project, with where each really leads.
using new_links = std::map<fs::path, fs::path, by_text>;

struct installed_facts {
    std::vector<unpacked_package> unpacked;
    std::optional<lockfile> record; ///< The manager's own. Without it, a package is known by what it claims.
    std::string manager;
    new_links linked{};
    /// Whether an address is on the registry of that package.
    std::function<bool(const package&)> is_on_own_registry = [](const package&) { return false; };
};

struct installed_result {
    check_summary summary;
    std::vector<fs::path> unjudged;
};

namespace detail {

inline bool is_judged_as(const package& judged, const package& found, bool is_recorded) {
    if (judged.origin == source::git)
        return !is_recorded || git_reference::parse(judged.resolved).revision ==
                                   git_reference::parse(found.resolved).revision;
    if (!judged.integrity.empty() && !found.integrity.empty() &&
        agrees_with(judged.integrity, found.integrity) == false)
        return false;
    if (judged.origin == source::local || judged.version.empty())
        return true;
    return (!is_recorded || judged.origin == source::tarball || judged.name == found.name) &&
           same_version(judged.version, found.version);
}

/// A dependency's shrinkwrap, or another manager's lockfile, can give the same release another address.
inline bool is_from_judged_source(const package& judged, const package& found, const installed_facts& facts) {
    if (judged.origin == source::git || judged.origin == source::local)
        return found.origin == judged.origin || found.resolved.empty();
    if (!found.resolved.empty() && found.resolved == judged.resolved)
        return true;
    const bool has_hashes = !judged.integrity.empty() && !found.integrity.empty();
    if (found.resolved.empty() || (has_hashes && !judged.resolved.empty()))
        return has_hashes || judged.integrity.empty();
    const auto address = read_archive_address(found.resolved);
    return facts.is_on_own_registry(found) && !address.is_devious &&
           (!address.served ||
            (address.served->name == judged.name && same_version(address.served->version, judged.version)));
}

inline bool is_judged_folder(const graph& tree, const fs::path& folder) {
    // A manager's store of unpacked packages may lie outside the project.
    const auto stored =
        contains(folder.native(), "/node_modules/") ? installed_manifest(folder) : std::nullopt;
    for (package_id id = 0; id < tree.size(); ++id)
        if (tree[id].origin == source::local
                ? real_path(normal_path(tree[id].source_folder(), tree.project.root)) == folder
                : stored && stored->name == tree[id].name && same_version(stored->version, tree[id].version))
            return true;
    return false;
}

} // namespace detail

inline installed_result check_installed_tree(const graph& tree, const installed_facts& facts) {
    const auto& root = tree.project.root;
    std::map<fs::path, const package*, by_text> recorded;
    if (facts.record)
        for (const auto& entry : facts.record->packages)
            recorded[root / entry.folder] = &entry;
    std::multimap<std::string, package_id> judged;
    coverage covered(check_name::installed_tree, tree);
    const auto not_unpacked = covered.not_applicable_because();
    const auto names = facts.record ? std::vector<strings>() : installed_names(tree);
    for (package_id id = 1; id < tree.size(); ++id) {
        for (const auto& name : facts.record ? strings{folder_name(tree[id].folder)} : names[id])
            judged.emplace(name, id);
        covered.mark(id, not_unpacked);
    }
    installed_result result{};
    strings subjects;
    for (const auto& [folder, content] : facts.unpacked) {
        const auto known = recorded.find(folder);
        const bool is_recorded = known != recorded.end();
        // What the record lacks inside another package came in that one's archive, or was made by its script.
        const bool is_inside_another =
            facts.record && contains(folder.lexically_relative(root).native(), "/node_modules/");
        if (is_recorded ? known->second->bundled_in.has_value() : !content || is_inside_another)
            continue;
        const auto found = is_recorded
                               ? *known->second
                               : package{.name = content.value().name, .version = content.value().version};
        const auto [first, last] = judged.equal_range(folder_name(folder));
        const auto match = std::find_if(first, last, [&](const auto& each) {
            return detail::is_judged_as(tree[each.second], found, is_recorded) &&
                   (!is_recorded || detail::is_from_judged_source(tree[each.second], found, facts));
        });
        if (match != last) {
            covered.mark_checked(match->second);
        } else {
            subjects.push_back(found.label());
            result.unjudged.push_back(folder);
        }
    }
    // The manifests can change after the judging, and a linked package is readable in the sandbox.
    for (const auto& [link, target] : facts.linked)
        if (!detail::is_judged_folder(tree, target)) {
            subjects.push_back(concat("a link to ", target));
            result.unjudged.push_back(link);
        }
    covered.add_unchecked(subjects.size(),
                          concat(facts.manager, " installed what was not judged: ", join_some(subjects)));
    result.summary = covered.conclude(concat("what ", facts.manager, " unpacked is what was judged"));
    return result;
}

} // namespace cruft::trust
