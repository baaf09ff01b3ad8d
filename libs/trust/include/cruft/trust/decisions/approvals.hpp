#pragma once

#include <cruft/packages/script_policy.hpp>
#include <cruft/trust/decisions/trust_file.hpp>

// What the user has decided about each package's install scripts. Read `permission_for` first. A package that
// came inside another's archive has only that one's word for its name, and so shares its decisions.
namespace cruft::trust {

/// `denied` scripts are skipped and the install goes on; `unapproved` ones stop it.
enum class approval_state { unapproved, approved, denied };

constexpr auto names_of(approval_state) {
    return name_list("unapproved", "approved", "denied");
}

struct permission {
    approval_state default_state = approval_state::unapproved;
    std::optional<script_map> pinned{}; ///< If set, these commands are approved and no others.

    approval_state state_for(const std::string& event, std::string_view command) const {
        if (!pinned || default_state == approval_state::denied)
            return default_state;
        const auto found = pinned->find(event);
        return found != pinned->end() && found->second == command ? approval_state::approved
                                                                  : approval_state::unapproved;
    }

    approval_state state_for_all(const script_map& commands) const {
        for (const auto& [event, command] : commands)
            if (state_for(event, command) != approval_state::approved)
                return state_for(event, command);
        return commands.empty() ? default_state : approval_state::approved;
    }
};

struct script_decisions {
    approval_list allow_scripts{};
    std::shared_ptr<const script_policy>
        manager{}; ///< Null outside a project, where the manager is told each approval.
    trust_file project_file{};
    grant_table user_grants{};
    overruling_table user_overruled{}; ///< For global installs and fetched tools.
    /// The global packages that are installed already. No file keeps their approvals, so they need none, and
    /// a script of theirs that the manager runs again is confined.
    std::set<package_id> kept{};
};

/// The key of a folder in .cruft/trust.json.
inline std::string folder_key(const graph& tree, package_id id) {
    return id == root_id ? "." : tree[id].source_folder();
}

/// The word for `cruft-trust approve`.
inline std::string approval_word(const graph& tree, package_id id) {
    id = tree.outermost(id);
    if (id == root_id)
        return ".";
    return tree.member_of(id) != nullptr ? "./" + tree[id].source_folder() : pinned_key(tree[id]);
}

/// By `allowScripts` and the manager's own lists together.
inline approval_matches matches_for(const script_decisions& decisions, const graph& tree, package_id id) {
    id = tree.outermost(id);
    if (id == root_id)
        return {};
    auto found = decisions.allow_scripts.about(tree[id]);
    if (!decisions.manager || tree.member_of(id) != nullptr)
        return found;
    const auto own = decisions.manager->listed(tree, id);
    found = {.name_allowed = found.name_allowed || own.name_allowed,
             .name_refused = found.name_refused || own.name_refused,
             .pin_allowed = found.pin_allowed || own.pin_allowed,
             .pin_refused = found.pin_refused || own.pin_refused};
    const auto& pins = decisions.project_file.pins;
    if (!found.name_allowed || pins.empty())
        return found;
    const auto entry = decisions.manager->entry_for(tree, id);
    const auto pinned = pins.find(entry && !entry->is_pinned ? entry->key : tree[id].name);
    if (pinned != pins.end()) {
        found.name_allowed = false;
        found.pin_allowed |= includes(pinned->second, approval_word(tree, id));
    }
    return found;
}

/// `false` wins. Alone, it says that the package does without its scripts. Against a `true` it singles out a
/// version of a package that needs them, and that stops the install.
inline permission permission_for(const script_decisions& decisions, const graph& tree, package_id id) {
    id = tree.outermost(id);
    const auto found = matches_for(decisions, tree, id);
    permission result;
    if (found.is_allowed() != found.is_refused())
        result.default_state = found.is_allowed() ? approval_state::approved : approval_state::denied;
    else if (decisions.kept.contains(id))
        result.default_state = approval_state::approved;
    const auto& scripts = decisions.project_file.scripts;
    if (tree[id].origin == source::local && !found.is_refused())
        if (const auto pinned = scripts.find(folder_key(tree, id)); pinned != scripts.end())
            result.pinned = pinned->second;
    return result;
}

inline std::optional<overruling> overruling_of(const script_decisions& decisions, const graph& tree,
                                               package_id id) {
    for (const auto* table : {&decisions.project_file.overruled, &decisions.user_overruled})
        if (const auto found = table->empty() ? table->end() : table->find(approval_word(tree, id));
            found != table->end())
            return found->second;
    return std::nullopt;
}

/// With their paths made absolute.
inline std::vector<grant_entry> grants_of(const script_decisions& decisions, const graph& tree,
                                          package_id id) {
    std::vector<grant_entry> entries;
    for (const auto* table : {&decisions.project_file.grants, &decisions.user_grants})
        if (const auto found = table->empty() ? table->end() : table->find(approval_word(tree, id));
            found != table->end())
            entries.push_back(found->second);
    for (auto& entry : entries)
        for (auto& each : entry.grants)
            if (each.is_path())
                each.value = concat(path_of(each, tree.project.root), each.value.ends_with('/') ? "/" : "");
    return entries;
}

/// The decisions that are written in `root`, for the project at `judged_root`.
inline script_decisions load_decisions(const fs::path& root, const fs::path& judged_root,
                                       std::shared_ptr<const script_policy> manager) {
    script_decisions decisions{approval_list(judged_root), std::move(manager), load_trust_file(root),
                               load_user_grants(root.native())};
    const auto file = read_package_file_or_empty(root);
    const document_node field = file.object()["allowScripts"];
    for (const document_node entry : field.members())
        if (!entry.is(node_kind::boolean))
            entry.reject("\"", entry.key(), "\" in \"", field.key(), "\" must be true or false");
    decisions.allow_scripts.add_map(field);
    return decisions;
}

/// For a global install or a fetched tool, whose approvals are `keys`.
inline script_decisions load_users_decisions(const fs::path& root, const strings& keys) {
    script_decisions decisions{.allow_scripts = approval_list(root),
                               .user_grants = load_user_grants(outside_projects),
                               .user_overruled = load_user_overrulings()};
    for (const auto& key : keys)
        decisions.allow_scripts.add(key, true);
    return decisions;
}

} // namespace cruft::trust
