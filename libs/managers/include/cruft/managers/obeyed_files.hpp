#pragma once

#include <cruft/core/text/url.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/managers/bun/steering.hpp>
#include <cruft/managers/folder_hooks.hpp>
#include <cruft/managers/node_options.hpp>
#include <cruft/managers/npm/config.hpp>
#include <cruft/managers/project_code.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/managers/yarn_berry/variables.hpp>
#include <cruft/packages/project.hpp>

// The files that a project's settings tell a package manager to load, run or take further settings from.
namespace cruft::managers {

namespace detail {

/// The same setting is spelt `script-shell` in an .npmrc and `scriptShell` in YAML.
inline bool names_obeyed_file(std::string_view key) {
    return is_one_of(
        replace_all(replace_all(lowercase(key), "-", ""), "_", ""),
        {"userconfig",  "useyarnrc",  "globalconfig",   "scriptshell",     "shell",
         "git",         "editor",     "browser",        "nodegyp",         "python",
         "nodeoptions", "initmodule", "extensionfile",  "cafile",          "httpscafilepath",
         "cafilepath",  "pnpmfile",   "globalpnpmfile", "npmpath",         "onlybuiltdependenciesfile",
         "tokenhelper", "yarnpath",   "plugins",        "constraintspath", "injectenvironmentfiles",
         "preload",     "scanner"});
}

/// The installed package from which Node would load `tsx` or `@scope/name/register`.
inline std::optional<fs::path> package_named_by(std::string_view module, const fs::path& folder) {
    if (module.empty() || module.starts_with('.') || module.starts_with('/'))
        return std::nullopt;
    const auto first = before(module, "/");
    const auto package =
        folder / "node_modules" /
        (first.starts_with('@') ? concat(first, '/', before(after(module, "/"), "/")) : std::string(first));
    return is_file(package / "package.json") ? std::optional(package) : std::nullopt;
}

/// A value may be one path, or options among which some are paths.
inline void add_paths_in(std::string_view value, const fs::path& folder, std::vector<fs::path>& paths) {
    auto words = node_options_in(value);
    for (const auto word : split(value, ' '))
        add_once(words, std::string(word));
    add_once(words, std::string(value));
    add_once(words, percent_decoded(after(value, "=")));
    for (const std::string_view word : words) {
        const auto given = trim(word.starts_with('-') ? after(word, "=") : word, "\"'?");
        const auto name =
            given.starts_with("file://") ? percent_decoded(after(given, "file://")) : std::string(given);
        if (const auto package = package_named_by(name, folder))
            paths.push_back(*package);
        if (name.empty() || (!contains(name, "/") && !contains(name, ".") && !is_file(folder / name)))
            continue;
        paths.push_back(folder / name);
        if (!fs::path(name).has_extension() || !is_file(folder / name))
            for (const auto& other : other_names_of_module(name))
                paths.push_back(folder / other);
    }
}

inline void add_paths_below(const document_node& value, const fs::path& folder,
                            std::vector<fs::path>& paths) {
    if (value.is(node_kind::array))
        for (const document_node element : value.elements())
            add_paths_below(element, folder, paths);
    else if (value.is(node_kind::object) && value["value"]) // yarn lets `onConflict` stand beside any value.
        add_paths_below(value["value"], folder, paths);
    else
        for (const auto& meant : yarn_berry::meanings_of(
                 (value.is(node_kind::object) ? value["path"] : value).text_if_string(), folder))
            add_paths_in(meant, folder, paths);
}

inline void add_paths_of(const document_node& settings, const fs::path& folder,
                         std::vector<fs::path>& paths) {
    if (settings.is(node_kind::object))
        for (const document_node entry : settings.members())
            if (names_obeyed_file(entry.key()))
                add_paths_below(entry, folder, paths);
}

/// For bunfig.toml and classic yarn's .yarnrc, and for YAML that cannot be read whole. A line without a key
/// goes on with the list before it.
inline void add_paths_by_line(std::string_view text, const fs::path& folder, std::vector<fs::path>& paths) {
    bool is_wanted = false;
    for (const auto raw : split(without_bom(text), '\n')) {
        auto line = trim(before(raw, "#"));
        const auto key = before_any(line, " =:");
        const bool is_element =
            line.empty() || (line.starts_with('-') && !line.starts_with("--")) ||
            (includes(std::string_view("\"'"), line.front()) && trim(line.substr(key.size()), " ,]").empty());
        if (!is_element) {
            is_wanted = names_obeyed_file(after_last(trim(key, "\"'"), "."));
            line.remove_prefix(key.size());
        }
        if (is_wanted)
            for (const auto value : split(line, ','))
                add_paths_in(trim(value, " \t=:[]-"), folder, paths);
    }
}

inline std::string settings_text(const fs::path& file) {
    return is_file(file) && ::access(file.c_str(), R_OK) == 0 ? read_file(file) : "";
}

/// Where npx and its like keep the tools that they have fetched, if the setting names a cache.
inline const char* tools_in_cache(std::string_view key) {
    if (key == "cache")
        return "_npx";
    return replace_all(key, "-", "") == "cachedir" ? "dlx" : nullptr;
}

inline void add_paths_of_npmrc(
    const fs::path& file, const fs::path& folder, std::vector<fs::path>& paths,
    bool (*is_wanted)(std::string_view) = [](std::string_view) { return true; }) {
    for (const auto& [name, value] : npm::parse_npmrc(settings_text(file))) {
        if (const char* tools = tools_in_cache(name); tools != nullptr && is_wanted(name))
            paths.push_back(folder / npm::expand_variables(value, environment::current()) / tools);
        if (!is_wanted(name) || (name != "prefix" && !names_obeyed_file(after_last(name, ":"))))
            continue;
        auto variables = environment::current();
        variables.set("PWD", folder.native());
        // pnpm knows `${NAME:-default}` as yarn does.
        for (const auto& meant : contains(value, "${") ? yarn_berry::meanings_of(value, folder) : strings())
            add_paths_in(meant, folder, paths);
        if (const auto expanded = npm::expand_variables(value, variables); name != "prefix")
            add_paths_in(expanded, folder, paths);
        else
            for (const auto inner : manager_traits::default_manager().settings_in_prefix)
                paths.push_back(folder / expanded / std::string(inner));
    }
}

inline void add_paths_of_yaml(const fs::path& file, const fs::path& folder, std::vector<fs::path>& paths) {
    const auto text = settings_text(file);
    try {
        add_paths_of(first_document(parse_yaml(text, file.native())), folder, paths);
    } catch (const error&) {
        add_paths_by_line(text, folder, paths);
    }
}

inline void add_included_by_pnpm(const fs::path& folder, std::vector<fs::path>& paths) try {
    for (const auto& name : files_included_by_pnpm(folder)) {
        const auto file = normal_path(name, folder);
        paths.push_back(file);
        add_paths_of_yaml(file, file.parent_path(), paths);
        if (contains(settings_text(file), "configDependencies"))
            paths.push_back(folder / "node_modules/.pnpm-config");
    }
} catch (const error&) {
    return; // pnpm cannot read it either.
}

/// A relative path in the user's own settings or variables means one in each project.
inline void add_users_paths(const fs::path& folder, std::vector<fs::path>& paths) {
    const auto home = real_home();
    const fs::path settings = variable("XDG_CONFIG_HOME").value_or((home / ".config").native());
    // Each may be a link into the project, as in a repository of dotfiles.
    for (const char* name : {".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"})
        paths.push_back(home / name);
    for (const char* name : {"pnpm/rc", "pnpm/config.yaml", ".bunfig.toml"})
        paths.push_back(settings / name);
    add_paths_of_npmrc(home / ".npmrc", folder, paths);
    const auto variables = environment::current();
    for (const auto& entry : variables.entries()) {
        const auto name = replace_all(lowercase(before(entry, "=")), "_", "");
        const std::string value(after(entry, "="));
        const auto key = name.starts_with("yarn") ? after(name, "yarn") : after(name, "npmconfig");
        if (value.empty())
            continue;
        if (const char* tools = tools_in_cache(key); tools != nullptr && contains(name, "npmconfig"))
            paths.push_back(folder / value / tools);
        if (is_one_of(name, {"nodeoptions", "bunoptions", "cruftheldpreloads"}))
            for (const auto& module : modules_loaded_by(value))
                add_paths_in(module, folder, paths);
        if (name == "yarnrcfilename")
            add_paths_of_yaml(folder / value, folder, paths);
        if (is_one_of(key, {"userconfig", "globalconfig"}))
            add_paths_of_npmrc(folder / value, folder, paths);
        if (is_one_of(key, {"rcfilename", "userconfig", "globalconfig"}) ||
            is_one_of(name, {"corepackhome", "corepackenvfile"}))
            paths.push_back(folder / value);
        else if (names_obeyed_file(key))
            add_paths_in(value, folder, paths);
    }
}

} // namespace detail

/// By the settings in one folder, and the user's. The paths are absolute, and need not exist.
inline std::vector<fs::path> obeyed_files(const fs::path& folder) {
    std::vector<fs::path> paths;
    const auto text_of = [&](const char* name) { return detail::settings_text(folder / name); };
    detail::add_users_paths(folder, paths);
    detail::add_paths_of_npmrc(folder / ".npmrc", folder, paths);
    // Listed, so that no other folder can take the place of node_modules and bring one along.
    const auto manifest = text_of("package.json"), workspace = text_of("pnpm-workspace.yaml");
    // A key can be spelt with escapes.
    const auto may_have = [](const std::string& text, const char* key) {
        return contains(text, key) || contains(text, "\\");
    };
    if (may_have(workspace, "configDependencies") || may_have(manifest, "configDependencies"))
        paths.push_back(folder / "node_modules/.pnpm-config");
    if (may_have(workspace, "include"))
        detail::add_included_by_pnpm(folder, paths);
    for (const char* name : {"bunfig.toml", ".yarnrc"})
        detail::add_paths_by_line(text_of(name), folder, paths);
    for (const char* name : {"pnpm-workspace.yaml", ".yarnrc.yml"})
        detail::add_paths_of_yaml(folder / name, folder, paths);
    if (may_have(manifest, "onlyBuiltDependenciesFile") || may_have(manifest, "\"volta\"")) {
        try {
            const auto parsed = parse_json(manifest, "package.json");
            const auto fields = parsed.object();
            detail::add_paths_of(fields["pnpm"], folder, paths);
            if (fields["volta"].is(node_kind::object))
                detail::add_paths_below(fields["volta"]["extends"], folder, paths);
        } catch (const error&) {
            return paths; // No manager can read it either.
        }
    }
    return paths;
}

/// Those of npm and of pnpm alike. None by a file that cannot be read, since its manager fails on it too.
inline std::vector<fs::path> workspaces_of(const fs::path& root) {
    std::set<fs::path> folders;
    for (const bool from_manifest : {true, false}) {
        try {
            const auto patterns =
                from_manifest ? load_manifest(root).value_or(manifest()).workspaces : strings();
            if (!from_manifest || !patterns.empty())
                folders.merge(packages::workspace_folders(root, patterns));
        } catch (const error&) {
            continue;
        }
    }
    // A link makes a workspace of the folder that it leads to.
    for (const auto& folder : std::set(folders))
        if (const auto real = real_path(folder); real && *real != root && is_within(*real, root))
            folders.insert(*real);
    return {folders.begin(), folders.end()};
}

/// For the sandbox, whose `manager_layout` this fills.
template <class Layout>
Layout layout_of(const fs::path& root) {
    const auto obeyed_in = [root, from_above =
                                      std::optional<mise::loaded_names>()](const fs::path& folder) mutable {
        if (!from_above)
            from_above = loaded_in_any_folder(root);
        auto paths = obeyed_files(folder);
        std::ranges::copy(loaded_on_entering(folder, *from_above), std::back_inserter(paths));
        // The root's options for Node hold in each workspace, where a relative path means another file.
        if (folder != root && is_within(folder, root))
            detail::add_paths_of_npmrc(root / ".npmrc", folder, paths,
                                       [](std::string_view name) { return name == "node-options"; });
        return paths;
    };
    return {workspaces_of(root), obeyed_in, bun::would_be_steered};
}

} // namespace cruft::managers
