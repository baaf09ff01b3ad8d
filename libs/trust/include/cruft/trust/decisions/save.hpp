#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/formats/yaml_edit.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/core/json/project_style.hpp>
#include <cruft/sandbox/protection/shared_baseline.hpp>
#include <cruft/trust/decisions/select.hpp>

// Writing decisions into the project's files and the user's settings. Each edit holds a lock from reading to
// writing, and changes no other byte.
namespace cruft::trust {

namespace detail {

inline void edit_settings(const fs::path& path, const std::function<void(json_editor&)>& edit) {
    const auto text = read_if_present(path).value_or(
        json_in_style_of_project(json::object{{"schema_version", schema_version}}, path));
    parse_json(text, path.native()).object();
    json_editor editor(text, path.filename() == "trust.json" ? json_editor::lists::short_on_one_line
                                                             : json_editor::lists::spread);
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
inline fs::path own_file(const fs::path& root, const std::string& name) {
    if (!is_within(fs::weakly_canonical(link_target(root / name)), root))
        throw error(failure::cannot_write, root / name, " leads out of the project");
    return root / name;
}

inline void edit_project_file(const fs::path& root, const std::string& name,
                              const std::function<void(json_editor&)>& edit) {
    edit_settings(own_file(root, name), edit);
}

inline void add_to_json(json_editor& file, const approval_field& field, const strings& keys) {
    const auto parsed = parse_json(file.text(), field.file);
    document_node present = parsed.object();
    for (const auto& step : field.path)
        present = present[step];
    if (field.shape == approval_field::form::list) {
        auto names = present.string_list();
        std::set<std::string> known(names.begin(), names.end());
        const auto count = names.size();
        std::ranges::copy_if(keys, std::back_inserter(names),
                             [&](const std::string& key) { return known.insert(key).second; });
        if (names.size() != count)
            file.set(field.path, to_json(names));
        return;
    }
    const auto earlier = present ? copy_of(present).as_object() : json::object();
    json::object members;
    for (const auto& key : keys) {
        if (field.shape == approval_field::form::map_to_true) {
            members[key] = true;
            continue;
        }
        const auto* settings = earlier.if_contains(key);
        members[key] = settings != nullptr && settings->is_object() ? *settings : json::object();
        members[key].as_object()["built"] = true;
    }
    file.set_members(field.path, members);
}

inline void add_to_field(const fs::path& root, const approval_field& field, const strings& keys) {
    if (field.file.ends_with(".json")) {
        const auto add = [&](json_editor& file) { add_to_json(file, field, keys); };
        // Or a sandbox that is running here would undo the approval as its program's.
        if (const auto baseline = sandbox::shared_baseline::find_for(root / field.file))
            edit_settings(*baseline, add);
        return edit_project_file(root, field.file, add);
    }
    const auto path = own_file(root, field.file);
    const auto text = read_if_present(path).value_or("");
    const auto kind =
        field.shape == approval_field::form::list ? yaml_collection::list : yaml_collection::map_to_true;
    if (const auto edited = add_to_yaml(text, path.native(), field.path.front(), kind, keys); edited != text)
        write_file(path, edited);
}

} // namespace detail

inline void save_approvals(const fs::path& root, const std::vector<new_approval>& chosen) {
    const auto lock = lock_exclusively(root);
    auto pins = load_trust_file(root).pins;
    json::object scripts, new_pins;
    std::map<approval_field, strings> keys;
    for (const auto& each : chosen) {
        if (each.folder && each.commands)
            scripts[*each.folder] = to_json(each.commands);
        if (!each.entry)
            continue;
        const auto& [field, key, is_pinned, side_effect] = *each.entry;
        keys[field].push_back(key);
        if (!is_pinned) {
            add_once(pins[key], each.word);
            new_pins[key] = to_json(pins[key]);
        }
    }
    // The pins first: a name without its pin would approve every release.
    detail::edit_project_file(root, trust_file_name, [&](json_editor& file) {
        file.set_members({"scripts"}, scripts);
        file.set_members({"pins"}, new_pins);
    });
    for (const auto& [field, added] : keys)
        detail::add_to_field(root, field, added);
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
    const auto owner = root.empty() ? outside_projects : root.native();
    auto shared = root.empty() ? grant_table() : load_trust_file(root).grants, own = load_user_grants(owner);
    std::vector<grant> kept_by_user;
    for (const auto& entry : chosen) {
        for (const auto& each : grants) {
            const bool is_shared = !root.empty() && project_may_grant(each, root);
            auto& granted = (is_shared ? shared : own)[entry.word];
            if (!is_shared && granted.scripts != entry.commands && entry.folder)
                granted = {}; // They were for other scripts.
            if (!is_shared && entry.commands && !entry.commands->empty())
                granted.scripts = entry.commands;
            if (!is_shared && !root.empty())
                granted.given_in = locked::project_identity::of(root);
            add_once(granted.grants, each);
            if (is_shared) {
                detail::edit_project_file(root, trust_file_name, [&](json_editor& file) {
                    file.set({"grants", entry.word}, to_json(granted));
                });
            } else {
                detail::edit_settings(user_settings_path(), [&](json_editor& file) {
                    file.set({"grants", owner, entry.word}, to_json(granted));
                });
                add_once(kept_by_user, each);
                // The approval reaches every clone, where it must not stand for all rights.
                if (!root.empty() && shared.try_emplace(entry.word).second)
                    detail::edit_project_file(root, trust_file_name, [&](json_editor& file) {
                        file.set({"grants", entry.word}, json::object());
                    });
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
                     to_json(overruling{valid_utf8(reason), entry.folder ? entry.commands : std::nullopt}));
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
