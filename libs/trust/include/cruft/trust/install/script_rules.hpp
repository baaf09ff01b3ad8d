#pragma once

#include <cruft/packages/integrity.hpp>
#include <cruft/trust/checks/scripts.hpp>
#include <cruft/trust/facts/advisory_sources.hpp>

// Deciding on a script at the moment when the manager is about to run it.
namespace cruft::trust {

/// A judged package, as the script shell needs to know it.
struct script_rule {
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

    static void fields(auto& self, auto field) {
        field("folder", in_base64(self.folder));
        field("subject", self.subject);
        field("integrity", self.integrity);
        field("git_address", self.git_address);
        field("allowed", self.allowed);
        field("is_own", self.is_own);
        field("id", self.id);
        field("granted", self.granted);
        field("overruled", self.overruled);
        field("registry_name", self.registry_name);
    }
};

struct script_rules {
    std::vector<script_rule> entries;
    bool runs_tests = false;
    bool needs_approvals = true;
    bool confines = false;
    fs::path root{};
    std::string manager{};
    script_environment scripts{};

    bool takes_linked_folders = false; ///< The command builds a folder of the user's that is in no lockfile.
    // How to look up what a git dependency installs in order to be built.
    bool asks_server = false;
    std::int64_t max_index_age_seconds = 0;
    bool needs_complete_checks = true;

    /// A package with grants is always confined, or its script would get more than they say.
    bool is_confined(const script_rule* entry) const {
        return confines || (entry != nullptr && !entry->granted.empty());
    }

    static void fields(auto& self, auto field) {
        field("entries", self.entries);
        field("runs_tests", self.runs_tests);
        field("needs_approvals", self.needs_approvals);
        field("confines", self.confines);
        field("root", in_base64(self.root));
        field("manager", self.manager);
        field("scripts", self.scripts);
        field("takes_linked_folders", self.takes_linked_folders);
        field("asks_server", self.asks_server);
        field("max_index_age_seconds", self.max_index_age_seconds);
        field("needs_complete_checks", self.needs_complete_checks);
    }
};

struct ruling {
    approval_state state = approval_state::unapproved;
    const script_rule* entry = nullptr; ///< Null for a package that was not judged.
};

inline std::vector<script_rule> script_rules_of(const graph& tree, const script_facts& facts) {
    const auto& root = tree.project.root;
    const bool has_root = !facts.advice.has_no_project();
    std::vector<script_rule> entries;
    for (package_id id = has_root ? 0 : 1; id < tree.size() && tree.is_locked(id); ++id) {
        const auto& each = tree[id];
        // A git dependency is packed anew each time, so its hash does not identify it.
        entries.push_back({normal_path(each.folder, root), tree.subject(id),
                           each.origin == source::git ? "" : each.integrity,
                           each.origin == source::git ? each.resolved : "", facts.permission_of(tree, id),
                           tree.member_of(id) != nullptr, id});
        if (auto& entry = entries.back(); !facts.is_mismatched(tree, id)) {
            entry.granted = grants_of(facts.decisions, tree, id);
            entry.overruled = overruling_of(facts.decisions, tree, id);
            entry.registry_name = each.origin == source::registry && !each.claims_bundled ? each.name : "";
        }
        if (each.origin == source::local) {
            entries.push_back(entries.back());
            entries.back().folder = fs::weakly_canonical(normal_path(each.source_folder(), root));
        }
    }
    return entries;
}

/// The tests of a command that installs and then tests are the user's own command, and no install script.
inline bool is_asked_for(const script_rules& rules, const script_rule* entry, const script_call& call) {
    return rules.runs_tests && entry != nullptr && entry->is_own &&
           is_one_of(call.event, {"pretest", "test", "posttest"});
}

namespace detail {

template <class Predicate>
const script_rule* find_entry(const script_rules& rules, Predicate matches) {
    const auto found = std::ranges::find_if(rules.entries, matches);
    return found == rules.entries.end() ? nullptr : &*found;
}

/// A manager builds a git dependency in a clone, after installing the clone's own dependencies there.
/// All of that is the dependency's doing, and needs its approval.
inline const script_rule* owner_of_clone(const script_rules& rules, const std::string& address) {
    const auto cloned = git_reference::parse(address);
    if (!address.empty()) {
        return find_entry(rules, [&](const script_rule& each) {
            const auto judged = git_reference::parse(each.git_address);
            return !each.git_address.empty() && judged.repository == cloned.repository &&
                   judged.revision == cloned.revision;
        });
    }
    // It cannot be told whose clone this is, so the least trusted answers for it.
    for (const auto state : {approval_state::unapproved, approval_state::denied, approval_state::approved})
        if (const auto* found = find_entry(rules, [&](const script_rule& each) {
                return !each.git_address.empty() && each.allowed.default_state == state;
            }))
            return found;
    return nullptr;
}

inline const script_rule* identify(const script_rules& rules, const script_call& call) {
    if (!call.git_address.empty())
        return owner_of_clone(rules, call.git_address);
    const auto agrees = [&](const script_rule& each) { return agrees_with(each.integrity, call.integrity); };
    const auto* placed =
        find_entry(rules, [&](const script_rule& each) { return each.folder == call.folder; });
    if (placed != nullptr &&
        (placed->integrity.empty() || call.integrity.empty() || agrees(*placed) != false))
        return placed;
    // Global and linked installs lay packages out in their own way. The manager has checked the content
    // against this hash.
    if (!call.integrity.empty())
        return find_entry(rules, [&](const script_rule& each) { return agrees(each) == true; });
    if (call.clone)
        return owner_of_clone(rules, "");
    // Without a hash of its own, it came in the archive of the package around it.
    for (auto above = call.folder.parent_path(); above.has_relative_path(); above = above.parent_path())
        if (const auto* found =
                find_entry(rules, [&](const script_rule& each) { return each.folder == above; }))
            return found->integrity.empty() && found->git_address.empty() ? nullptr : found;
    return nullptr;
}

} // namespace detail

inline ruling rule_on(const script_rules& rules, const script_call& call) {
    const auto* entry = detail::identify(rules, call);
    if (entry == nullptr)
        return {rules.takes_linked_folders && !contains(call.folder.native(), "/node_modules/")
                    ? approval_state::approved
                    : approval_state::unapproved};
    const auto state = entry->allowed.state_for(call.event, call.command);
    const bool needs_none =
        is_asked_for(rules, entry, call) || (state == approval_state::unapproved && !rules.needs_approvals);
    return {needs_none ? approval_state::approved : state, entry};
}

} // namespace cruft::trust
