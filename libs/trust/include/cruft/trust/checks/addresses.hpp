#pragma once

#include <cruft/packages/archive_address.hpp>
#include <cruft/trust/checks/result.hpp>

// The risks `lockfile-mismatch` that a lockfile shows by itself. Read `add_lockfile_mismatches` first.
namespace cruft::trust {

/// The entries that are not the packages which they claim to be. They inherit no approval and no grant.
using mismatched_entries = std::set<package_id>;

struct mismatches {
    std::vector<risk> risks{};
    mismatched_entries entries{};

    void add(const graph& tree, package_id id, severity grade, std::string reason) {
        risks.push_back(risk_at(
            tree, id,
            {.kind = risk_kind::lockfile_mismatch,
             .severity = grade,
             .reason = std::move(reason),
             .next_action =
                 "find who changed this entry; to renew it, delete it from the lockfile and install again"}));
        if (grade >= severity::high)
            entries.insert(id);
    }
};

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

/// An entry can give any name as its real one. That is an alias only if a spec or an override asks for it.
inline void add_name_mismatches(const graph& tree, mismatches& found) {
    const override_table overrides(tree.project, tree.lock.format);
    std::map<package_id, std::string> asked_as;
    std::vector<bool> is_asked_for(tree.size());
    for (const auto& dependent : tree.lock.packages) {
        for (const auto& link : dependent.dependencies) {
            const auto& entry = tree[link.target];
            if (entry.origin != source::registry || entry.claims_bundled ||
                (link.name == entry.name && !contains(link.spec, "@"))) {
                is_asked_for[link.target] = true;
                continue;
            }
            const auto real = wanted_package{link.name, link.spec}.real();
            const bool tells_name =
                !link.spec.empty() && !contains(real.spec, ":") && !overrides.replaces(link.name);
            if (tells_name && real.name != entry.name)
                asked_as[link.target] = real.name;
            else
                is_asked_for[link.target] = true;
        }
    }
    for (const auto& [id, name] : asked_as)
        if (!is_asked_for[id])
            found.add(tree, id, severity::critical,
                      concat("it is installed in the place of ", name, ", and no alias asks for that"));
}

/// A manager lets one package's alias answer another's plain range. Only the project may choose such a
/// stand-in.
inline void add_foreign_aliases(const graph& tree, mismatches& found) {
    const override_table overrides(tree.project, tree.lock.format);
    std::set<package_id> chosen;
    std::map<package_id, std::pair<package_id, const edge*>> misled;
    for (package_id id = 0; id < tree.size(); ++id)
        for (const auto& link : tree[id].dependencies) {
            if (link.name == tree[link.target].name || tree[link.target].origin != source::registry)
                continue;
            if (tree.member_of(id) != nullptr && contains(link.spec, ":"))
                chosen.insert(link.target);
            else if (!link.spec.empty() && !contains(link.spec, ":") && !overrides.replaces(link.name) &&
                     (!misled.contains(link.target) || link.level != dependency_kind::peer))
                misled[link.target] = {id, &link};
        }
    for (const auto& [id, by] : misled)
        if (!chosen.contains(id) && !found.entries.contains(id) && !tree[id].claims_bundled) {
            // Whoever brings a package also provides its peers.
            found.add(tree, id, by.second->level == dependency_kind::peer ? severity::medium : severity::high,
                      concat("another package's alias gives it to ", tree.subject(by.first),
                             " in the place of ", by.second->name));
            found.risks.back().next_action = concat(
                "add the real ", by.second->name, " to your own dependencies, or that alias if you trust it");
        }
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
    detail::add_foreign_aliases(tree, found);
    detail::add_foreign_patches(tree, found);
    detail::add_missing_hashes(tree, found);
}

} // namespace cruft::trust
