#pragma once

#include <cruft/managers/registry_access.hpp>
#include <cruft/packages/integrity.hpp>
#include <cruft/packages/manager.hpp>
#include <cruft/packages/placement.hpp>
#include <cruft/trust/checks/advisories.hpp>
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
    strings installed_as{};      ///< The names of its folders, where the lockfile does not give those.
    const manifest* own_manifest = nullptr; ///< For the root and the workspaces.
    bool is_kept = false; ///< It runs without an approval, as a global package that was there before.
    std::string address{};
    bool is_archive = false;

    bool has_own_script(const script_call& call) const {
        return own_manifest != nullptr && own_manifest->scripts.contains(call.event) &&
               own_manifest->scripts.at(call.event) == call.command;
    }
};

struct script_rules {
    std::vector<script_rule> entries;
    bool runs_tests = false;
    bool needs_approvals = true;
    bool confines = false;
    bool is_locked = false;
    fs::path root{};
    const manager* used_manager = nullptr;
    script_environment scripts{};

    bool takes_linked_folders = false; ///< The command builds a folder of the user's that is in no lockfile.
    advisory_sources advisories{};     ///< For the packages that are in no lockfile.
    bool needs_complete_checks = true;

    std::optional<own_script_limit> own_scripts{};
    managers::registry_access for_clones{};
    bool only_skips = false; ///< Nothing is enforced, and every other script runs as it would without cruft.
    std::optional<fs::path> deployment{};      ///< Where the command puts a copy of a workspace.
    std::vector<fs::path> files_with_logins{}; ///< Those that repeat an address with a login in it.
    std::optional<layout> tree_layout{};       ///< Where the lockfile gives no folders.

    /// A package with grants is always confined, or its script would get more than they say.
    bool is_confined(const script_rule* entry) const {
        return confines || (entry != nullptr && (!entry->granted.empty() || entry->is_kept));
    }
};

/// Why some packages that are in no lockfile may not be used.
struct objection {
    std::string reason;
    fs::path holder{}; ///< The package that brought known malware. Empty if they could not be looked up.

    static void fields(auto& self, auto field) {
        field("reason", self.reason);
        field("holder", in_base64(self.holder));
    }
};

struct ruling {
    approval_state state = approval_state::unapproved;
    const script_rule* entry = nullptr; ///< Null for a package that was not judged.
};

