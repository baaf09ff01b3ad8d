#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/core/json_edit.hpp>
#include <cruft/core/suggest.hpp>
#include <cruft/npm/client.hpp>
#include <cruft/npm/registry.hpp>
#include <cruft/trust/judge.hpp>

// Recording a project's decisions: approvals and ignored advisories.
namespace cruft::trust {

struct new_approval {
    std::string subject;
    std::optional<std::string> key;          ///< For `allowScripts`.
    std::optional<std::string> folder;       ///< For .cruft/trust.json, where `commands` are pinned.
    std::optional<npm::script_map> commands; ///< Nothing if they could not be seen.
    std::optional<npm::release> release{};
    std::string word{};
    strings bins{}; ///< An approval also lets these keep their names.
};

inline json::value to_json(const new_approval& entry) {
    return {{"subject", entry.subject},
            {"key", cruft::to_json(entry.key)},
            {"folder", cruft::to_json(entry.folder)},
            {"scripts", cruft::to_json(entry.commands)}};
}

namespace detail {

inline bool is_named_by(const std::string& word, const tree& packages, package_id id) {
    const auto path = npm::local_path_of(word);
    if (path && packages[id].from == source::local)
        return normal_path(*path, packages.owner.root) ==
               normal_path(packages.source_folder(id), packages.owner.root);
    return word == packages[id].name || word == packages[id].label() ||
           (id != 0 && key_matches(word, packages, id));
}

/// The package of a blocked install is in no lockfile yet, so its word has to say all.
inline package unlocked_package(const std::string& word, const tree& packages) {
    const auto wanted = npm::wanted_package::parse(word);
    package entry{.name = wanted.name.empty() ? word : wanted.name, .from = npm::source_of(wanted.spec)};
    if (entry.from == source::registry && !npm::version::parse(wanted.spec)) {
        strings names;
        for (const auto& each : packages.lock.packages)
            names.push_back(each.name);
        throw error(failure::usage, "the lockfile has no \"", word, '"', suggestion(wanted.name, names),
                    "; to approve it ahead of an install, give an exact version");
    }
    if (entry.from == source::git && npm::git_reference::parse(wanted.spec).revision.size() < 40)
        throw error(failure::usage, "an approval is pinned, so ", word,
                    " needs a full commit hash after \"#\"");
    if (entry.from == source::local) {
        const auto folder =
            normal_path(npm::local_path_of(wanted.spec).value_or(wanted.spec), packages.owner.root);
        if (!is_file(folder / "package.json"))
            throw error(failure::usage, folder, " has no package.json");
        entry.place = folder.lexically_relative(packages.owner.root).native();
    } else {
        (entry.from == source::registry ? entry.version : entry.resolved) = wanted.spec;
    }
    return entry;
}

inline new_approval approval_of(const tree& packages, package_id id, const script_survey& survey) {
    const auto answerable = answerable_for(packages, id);
    const auto& entry = packages[answerable];
    new_approval result{packages.subject(answerable), approval_word(packages, id), std::nullopt,
                        survey[id] ? std::optional(survey[id]->commands) : std::nullopt};
    result.word = approval_word(packages, id);
    result.bins = survey[id] ? survey[id]->bins : packages[id].bins;
    if (entry.from == source::registry)
        result.release = entry.as_release();
    if (entry.from == source::local)
        result.folder = folder_key(packages, id);
    if (packages.member_of(id) != nullptr)
        result.key.reset();
    return result;
}

inline void edit_settings(const fs::path& path, const std::function<void(json_editor&)>& edit) {
    const auto text =
        read_if_present(path).value_or(concat("{\n  \"schema_version\": ", schema_version, "\n}\n"));
    parse_json(text, path.native()).object();
    json_editor editor(text);
    edit(editor);
    if (editor.text() == text)
        return;
    make_folders(path.parent_path());
    write_file(path, editor.text());
}

inline descriptor lock_user_settings() {
    make_folders(settings_folder());
    return lock_exclusively(settings_folder());
}

/// A cloned project's link must not turn an edit of its own file into an edit of another.
inline void edit_project_file(const fs::path& root, const char* name,
                              const std::function<void(json_editor&)>& edit) {
    if (!is_within(fs::weakly_canonical(link_target(root / name)), root))
        throw error(failure::cannot_write, root / name, " leads out of the project");
    edit_settings(root / name, edit);
}

} // namespace detail

/// What the words name. Of the versions that a bare name stands for, only those that may have scripts are
/// taken.
inline std::vector<new_approval> select_approvals(const tree& locked, const strings& words,
                                                  const npm::config& settings) {
    auto packages = locked;
    std::vector<std::vector<package_id>> named(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
        for (package_id id = 0; id < packages.size(); ++id)
            if ((packages.is_locked(id) || packages[id].from == source::local) &&
                detail::is_named_by(words[i], packages, id))
                named[i].push_back(id);
        if (named[i].empty())
            named[i].push_back(packages.lock.add(detail::unlocked_package(words[i], packages)));
    }
    const auto survey = survey_scripts(packages, settings.get("extension-file"));
    const auto given = load_approvals(packages.owner.root, packages.lock.format);
    const auto has_scripts = [&](package_id id) {
        return packages[id].scripts == npm::script_flag::present ||
               (survey[id] && !survey[id]->commands.empty());
    };
    std::vector<new_approval> chosen;
    for (const auto& ids : named) {
        for (const auto id : ids) {
            if (!has_scripts(id) && std::ranges::any_of(ids, has_scripts))
                continue;
            if (packages[id].from == source::registry && release_behind(packages[id]))
                throw error(failure::blocked, packages.subject(id),
                            " cannot be approved: its lockfile entry fetches another package");
            if (is_refused(given, packages, id))
                throw error(failure::blocked, packages.subject(id),
                            " is set to false in package.json, and false wins; remove that entry first");
            auto next = detail::approval_of(packages, id, survey);
            if (std::ranges::none_of(chosen, [&](const new_approval& each) {
                    return each.key == next.key && each.folder == next.folder;
                }))
                chosen.push_back(std::move(next));
        }
    }
    return chosen;
}

/// Fills in the scripts of packages that are not installed.
inline void fetch_commands(std::vector<new_approval>& chosen, const npm::config& settings,
                           const npm::client& npm) {
    std::set<npm::release> unseen;
    for (const auto& entry : chosen)
        if (entry.release && !entry.commands)
            unseen.insert(*entry.release);
    const auto own = settings.for_own_requests();
    // Without the project's address for a private scope, its names would go to the public registry.
    std::erase_if(unseen, [&](const npm::release& each) {
        return own.registry_for(each.name) != settings.registry_for(each.name);
    });
    const auto facts =
        npm::ask_registry(unseen, own, [&](const std::string& name) { return npm.registry_for(own, name); });
    for (auto& entry : chosen)
        if (const auto found = entry.release ? facts.published.find(*entry.release) : facts.published.end();
            found != facts.published.end()) {
            entry.commands =
                npm::install_scripts_of(found->second.content, npm::role::dependency, std::nullopt).commands;
            entry.bins = found->second.content.bins;
        }
}

/// Throws if any is known malware. Gives the reason why some could not be looked up, if there is one.
inline std::string refuse_malware(const std::vector<new_approval>& chosen, const advisory_sources& sources,
                                  const private_scopes& hidden, const trust_file& decisions) {
    std::set<npm::release> sorted;
    for (const auto& entry : chosen)
        if (entry.release)
            sorted.insert(*entry.release);
    if (sorted.empty())
        return "";
    const std::vector releases(sorted.begin(), sorted.end());
    const auto answer = look_up(sources, releases, hidden);
    for (std::size_t i = 0; i < releases.size(); ++i) {
        for (const auto& hit : answer.found.matches[i]) {
            const auto ignored = ignore_entry_for(hit.about, decisions);
            if (hit.about.malicious && !(ignored && ignored->holds_at(now())))
                throw error(failure::blocked, releases[i].label(), " is known malware (", hit.about.id,
                            ") and cannot be approved; nothing was changed");
        }
    }
    return answer.found.problem;
}

inline void save_approvals(const fs::path& root, const std::vector<new_approval>& chosen) {
    const auto lock = lock_exclusively(root);
    detail::edit_project_file(root, trust_file_name, [&](json_editor& file) {
        for (const auto& entry : chosen)
            if (entry.folder && entry.commands)
                file.set({"scripts", *entry.folder}, cruft::to_json(entry.commands));
    });
    detail::edit_project_file(root, "package.json", [&](json_editor& file) {
        for (const auto& entry : chosen)
            if (entry.key)
                file.set({"allowScripts", *entry.key}, true);
    });
}

/// Adds to what each has been granted. What the project may not hold goes into the user's settings, tied to
/// the scripts' text. `root` is empty for packages outside any project. Gives the grants that went there.
inline std::vector<grant> save_grants(const fs::path& root, const std::vector<new_approval>& chosen,
                                      const std::vector<grant>& grants) {
    if (grants.empty())
        return {};
    const auto project_lock = root.empty() ? descriptor() : lock_exclusively(root);
    const bool are_all_shared = !root.empty() && std::ranges::all_of(grants, [&](const grant& each) {
        return project_may_grant(each, root);
    });
    const auto user_lock = are_all_shared ? descriptor() : detail::lock_user_settings();
    const auto project = root.empty() ? outside_projects : root.native();
    auto shared = root.empty() ? grant_table() : load_trust_file(root).grants,
         own = load_user_grants(project);
    std::vector<grant> kept_by_user;
    for (const auto& entry : chosen) {
        for (const auto& each : grants) {
            const bool is_shared = !root.empty() && project_may_grant(each, root);
            auto& held = (is_shared ? shared : own)[entry.word];
            if (!is_shared && held.scripts != entry.commands && entry.folder)
                held = {}; // They were for other scripts.
            if (!is_shared && entry.commands && !entry.commands->empty())
                held.scripts = entry.commands;
            add_once(held.grants, each);
            if (is_shared) {
                detail::edit_project_file(root, trust_file_name, [&](json_editor& file) {
                    file.set({"grants", entry.word}, to_json(held));
                });
            } else {
                detail::edit_settings(user_settings_path(), [&](json_editor& file) {
                    file.set({"grants", project, entry.word}, to_json(held));
                });
                add_once(kept_by_user, each);
            }
        }
    }
    return kept_by_user;
}

/// `root` is empty for packages outside any project.
inline void save_overrulings(const fs::path& root, const std::vector<new_approval>& chosen,
                             const std::string& reason) {
    const auto edit = [&](json_editor& file) {
        for (const auto& entry : chosen)
            file.set({"overruled", entry.word},
                     to_json(overruling{reason, entry.folder ? entry.commands : std::nullopt}));
    };
    const auto lock = root.empty() ? detail::lock_user_settings() : lock_exclusively(root);
    root.empty() ? detail::edit_settings(user_settings_path(), edit)
                 : detail::edit_project_file(root, trust_file_name, edit);
}

inline void save_ignored(const fs::path& root, const std::string& id, const ignored_advisory& entry) {
    const auto lock = lock_exclusively(root);
    load_trust_file(root);
    detail::edit_project_file(root, trust_file_name, [&](json_editor& file) {
        file.set({"ignored_advisories", id},
                 {{"reason", valid_utf8(entry.reason)}, {"expires", format_date(entry.expires)}});
    });
}

} // namespace cruft::trust
