#pragma once

#include <cruft/npm/integrity.hpp>
#include <cruft/trust/advisory_sources.hpp>
#include <cruft/trust/judge_scripts.hpp>

// Deciding on a script at the moment when npm is about to run it.
namespace cruft::trust {

/// A judged package, as the script shell needs to know it.
struct gate_entry {
    fs::path folder;
    std::string subject;
    std::string integrity;
    std::string git_address; ///< Empty unless it comes from git.

    permission allowed;
    bool is_own = false; ///< The project's root or one of its workspaces.
    package_id id = 0;
    std::vector<grant_entry> granted{};
    std::optional<overruling> overruled{};
    std::string registry_name{}; ///< Empty unless it is known to be that package of a registry.
};

struct gate {
    std::vector<gate_entry> entries;
    bool runs_tests = false;
    bool needs_approvals = true;
    bool confines = false;
    fs::path root{};
    fs::path npm_folder{};
    std::string shell{};
    std::map<std::string, std::optional<std::string>>
        variables{};                   ///< To set, or to take away, for each script.
    bool takes_linked_folders = false; ///< `npm link` builds a folder of the user's that is in no lockfile.
    bool allows_extension = false;
    advisory_sources advisories{}; ///< For what a git dependency installs in order to be built.
    bool needs_complete_checks = true;

    /// A grant says what a script may have, so it never gets more.
    bool is_confined(const gate_entry* entry) const {
        return confines || (entry != nullptr && !entry->granted.empty());
    }
};

/// What npm tells a script shell. None of it is the package's to choose but the command.
struct script_call {
    fs::path folder;
    std::string event;
    std::string command;
    std::string integrity{};
    std::string preparing{}; ///< The git dependency whose clone this npm was started for.
};

struct ruling {
    stance held = stance::unapproved;
    const gate_entry* entry = nullptr; ///< Null for a package that was not judged.
};

inline std::vector<gate_entry> gate_entries(const tree& packages, const script_evidence& facts) {
    const auto& root = packages.owner.root;
    const bool is_global = facts.install && facts.install->is_global;
    std::vector<gate_entry> entries;
    for (package_id id = is_global ? 1 : 0; id < packages.locked_count(); ++id) {
        const auto& each = packages[id];
        // A git dependency is packed anew each time, so its hash does not identify it.
        entries.push_back({normal_path(each.place, root), packages.subject(id),
                           each.from == source::git ? "" : each.integrity,
                           each.from == source::git ? each.resolved : "", permission_in(facts, packages, id),
                           packages.member_of(id) != nullptr, id});
        if (auto& entry = entries.back(); !facts.impostors.contains(answerable_for(packages, id))) {
            entry.granted = grants_of(facts.given, packages, id);
            entry.overruled = overruling_of(facts.given, packages, id);
            entry.registry_name = each.from == source::registry && !each.is_in_archive ? each.name : "";
        }
        if (each.from == source::local) {
            entries.push_back(entries.back());
            entries.back().folder = fs::weakly_canonical(normal_path(packages.source_folder(id), root));
        }
    }
    return entries;
}

/// npm's temporary clone of a git dependency, if `folder` lies in one.
inline std::optional<fs::path> clone_around(fs::path folder) {
    for (; folder.has_relative_path(); folder = folder.parent_path())
        if (folder.filename().native().starts_with("git-clone") &&
            folder.parent_path().native().ends_with("/_cacache/tmp") &&
            !contains(folder.native(), "/node_modules/"))
            return folder;
    return std::nullopt;
}

/// The tests of `npm install-test` are the user's own command, and no install script.
inline bool is_asked_for(const gate& rules, const gate_entry* entry, const script_call& call) {
    return rules.runs_tests && entry != nullptr && entry->is_own &&
           is_one_of(call.event, {"pretest", "test", "posttest"});
}

namespace detail {

template <class Predicate>
const gate_entry* find_entry(const gate& rules, Predicate matches) {
    const auto found = std::ranges::find_if(rules.entries, matches);
    return found == rules.entries.end() ? nullptr : &*found;
}

/// npm builds a git dependency in a clone in its cache, after installing the clone's own dependencies there.
/// All of that is the dependency's doing, and needs its approval.
inline const gate_entry* owner_of_clone(const gate& rules, const std::string& address) {
    const auto cloned = npm::git_reference::parse(address);
    if (!address.empty()) {
        return find_entry(rules, [&](const gate_entry& each) {
            const auto judged = npm::git_reference::parse(each.git_address);
            return !each.git_address.empty() && judged.repository == cloned.repository &&
                   judged.revision == cloned.revision;
        });
    }
    // It cannot be told whose clone this is, so the least trusted answers for it.
    for (const auto held : {stance::unapproved, stance::denied, stance::approved})
        if (const auto* found = find_entry(rules, [&](const gate_entry& each) {
                return !each.git_address.empty() && each.allowed.general == held;
            }))
            return found;
    return nullptr;
}

inline const gate_entry* identify(const gate& rules, const script_call& call) {
    if (!call.preparing.empty())
        return owner_of_clone(rules, call.preparing);
    const auto agrees = [&](const gate_entry& each) {
        return npm::vouches_for(each.integrity, call.integrity);
    };
    const auto* placed =
        find_entry(rules, [&](const gate_entry& each) { return each.folder == call.folder; });
    if (placed != nullptr &&
        (placed->integrity.empty() || call.integrity.empty() || agrees(*placed) != false))
        return placed;
    // Global and linked installs lay packages out in their own way. npm has checked the content against this
    // hash.
    if (!call.integrity.empty())
        return find_entry(rules, [&](const gate_entry& each) { return agrees(each) == true; });
    if (clone_around(call.folder))
        return owner_of_clone(rules, "");
    // Without a hash of its own, it came in the archive of the package around it.
    for (auto above = call.folder.parent_path(); above.has_relative_path(); above = above.parent_path())
        if (const auto* found =
                find_entry(rules, [&](const gate_entry& each) { return each.folder == above; }))
            return found->integrity.empty() && found->git_address.empty() ? nullptr : found;
    return nullptr;
}

} // namespace detail

inline ruling rule_on(const gate& rules, const script_call& call) {
    const auto* entry = detail::identify(rules, call);
    if (entry == nullptr)
        return {rules.takes_linked_folders && !contains(call.folder.native(), "/node_modules/")
                    ? stance::approved
                    : stance::unapproved};
    const auto held = entry->allowed.on(call.event, call.command);
    return {is_asked_for(rules, entry, call) || (held == stance::unapproved && !rules.needs_approvals)
                ? stance::approved
                : held,
            entry};
}

} // namespace cruft::trust
