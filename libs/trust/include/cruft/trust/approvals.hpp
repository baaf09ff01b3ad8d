#pragma once

#include <cruft/trust/tree.hpp>
#include <cruft/trust/trust_file.hpp>

// Whose install scripts may run.
namespace cruft::trust {

/// `denied` scripts are skipped and the install goes on; `unapproved` ones stop it.
enum class stance { unapproved, approved, denied };

constexpr auto names_of(stance) {
    return name_list("unapproved", "approved", "denied");
}

struct permission {
    stance general = stance::unapproved;
    std::optional<npm::script_map> pinned{}; ///< If set, these commands are approved and no others.

    stance on(const std::string& event, std::string_view command) const {
        if (!pinned || general == stance::denied)
            return general;
        const auto found = pinned->find(event);
        return found != pinned->end() && found->second == command ? stance::approved : stance::unapproved;
    }

    stance on_all(const npm::script_map& commands) const {
        for (const auto& [event, command] : commands)
            if (on(event, command) != stance::approved)
                return on(event, command);
        return commands.empty() ? general : stance::approved;
    }
};

/// An entry of `allowScripts`, or of the like list of another package manager.
struct approval {
    std::string key;
    bool allows;
};

struct approvals {
    std::vector<approval> entries{};
    trust_file project_file{};
    grant_table user_grants{};
    overruling_table user_overruled{}; ///< For global installs and npx.
};

/// A package that came inside another's archive has only that one's word for its name, and so shares its
/// approval.
inline package_id answerable_for(const tree& packages, package_id id) {
    return packages[id].bundled_in.value_or(id);
}

/// The key of a folder in .cruft/trust.json.
inline std::string folder_key(const tree& packages, package_id id) {
    return id == 0 ? "." : packages.source_folder(id);
}

/// The word for `cruft-trust approve`, which for a dependency is also its key in `allowScripts`.
inline std::string approval_word(const tree& packages, package_id id) {
    id = answerable_for(packages, id);
    const auto& entry = packages[id];
    if (entry.from == source::registry)
        return entry.label();
    if (entry.from != source::local)
        return std::string(
            before(without_credentials(entry.resolved), entry.from == source::tarball ? "?" : "\n"));
    return id == 0 ? "." : (packages.member_of(id) != nullptr ? "./" : "file:") + packages.source_folder(id);
}

/// As npm has it: a bare name, or exact versions joined by `||`, and never a range, which would approve the
/// unseen.
inline bool key_matches(std::string_view key, const tree& packages, package_id id) {
    const auto& entry = packages[id];
    const auto wanted = npm::wanted_package::parse(key);
    if (npm::source_of(wanted.spec) != entry.from)
        return false;
    if (entry.from == source::registry) {
        const auto versions = replace_all(wanted.spec, "||", "|");
        const auto listed = split(versions, '|');
        const auto is_exact = [](std::string_view text) { return npm::version::parse(text).has_value(); };
        const auto is_this = [&](std::string_view text) { return npm::same_version(text, entry.version); };
        return wanted.name == entry.name &&
               (is_one_of(wanted.spec, {"", "*"}) ||
                (std::ranges::all_of(listed, is_exact) && std::ranges::any_of(listed, is_this)));
    }
    if (entry.from == source::git) {
        const auto approved = npm::git_reference::parse(wanted.spec),
                   locked = npm::git_reference::parse(entry.resolved);
        // Anything but a commit's hash could be a branch, and move.
        const bool is_commit = locked.revision.size() >= 40 &&
                               locked.revision.find_first_not_of("0123456789abcdef") == std::string::npos;
        return approved.repository == locked.repository &&
               (approved.revision.empty() || (is_commit && locked.revision.starts_with(approved.revision)));
    }
    const auto path = npm::local_path_of(wanted.spec);
    const auto& root = packages.owner.root;
    return path ? normal_path(*path, root) == normal_path(packages.source_folder(id), root)
                : before(without_credentials(wanted.spec), "?") == approval_word(packages, id);
}

/// `false` wins. Alone, it says that the package does without its scripts. Against a `true` it singles out a
/// version of a package that needs them, and that stops the install.
inline permission permission_for(const approvals& given, const tree& packages, package_id id) {
    id = answerable_for(packages, id);
    const auto& entry = packages[id];
    bool allowed = false, refused = false;
    for (const auto& [key, allows] : given.entries)
        if ((entry.from != source::registry || key.starts_with(entry.name)) && id != 0 &&
            key_matches(key, packages, id))
            (allows ? allowed : refused) = true;
    permission result{allowed == refused ? stance::unapproved : allowed ? stance::approved : stance::denied};
    const auto& pins = given.project_file.scripts;
    if (const auto found =
            entry.from == source::local && !refused ? pins.find(folder_key(packages, id)) : pins.end();
        found != pins.end())
        result.pinned = found->second;
    return result;
}

/// An approval of this very release, commit or folder, and not of its name.
inline bool has_pinned_approval(const approvals& given, const tree& packages, package_id id) {
    id = answerable_for(packages, id);
    return std::ranges::any_of(given.entries, [&](const approval& each) {
        const auto spec = npm::wanted_package::parse(each.key).spec;
        return each.allows && key_matches(each.key, packages, id) && !is_one_of(spec, {"", "*"}) &&
               (packages[id].from != source::git || contains(spec, "#"));
    });
}

inline std::optional<overruling> overruling_of(const approvals& given, const tree& packages, package_id id) {
    for (const auto* table : {&given.project_file.overruled, &given.user_overruled})
        if (const auto found = table->empty() ? table->end() : table->find(approval_word(packages, id));
            found != table->end())
            return found->second;
    return std::nullopt;
}

/// With their paths made absolute.
inline std::vector<grant_entry> grants_of(const approvals& given, const tree& packages, package_id id) {
    std::vector<grant_entry> entries;
    for (const auto* table : {&given.project_file.grants, &given.user_grants})
        if (const auto found = table->empty() ? table->end() : table->find(approval_word(packages, id));
            found != table->end())
            entries.push_back(found->second);
    for (auto& entry : entries)
        for (auto& each : entry.grants)
            if (each.is_path())
                each.value = concat(path_of(each, packages.owner.root), each.value.ends_with('/') ? "/" : "");
    return entries;
}

inline bool is_refused(const approvals& given, const tree& packages, package_id id) {
    return std::ranges::any_of(given.entries, [&](const approval& each) {
        return !each.allows && key_matches(each.key, packages, answerable_for(packages, id));
    });
}

namespace detail {

inline void read_approval_map(const node& field, std::vector<approval>& entries) {
    for (const node entry : field.members()) {
        if (!entry.is(node_kind::boolean))
            entry.reject("\"", entry.key(), "\" in \"", field.key(), "\" must be true or false");
        entries.push_back({std::string(entry.key()), entry.is_true()});
    }
}

inline void read_approval_list(const node& field, bool allows, std::vector<approval>& entries) {
    for (auto& key : field.string_list())
        entries.push_back({std::move(key), allows});
}

inline void read_pnpm_approvals(const node& settings, std::vector<approval>& entries) {
    read_approval_list(settings["onlyBuiltDependencies"], true, entries);
    read_approval_list(settings["ignoredBuiltDependencies"], false, entries);
    read_approval_list(settings["neverBuiltDependencies"], false, entries);
    // pnpm writes a reminder in the place of a decision that is still to be made.
    for (const node entry : settings["allowBuilds"].members())
        if (entry.is(node_kind::boolean))
            entries.push_back({std::string(entry.key()), entry.is_true()});
}

} // namespace detail

/// pnpm's and bun's lists count only where their lockfile is the one judged.
inline approvals load_approvals(const fs::path& root, npm::lockfile_format format) {
    approvals given{{}, load_trust_file(root), load_user_grants(root.native())};
    const auto file = read_json_if_present(root / "package.json");
    if (!file)
        return given;
    detail::read_approval_map(file->object()["allowScripts"], given.entries);
    if (format == npm::lockfile_format::bun)
        detail::read_approval_list(file->object()["trustedDependencies"], true, given.entries);
    if (format == npm::lockfile_format::pnpm) {
        detail::read_pnpm_approvals(file->object()["pnpm"], given.entries);
        if (auto text = read_if_present(root / "pnpm-workspace.yaml"))
            detail::read_pnpm_approvals(
                first_document(parse_yaml(std::move(*text), (root / "pnpm-workspace.yaml").native())),
                given.entries);
    }
    return given;
}

} // namespace cruft::trust
