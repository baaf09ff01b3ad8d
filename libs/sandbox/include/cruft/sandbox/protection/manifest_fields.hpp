#pragma once

#include <cruft/core/json/edit.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/manager_traits/well_known_programs.hpp>

#include <map>

// What a change to a package.json means for the next package manager. Text in, text out.
namespace cruft::sandbox {

struct manifest_change {
    strings approvals{}; ///< The fields that approve code or choose the manager, and changed.
    strings scripts{};   ///< The scripts that are new or differ, `bin`, `workspaces` and `files`.
    std::optional<std::string> restored{}; ///< If `approvals` has any: the new text, with those as they were.
    bool is_undone_whole = false;          ///< Then `restored` is the old text.
    bool is_malformed = false;             ///< That is because of its syntax.
};

namespace detail {

/// Every value of each field, since managers differ on which of two members of one name counts.
using field_values = std::map<strings, json::array>;

inline bool is_approval(const strings& path) {
    // The next install writes its commands into git's hooks.
    if (path == strings{"simple-git-hooks"})
        return true;
    return !manager_traits::has<&manager_traits::traits::free_manifest_fields>(join(path, ".")) &&
           std::ranges::any_of(manager_traits::every<&manager_traits::traits::protected_manifest_fields>(),
                               [&](std::string_view field) {
                                   return std::ranges::equal(
                                       split(field, '.'), path,
                                       [](std::string_view step, const std::string& key) {
                                           return step == "*" || step == key;
                                       });
                               });
}

inline bool is_script(const strings& path) {
    return path == strings{"workspaces"} || path == strings{"files"} || path == strings{"bin"} ||
           path == strings{"directories", "bin"} || path == strings{"husky", "hooks"} ||
           (path.size() == 2 && path[0] == "scripts") || path.back() == "patchedDependencies";
}

inline void collect_fields(const document_node& object, bool (*is_wanted)(const strings&), strings& path,
                           field_values& found) {
    for (const document_node member : object.members()) {
        path.emplace_back(member.key());
        if (is_wanted(path))
            found[path].push_back(copy_of(member));
        else if (member.is(node_kind::object) && path.size() < 3)
            collect_fields(member, is_wanted, path, found);
        path.pop_back();
    }
}

/// Nothing if the text is no JSON object. bun also reads one with comments.
inline std::optional<field_values> fields_in(const std::string& text, bool (*is_wanted)(const strings&),
                                             json_dialect dialect = json_dialect::with_comments) try {
    field_values found;
    strings path;
    collect_fields(parse_json(text, "package.json", dialect).object(), is_wanted, path, found);
    return found;
} catch (const std::exception&) {
    return std::nullopt;
}

inline bool can_name_paths(const strings& path) {
    return path == strings{"directories", "bin"} ||
           (path.size() == 1 && is_one_of(path[0], {"name", "version", "bin", "main", "browser", "files",
                                                    "publishConfig", "workspaces"}));
}

/// Whether some manager could take it for a place outside the project, or among its packages.
inline bool is_doubtful_workspace(std::string_view pattern) {
    const auto has = [&](const char* part) { return contains(without_prefix(pattern, "./"), part); };
    const bool has_choices = std::ranges::any_of(std::array{"[", "{", "("}, has);
    return pattern.starts_with('/') || has("\\") || has("..") ||
           (!pattern.starts_with('!') && has("node_modules")) ||
           (has_choices && std::ranges::any_of(std::array{".", "{/", ",/", "{,", ",}"}, has));
}

/// A manager packs what these fields name, even where it would leave that file out.
inline bool names_hidden_file(std::string_view entry) {
    const auto lower = replace_all(lowercase(entry), "\\", "/");
    return std::ranges::any_of(split(lower, '/'), [](std::string_view step) {
        return step == ".git" || manager_traits::has<&manager_traits::traits::token_files>(step);
    });
}

inline void add_texts(const json::value& value, bool takes_keys, strings& found) {
    if (const auto* text = value.if_string())
        found.emplace_back(*text);
    for (const auto& element : value.is_array() ? value.get_array() : json::array())
        add_texts(element, takes_keys, found);
    for (const auto& member : value.is_object() ? value.get_object() : json::object())
        add_texts(takes_keys ? json::value(member.key()) : member.value(), takes_keys, found);
}

/// `main` and its like are patterns to a manager, and outrank its list of what it leaves out.
inline strings entries_beyond_package(field_values fields) {
    strings found;
    for (const std::string field : {"bin", "main", "browser", "files"}) {
        strings texts;
        add_texts(fields[{field}], false, texts);
        for (const auto& each : texts) {
            // Without a list of files nothing is looked for above, and a folder's own manifest often points
            // there.
            const bool leads_up = includes(split(replace_all(each, "\\", "/"), '/'), "..") &&
                                  !each.starts_with('!') && !fields[{"files"}].empty();
            if (leads_up || (field != "files" && before_any(each, "*?[{(") != each))
                found.push_back(concat('"', each, "\" as ", field));
        }
    }
    return found;
}

/// What no confined code may add: a command that `npm link` would put in the place of a program, and a path
/// that would lead a manager to what the program cannot reach.
inline std::set<std::string> doubtful_entries(const std::string& text) {
    auto fields = fields_in(text, can_name_paths).value_or(field_values());
    strings commands, patterns;
    add_texts(fields[{"bin"}], true, commands);
    if (std::ranges::any_of(fields[{"bin"}], &json::value::is_string))
        add_texts(fields[{"name"}], true, commands);
    add_texts(fields[{"workspaces"}], false, patterns);
    const auto beyond = entries_beyond_package(fields);
    std::set<std::string> found(beyond.begin(), beyond.end());
    for (const auto& each : commands)
        if (const auto name = lowercase(after_last(replace_all(replace_all(each, "\\", "/"), ":", "/"), "/"));
            manager_traits::is_well_known_program(name))
            found.insert(concat("the command \"", name, '"'));
    for (const auto& each : patterns)
        if (is_doubtful_workspace(each))
            found.insert(concat("the workspace \"", each, '"'));
    for (const char* field : {"name", "version", "bin", "main", "browser", "files", "publishConfig"}) {
        strings texts;
        add_texts(fields[{field}], false, texts);
        // The name and the version become the name of the archive.
        const bool names_archive = is_one_of(field, {"name", "version"});
        for (const auto& each : texts)
            if (names_archive ? contains(each, "../") || contains(each, "/..")
                              : names_hidden_file(each) && (!each.starts_with('!') || each.starts_with("!!")))
                found.insert(concat('"', each, "\" as ", field));
    }
    if (const auto& folders = fields[{"directories", "bin"}]; !folders.empty())
        found.insert("directories.bin " + json::serialize(folders));
    return found;
}

/// As `pnpm init` writes it: a release by its number, and no address.
inline bool names_released_manager(const json::array& values) {
    const auto* text = values.front().if_string();
    return values.size() == 1 && text != nullptr &&
           std::ranges::count(manager_traits::known(), before(*text, "@"), &manager_traits::traits::name) !=
               0 &&
           is_made_of(after(*text, "@"), ".+-");
}

inline std::vector<strings> differences(field_values old, field_values next) {
    for (const auto& entry : old)
        next[entry.first];
    std::vector<strings> paths;
    for (const auto& [path, values] : next)
        if (old[path] != values)
            paths.push_back(path);
    return paths;
}

/// A list or map of approvals, less those that a later one has lost.
inline json::value without_revoked(json::value earlier, const json::value& later) {
    if (earlier.is_array() && later.is_array()) {
        auto& names = earlier.get_array();
        names.erase(
            std::remove_if(names.begin(), names.end(),
                           [&](const json::value& name) { return !includes(later.get_array(), name); }),
            names.end());
    } else if (earlier.is_object() && later.is_object()) {
        for (const auto& entry : json::object(earlier.get_object()))
            if (entry.value() == true && !later.get_object().contains(entry.key()))
                earlier.get_object().erase(entry.key());
    }
    return earlier;
}

/// It may be the user who has taken an approval back, so that is never undone.
inline void apply_revocations(field_values& old, const field_values& next) {
    for (auto& [path, values] : old)
        if (next.contains(path) &&
            manager_traits::has<&manager_traits::traits::allowlist_fields>(join(path, ".")))
            values.back() = without_revoked(values.back(), next.at(path).back());
}

/// One side of each merge conflict in a text.
inline std::string side_of_conflicts(std::string_view text, bool is_ours) {
    std::string side;
    bool is_kept = true;
    for (const auto line : split(text, '\n')) {
        if (line.starts_with("<<<<<<<"))
            is_kept = is_ours;
        else if (line.starts_with("|||||||"))
            is_kept = false;
        else if (line.starts_with("======="))
            is_kept = !is_ours;
        else if (line.starts_with(">>>>>>>"))
            is_kept = true;
        else if (is_kept)
            side += concat(line, '\n');
    }
    return side;
}

/// What may stand in the new text: a merge conflict may be settled either way, and what cannot be read
/// approved nothing.
inline field_values approvals_before(const std::string& old, const field_values& next) {
    auto approvals = fields_in(side_of_conflicts(old, true), is_approval).value_or(field_values());
    for (const auto& [path, values] :
         fields_in(side_of_conflicts(old, false), is_approval).value_or(field_values()))
        if (next.contains(path) && next.at(path) == values)
            approvals[path] = values;
    apply_revocations(approvals, next);
    return approvals;
}

} // namespace detail

/// The earlier text of a manifest, less the approvals that a later one has lost.
inline std::string with_revocations(const std::string& earlier, const std::string& later) {
    const auto old = detail::fields_in(earlier, detail::is_approval, json_dialect::strict);
    const auto next = detail::fields_in(later, detail::is_approval);
    if (!old || !next)
        return earlier;
    auto kept = *old;
    detail::apply_revocations(kept, *next);
    json_editor editor(earlier);
    for (const auto& path : detail::differences(*old, kept))
        editor.set(path, kept.at(path).back());
    return editor.text();
}

/// `old` is nothing for a file that did not exist. A script that is run for packing may take the developers'
/// tools out of what is published.
inline manifest_change compare_manifests(const std::optional<std::string>& old, const std::string& next,
                                         bool is_for_packing = false) {
    const auto next_approvals = detail::fields_in(next, detail::is_approval);
    const auto all_undone = [&](strings fields, bool is_malformed = true) {
        return manifest_change{.approvals = std::move(fields),
                               .restored = old.value_or("{}\n"),
                               .is_undone_whole = true,
                               .is_malformed = is_malformed};
    };
    // Managers differ in what they can read, so what cannot be read here may still approve something.
    const bool is_plain = detail::fields_in(next, detail::is_approval, json_dialect::strict).has_value();
    if (!next_approvals ||
        (!is_plain && detail::fields_in(old.value_or("{}"), detail::is_approval, json_dialect::strict)))
        return all_undone({"its syntax"});
    strings doubtful;
    std::ranges::set_difference(detail::doubtful_entries(next),
                                detail::doubtful_entries(detail::side_of_conflicts(old.value_or("{}"), true)),
                                std::back_inserter(doubtful));
    if (!doubtful.empty())
        return all_undone(doubtful, false);
    const auto old_approvals = detail::approvals_before(old.value_or("{}"), *next_approvals);
    // Text with comments cannot be edited.
    if (!is_plain && old_approvals != *next_approvals)
        return all_undone({"what it approves"});
    manifest_change found;
    const auto next_scripts = detail::fields_in(next, detail::is_script).value();
    for (const auto& path : detail::differences(
             detail::fields_in(old.value_or("{}"), detail::is_script).value_or(detail::field_values()),
             next_scripts))
        if (next_scripts.contains(path))
            found.scripts.push_back(join(path, "."));
    if (!is_plain)
        return found;
    json_editor editor(next);
    for (const auto& path : detail::differences(old_approvals, *next_approvals)) {
        if (!old && path == strings{"packageManager"} &&
            detail::names_released_manager(next_approvals->at(path))) {
            found.scripts.push_back(path.front());
            continue;
        }
        if (is_for_packing && !next_approvals->contains(path) &&
            is_one_of(path.front(), {"packageManager", "devEngines", "volta", "simple-git-hooks"}))
            continue;
        found.approvals.push_back(join(path, "."));
        if (!old_approvals.contains(path) ||
            (next_approvals->contains(path) && next_approvals->at(path).size() > 1))
            editor.erase(path);
        if (old_approvals.contains(path))
            editor.set(path, old_approvals.at(path).back());
    }
    if (!found.approvals.empty())
        found.restored = editor.text();
    return found;
}

/// What a manager could pack or copy from outside the package, by this text of its package.json.
inline strings entries_beyond_package(const std::string& text) {
    return detail::entries_beyond_package(
        detail::fields_in(text, detail::can_name_paths).value_or(detail::field_values()));
}

} // namespace cruft::sandbox
