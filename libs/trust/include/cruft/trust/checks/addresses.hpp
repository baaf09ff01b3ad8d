#pragma once

#include <cruft/packages/archive_address.hpp>
#include <cruft/trust/checks/stand_ins.hpp>

// The risks `lockfile-mismatch` that a lockfile shows by itself. Read `add_lockfile_mismatches` first.
namespace cruft::trust {

/// The release that an entry's address serves, if that is another than the entry names.
inline std::optional<release> other_release_served(const graph& tree, package_id id) {
    const auto& entry = tree[id];
    if (entry.origin != source::registry && entry.origin != source::tarball)
        return std::nullopt;
    const auto& served = tree.address_of(id).served;
    if (served && entry.origin == source::registry && served->name == entry.name &&
        same_version(served->version, entry.version))
        return std::nullopt;
    return served;
}

namespace detail {

inline bool hides_its_content(const package& entry, const archive_address& address) {
    const auto& url = address.url;
    if (entry.origin == source::registry && !entry.resolved.empty() && !has_web_scheme(entry.resolved))
        return true;
    const bool is_download =
        entry.origin == source::registry || (entry.origin == source::tarball && url.scheme != "file");
    const bool is_ambiguous = has_web_scheme(entry.resolved) && url.authority.empty();
    return is_download && (is_ambiguous || address.is_devious);
}

inline void add_address_mismatches(const graph& tree, package_id id, mismatches& found) {
    const auto& entry = tree[id];
    if (const auto served = entry.origin == source::registry ? other_release_served(tree, id) : std::nullopt)
        found.add(tree, id, severity::critical,
                  concat("its address serves ", served->label(), ": ", entry.resolved));
    else if (hides_its_content(entry, tree.address_of(id)))
        found.add(tree, id, severity::critical,
                  concat("its address hides which package it serves: ", entry.resolved));
    const auto& url = tree.address_of(id).url;
    if (is_one_of(url.scheme, {"http", "git+http", "git"}) && !url.is_loopback())
        found.add(tree, id, severity::medium, concat("it is fetched in cleartext from ", url.authority));
}

/// An approval covers a release with the project's own patches, and with no other.
inline void add_foreign_patches(const graph& tree, mismatches& found) {
    for (package_id id = 1; id < tree.size(); ++id)
        for (const auto& link : tree[id].dependencies)
            if (link.spec.starts_with("patch:") && tree.member_of(id) == nullptr &&
                found.entries.insert(link.target).second)
                found.add(tree, link.target, severity::medium,
                          concat(tree.subject(id), " patches it, so no approval of it counts"));
}

inline void add_missing_hashes(const graph& tree, mismatches& found) {
    std::vector<package_id> unhashed;
    for (package_id id = 1; id < tree.size(); ++id)
        if (const auto& entry = tree[id]; tree.is_locked(id) && entry.origin == source::registry &&
                                          !entry.claims_bundled && entry.needs_integrity &&
                                          entry.integrity.empty())
            unhashed.push_back(id);
    if (std::ranges::any_of(tree.lock.packages,
                            [](const package& entry) { return !entry.integrity.empty(); })) {
        for (const auto id : unhashed)
            found.add(tree, id, severity::low, "it has no integrity hash, though other entries have");
    } else if (!unhashed.empty()) {
        const auto file = tree.lockfile_name.value_or("");
        found.risks.push_back(
            {.kind = risk_kind::lockfile_mismatch,
             .severity = severity::low,
             .subject = file,
             .reason =
                 "no entry has an integrity hash, so nothing holds a package to the content that was locked",
             .next_action = "find who removed them; to renew them, delete the lockfile and node_modules and "
                            "install again",
             .where = {file, 1}});
    }
}

} // namespace detail

inline void add_lockfile_mismatches(const graph& tree, mismatches& found) {
    for (package_id id = 1; id < tree.size(); ++id) {
        detail::add_address_mismatches(tree, id, found);
        if (tree[id].has_script_texts)
            found.add(tree, id, severity::critical,
                      "its entry has scripts, which would run in the place of its own");
    }
    detail::add_name_mismatches(tree, found);
    detail::add_foreign_patches(tree, found);
    detail::add_missing_hashes(tree, found);
}

} // namespace cruft::trust