inline std::vector<script_rule> script_rules_of(const graph& tree, const script_facts& facts,
                                                bool has_folders = true) {
    const auto names = has_folders ? std::vector<strings>() : installed_names(tree);
    const auto& root = tree.project.root;
    const bool has_root = !facts.advice.has_no_project();
    std::vector<script_rule> entries;
    for (package_id id = has_root ? 0 : 1; id < tree.size() && tree.is_locked(id); ++id) {
        const auto& each = tree[id];
        // A git dependency is packed anew each time, so its hash does not identify it.
        entries.push_back(
            {normal_path(each.folder, root), tree.subject(id),
             each.origin == source::git ? "" : each.integrity,
             (has_folders ? each.origin == source::git : is_from_repository(each)) ? each.resolved : "",
             facts.permission_of(tree, id), tree.member_of(id) != nullptr, id});
        entries.back().address = each.resolved;
        entries.back().is_archive = is_archive(each);
        if (const auto* member = tree.member_of(id))
            entries.back().own_manifest = &member->content;
        if (auto& entry = entries.back(); !has_folders && !entry.is_own) {
            entry.folder.clear();
            entry.installed_as = names[id];
        }
        if (auto& entry = entries.back(); !facts.is_mismatched(tree, id)) {
            entry.granted = grants_of(facts.decisions, tree, id);
            entry.is_kept = facts.decisions.kept.contains(tree.outermost(id)) &&
                            !matches_for(facts.decisions, tree, id).is_allowed();
            entry.overruled = overruling_of(facts.decisions, tree, id);
            entry.registry_name = each.origin == source::registry && !each.claims_bundled ? each.name : "";
        }
        if (each.origin == source::local) {
            entries.push_back(entries.back());
            entries.back().installed_as.clear();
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
inline const script_rule* owner_of_clone(const script_rules& rules, const script_call& call) {
    const auto& address = call.git_address;
    const auto cloned = git_reference::parse(address);
    if (!address.empty()) {
        return find_entry(rules, [&](const script_rule& each) {
            const auto judged = git_reference::parse(each.git_address);
            return !each.git_address.empty() && judged.repository == cloned.repository &&
                   judged.revision == cloned.revision;
        });
    }
    // It cannot be told whose clone this is, so the least trusted answers for it. Among equals, what it
    // claims counts.
    const auto claimed = installed_manifest(call.clone.value_or(call.folder)).value_or(manifest()).name;
    for (const auto state : {approval_state::unapproved, approval_state::denied, approval_state::approved})
        for (const bool needs_name : {true, false})
            if (const auto* found = find_entry(rules, [&](const script_rule& each) {
                    return !each.git_address.empty() && each.allowed.default_state == state &&
                           (!needs_name || includes(each.installed_as, claimed));
                }))
                return found;
    return nullptr;
}

/// The one entry that matches, or null.
template <class Predicate>
const script_rule* only_entry(const script_rules& rules, Predicate matches) {
    const auto* first = find_entry(rules, matches);
    // A format may have several entries for one release.
    const auto is_another = [&](const script_rule& each) {
        return each.id != first->id && matches(each) &&
               (each.registry_name.empty() || first->registry_name.empty() || each.subject != first->subject);
    };
    return first != nullptr && std::ranges::none_of(rules.entries, is_another) ? first : nullptr;
}

/// The manager chooses a folder's name, and the package what its package.json says. So where several packages
/// go by one name, the way that leads to the folder tells them apart.
inline const script_rule* identify_by_place(const script_rules& rules, const script_call& call) {
    if (const auto& named = call.named) {
        // A folder's package has no version in the lockfile, and can claim any.
        const auto could_claim_it = [&](const script_rule& each) {
            return !each.is_own && each.subject == named->name;
        };
        return std::ranges::any_of(rules.entries, could_claim_it)
                   ? nullptr
                   : only_entry(rules, [&](const script_rule& each) {
                         return !each.is_own && each.subject == named->label();
                     });
    }
    if (call.folder == rules.deployment)
        return find_entry(rules, [&](const script_rule& each) { return each.has_own_script(call); });
    if (!contains(call.folder.native(), "/node_modules/"))
        return nullptr;
    const auto has_name = [name = folder_name(call.folder)](const script_rule& each) {
        return includes(each.installed_as, name);
    };
    const auto count = std::ranges::count_if(rules.entries, has_name);
    // A manager may make a copy of a workspace, as for a deployment.
    if (count == 0)
        return find_entry(rules, [&](const script_rule& each) {
            return each.has_own_script(call) && each.own_manifest->name == folder_name(call.folder);
        });
    if (count == 1)
        return find_entry(rules, has_name);
    // A global root may hold a project for each package.
    const fs::path top = is_within(call.folder, rules.root) && is_folder(rules.root / "node_modules")
                             ? rules.root
                             : std::string(before(call.folder.native(), "/node_modules/"));
    const auto ids = find_places(rules.tree_layout.value(), top)[call.folder];
    return only_entry(rules, [&](const script_rule& each) { return includes(ids, each.id); });
}

inline const script_rule* identify(const script_rules& rules, const script_call& call) {
    if (!call.git_address.empty() || (call.clone && rules.tree_layout))
        return owner_of_clone(rules, call);
    const auto agrees = [&](const script_rule& each) { return agrees_with(each.integrity, call.integrity); };
    const auto* placed = find_entry(
        rules, [&](const script_rule& each) { return each.folder.native() == call.folder.native(); });
    // A shrinkwrap may have put another archive in its place.
    const bool is_from_elsewhere = placed != nullptr && !call.address.empty() &&
                                   has_web_scheme(placed->address) && call.address != placed->address &&
                                   agrees(*placed) != true;
    if (placed != nullptr && !is_from_elsewhere &&
        (placed->integrity.empty() || call.integrity.empty() || agrees(*placed) != false))
        return placed;
    if (rules.tree_layout)
        return identify_by_place(rules, call);
    // Global and linked installs lay packages out in their own way. The manager has checked the content
    // against this hash.
    if (!call.integrity.empty())
        return find_entry(rules, [&](const script_rule& each) { return agrees(each) == true; });
    if (call.clone)
        return owner_of_clone(rules, call);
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
