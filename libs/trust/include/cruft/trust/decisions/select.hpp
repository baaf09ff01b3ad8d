#pragma once

#include <cruft/core/text/suggest.hpp>
#include <cruft/trust/judge.hpp>

// From the words of `cruft-trust approve` to the packages that they mean. Read `select_approvals` first.
namespace cruft::trust {

struct new_approval {
    std::string subject;
    std::string word;
    std::optional<approval_entry>
        entry{};                         ///< For the project's settings. Nothing for its root or a workspace.
    bool is_only_recorded = false;       ///< Its manager runs every script, and has no list to write to.
    std::optional<std::string> folder{}; ///< For .cruft/trust.json, where `commands` are pinned.
    std::optional<script_map> commands{}; ///< Nothing if they could not be seen.
    std::optional<release> released{};
    strings bins{}; ///< An approval also lets these keep their names.

    static void fields(auto& self, auto field) {
        field("subject", self.subject);
        field("key", unless_empty(self.entry ? self.entry->key : ""));
        field("file", unless_empty(self.entry ? self.entry->field.file : ""));
        field("folder", self.folder);
        field("scripts", self.commands);
    }
};

namespace detail {

/// The package of a blocked install is in no lockfile yet, so its word has to say all.
inline package unlocked_package(const std::string& word, const graph& tree) {
    const auto wanted = wanted_package::parse(word);
    package entry{.name = wanted.name.empty() ? word : wanted.name, .origin = source_of(wanted.spec)};
    if (entry.origin == source::registry && !version::parse(wanted.spec)) {
        strings names;
        for (const auto& each : tree.lock.packages)
            names.push_back(each.name);
        throw error(failure::usage, "the lockfile has no \"", word, '"', suggestion(wanted.name, names),
                    "; to approve it ahead of an install, give an exact version");
    }
    if (entry.origin == source::git && git_reference::parse(wanted.spec).revision.size() < 40)
        throw error(failure::usage, "an approval is pinned, so ", word,
                    " needs a full commit hash after \"#\"");
    if (entry.origin == source::local) {
        const auto folder = normal_path(local_path_of(wanted.spec).value_or(wanted.spec), tree.project.root);
        if (!is_file(folder / "package.json"))
            throw error(failure::usage, folder, " has no package.json");
        entry.folder = folder.lexically_relative(tree.project.root).native();
    } else {
        (entry.origin == source::registry ? entry.version : entry.resolved) = wanted.spec;
    }
    return entry;
}

/// The packages that each word names. One that the graph lacks is added to it.
inline std::vector<std::vector<package_id>> find_named(graph& tree, const strings& words) {
    std::multimap<std::string, package_id> by_name;
    std::vector<package_id> unreleased;
    for (package_id id = 0; id < tree.size(); ++id) {
        if (tree[id].listing == listed_in::manifest && tree[id].origin != source::local)
            continue;
        by_name.emplace(tree[id].name, id);
        if (tree[id].origin == source::local)
            by_name.emplace(normal_path(tree[id].source_folder(), tree.project.root).native(), id);
        else if (tree[id].origin != source::registry)
            unreleased.push_back(id);
    }
    std::vector<std::vector<package_id>> named;
    for (const auto& word : words) {
        auto& ids = named.emplace_back();
        // The folder of a workspace also reads as a repository on GitHub.
        const bool is_member =
            contains(word, "/") && std::ranges::count(tree.project.members, word, &member::folder) != 0;
        const auto path = is_member ? std::optional(word) : local_path_of(word);
        approval_list key(tree.project.root);
        key.add(word, true);
        const auto is_meant = [&](package_id id) {
            return word == tree[id].name || word == tree[id].label() ||
                   word == concat(tree[id].name, '@', pinned_key(tree[id])) ||
                   key.about(tree[id]).is_allowed();
        };
        for (auto [at, end] = by_name.equal_range(path ? normal_path(*path, tree.project.root).native()
                                                       : std::string(split_name(word).first));
             at != end; ++at)
            if (path || is_meant(at->second))
                ids.push_back(at->second);
        for (const auto id : unreleased)
            if (is_meant(id))
                add_once(ids, id);
        if (ids.empty()) {
            auto entry = unlocked_package(word, tree);
            entry.listing = listed_in::manifest;
            ids.push_back(tree.add(std::move(entry), root_id));
        }
    }
    return named;
}

/// Reads the scripts of packages that are not installed from the registry, which also tells their addresses.
inline script_survey survey_named(graph& tree, installed_copies copies,
                                  const std::vector<std::vector<package_id>>& named,
                                  const script_map& project_code, registry::lookup& source) {
    for (auto id = static_cast<package_id>(copies.size()); id < tree.size(); ++id) {
        const auto folder = tree.project.root / tree[id].folder;
        const auto content = tree[id].origin == source::local ? installed_manifest(folder) : std::nullopt;
        copies.push_back(content ? std::optional(installed_copy{folder, *content}) : std::nullopt);
    }
    std::set<release> unseen;
    for (const auto& ids : named)
        for (const auto id : ids)
            if (tree[id].origin == source::registry && !copies[id])
                unseen.insert(tree[id].as_release());
    const auto published = source.manifests_of(unseen);
    for (auto& entry : tree.lock.packages)
        if (entry.listing == listed_in::manifest && entry.origin == source::registry &&
            published.contains(entry.as_release()))
            entry.resolved = source.known().published.at(entry.as_release()).archive;
    return survey_scripts(tree, copies, project_code, published);
}

inline new_approval approval_of(const graph& tree, package_id id,
                                const std::optional<install_scripts>& scripts, const script_policy& manager) {
    const auto outer = tree.outermost(id);
    new_approval result{.subject = tree.subject(outer),
                        .word = approval_word(tree, id),
                        .bins = scripts ? scripts->bins : tree[id].bins};
    if (scripts)
        result.commands = scripts->commands;
    if (tree[outer].origin == source::registry)
        result.released = tree[outer].as_release();
    if (tree[outer].origin == source::local)
        result.folder = folder_key(tree, id);
    if (tree.member_of(id) != nullptr)
        return result;
    result.entry = manager.entry_for(tree, outer);
    if (result.entry && result.entry->key != result.word && contains(tree[outer].name, ":"))
        throw error(failure::usage, "your package manager needs this package's name too; give it as NAME@",
                    result.word);
    result.is_only_recorded = !result.entry;
    if (result.is_only_recorded)
        result.entry = {allow_scripts_field(), result.word};
    return result;
}

} // namespace detail

/// Of the versions that a bare name stands for, only those that may have scripts are taken.
inline std::vector<new_approval> select_approvals(const opened_project& opened, const strings& words,
                                                  bool is_offline) {
    auto tree = opened.tree;
    const auto& root = tree.project.root;
    const auto& used_manager = *opened.manager.used_manager;
    const auto named = detail::find_named(tree, words);
    registry::lookup source({used_manager.registries(root), is_offline});
    const auto survey =
        detail::survey_named(tree, opened.copies, named, used_manager.project_code(root), source);
    const auto decisions = load_decisions(root, root, used_manager.scripts(root, tree.lock));
    const auto has_scripts = [&](package_id id) {
        const auto& found = survey[id];
        return tree[id].scripts == script_flag::present || (found && !found->commands.empty());
    };
    std::vector<new_approval> chosen;
    std::set<std::string> taken;
    for (const auto& ids : named) {
        const bool any_has_scripts = std::ranges::any_of(ids, has_scripts);
        for (const auto id : ids) {
            if (any_has_scripts && !has_scripts(id))
                continue;
            if (tree[id].origin == source::registry && other_release_served(tree, id))
                throw error(failure::blocked, tree.subject(id),
                            " cannot be approved: its lockfile entry fetches another package");
            if (matches_for(decisions, tree, id).is_refused())
                throw error(
                    failure::blocked, tree.subject(id),
                    " is set to false in the project's settings, and false wins; remove that entry first");
            if (taken.insert(approval_word(tree, id)).second)
                chosen.push_back(detail::approval_of(tree, id, survey[id], *decisions.manager));
        }
    }
    return chosen;
}

/// Throws if any is known malware. Gives the reason why some could not be looked up, if there is one.
inline std::string refuse_malware(const std::vector<new_approval>& chosen, const advisory_sources& sources,
                                  const trust_file& decided) {
    std::set<release> sorted;
    for (const auto& entry : chosen)
        if (entry.released)
            sorted.insert(*entry.released);
    if (sorted.empty())
        return "";
    const std::vector releases(sorted.begin(), sorted.end());
    const auto answer = look_up(sources, releases);
    for (std::size_t i = 0; i < releases.size(); ++i)
        for (const auto& hit : answer.found.matches[i])
            if (is_unignored_malware(hit.about, decided, now()))
                throw error(failure::blocked, releases[i].label(), " is known malware (", hit.about.id,
                            ") and cannot be approved; nothing was changed");
    return answer.found.problem;
}

} // namespace cruft::trust
