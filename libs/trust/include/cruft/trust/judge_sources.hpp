#pragma once

#include <cruft/trust/tree.hpp>

// The risks that lie in how a package is asked for and where it comes from.
namespace cruft::trust {

/// The release that an entry's address serves, if that is another than the entry names.
inline std::optional<npm::release> release_behind(const package& entry) {
    auto served = entry.from == source::registry || entry.from == source::tarball
                      ? npm::release_at(entry.resolved)
                      : std::nullopt;
    if (served && entry.from == source::registry && served->name == entry.name &&
        npm::same_version(served->version, entry.version))
        return std::nullopt;
    return served;
}

inline risk mismatch_at(const tree& packages, package_id id, severity grade, std::string reason) {
    return packages.risk_at(
        id, {risk_kind::lockfile_mismatch, grade}, std::move(reason),
        "find who changed this entry; to renew it, delete it from the lockfile and install again");
}

namespace detail {

inline bool should_have_integrity(const tree& packages, package_id id) {
    const auto& entry = packages[id];
    // yarn keeps no checksum for a package that is not for every platform.
    const bool is_conditional = packages.lock.format == npm::lockfile_format::yarn_berry && entry.optional;
    return packages.is_locked(id) && entry.from == source::registry && !entry.is_in_archive &&
           !is_conditional;
}

inline void judge_address(const tree& packages, package_id id, report& result,
                          std::set<package_id>& impostors) {
    const auto& entry = packages[id];
    if (const auto served = entry.from == source::registry ? release_behind(entry) : std::nullopt) {
        impostors.insert(id);
        result.risks.push_back(
            mismatch_at(packages, id, severity::critical,
                        concat("its address serves ", served->label(), ": ", entry.resolved)));
    }
    const auto url = split_url(entry.resolved);
    if ((entry.from == source::registry && !entry.resolved.empty() && url.scheme.empty()) ||
        (entry.from == source::tarball && url.scheme != "file" &&
         npm::is_devious_path(percent_decoded(url.path)))) {
        impostors.insert(id);
        result.risks.push_back(
            mismatch_at(packages, id, severity::critical,
                        concat("its address hides which package it serves: ", entry.resolved)));
    }
    if (is_one_of(lowercase(url.scheme), {"http", "git+http", "git"}) && !url.is_loopback())
        result.risks.push_back(mismatch_at(packages, id, severity::medium,
                                           concat("it is fetched in cleartext from ", url.authority)));
    if (entry.from == source::git)
        result.risks.push_back(packages.risk_at(id, {risk_kind::git_dependency, severity::medium},
                                                concat("from ", entry.resolved, ", which no advisory covers"),
                                                "prefer a registry's release, or review this commit"));
    if (entry.from == source::tarball)
        result.risks.push_back(packages.risk_at(id, {risk_kind::tarball_dependency, severity::medium},
                                                concat("from ", entry.resolved),
                                                "prefer a registry's release, or review this archive"));
}

} // namespace detail

/// Gives the entries that are not the packages which they claim to be.
inline std::set<package_id> judge_sources(const tree& packages, report& result) {
    std::set<package_id> impostors;
    const bool any_integrity = std::ranges::any_of(
        packages.lock.packages, [](const package& entry) { return !entry.integrity.empty(); });
    for (package_id id = 1; id < packages.size(); ++id) {
        detail::judge_address(packages, id, result, impostors);
        if (any_integrity && packages[id].integrity.empty() && detail::should_have_integrity(packages, id))
            result.risks.push_back(mismatch_at(packages, id, severity::low,
                                               "it has no integrity hash, though other entries have"));
    }
    return impostors;
}

inline risk novelty_of(const npm::wanted_package& wanted, strings via, location where) {
    return {{risk_kind::novelty_package_risk, severity::low},
            wanted.label(),
            "this spec takes whatever was published last",
            "give a version or a range",
            std::move(via),
            std::move(where)};
}

inline void judge_specs(const tree& packages, report& result) {
    std::set<std::string_view> workspaces;
    for (const auto& member : packages.owner.members)
        workspaces.insert(member.content.name);
    for (package_id id = 0; id < packages.size(); ++id) {
        const auto* member = packages.member_of(id);
        for (const auto& [wanted, level, line] :
             member != nullptr ? member->content.dependencies : std::vector<npm::declared_dependency>()) {
            if (level == npm::need::peer || workspaces.contains(wanted.name) ||
                !is_one_of(trim(wanted.real().spec), {"*", "", "latest"}))
                continue;
            auto via = packages.via(id);
            via.push_back(packages.subject(id));
            result.risks.push_back(novelty_of(wanted, via, {tree::manifest_path(*member), line}));
        }
    }
}

} // namespace cruft::trust
