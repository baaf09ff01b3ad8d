#pragma once

#include <cruft/managers/bun/steering.hpp>
#include <cruft/managers/npm/config.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/managers/yarn_berry/variables.hpp>
#include <cruft/packages/project.hpp>

// The files that a project's settings tell a package manager to load, run or take further settings from.
namespace cruft::managers {

namespace detail {

/// The same setting is spelt `script-shell` in an .npmrc and `scriptShell` in YAML.
inline bool names_obeyed_file(std::string_view key) {
    return is_one_of(replace_all(lowercase(key), "-", ""), {"userconfig",
                                                            "globalconfig",
                                                            "scriptshell",
                                                            "shell",
                                                            "git",
                                                            "editor",
                                                            "browser",
                                                            "nodegyp",
                                                            "python",
                                                            "nodeoptions",
                                                            "initmodule",
                                                            "extensionfile",
                                                            "cafile",
                                                            "pnpmfile",
                                                            "globalpnpmfile",
                                                            "npmpath",
                                                            "onlybuiltdependenciesfile",
                                                            "tokenhelper",
                                                            "yarnpath",
                                                            "plugins",
                                                            "injectenvironmentfiles",
                                                            "preload",
                                                            "scanner"});
}

/// A value may be one path, or options among which some are paths.
inline void add_paths_in(std::string_view value, const fs::path& folder, std::vector<fs::path>& paths) {
    auto words = split(value, ' ');
    words.push_back(value);
    for (const auto word : words) {
        const std::string name(trim(word.starts_with('-') ? after(word, "=") : word, "\"'?"));
        if (name.empty() || (!contains(name, "/") && !contains(name, ".") && !is_file(folder / name)))
            continue;
        // Node finds a module without its ending.
        for (const char* ending : {"", ".js", ".cjs", ".mjs", ".ts"})
            if (*ending == '\0' || !fs::path(name).has_extension())
                paths.push_back(folder / (name + ending));
    }
}

inline void add_paths_below(const document_node& value, const fs::path& folder,
                            std::vector<fs::path>& paths) {
    if (value.is(node_kind::array))
        for (const document_node element : value.elements())
            add_paths_below(element, folder, paths);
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
            line.empty() || line.starts_with('-') ||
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

} // namespace detail

/// By the settings in one folder, and the user's. The paths are absolute, and need not exist.
inline std::vector<fs::path> obeyed_files(const fs::path& folder) {
    std::vector<fs::path> paths;
    const auto text_of = [&](const char* name) {
        return is_file(folder / name) && ::access((folder / name).c_str(), R_OK) == 0
                   ? read_file(folder / name)
                   : "";
    };
    // A relative path in the user's own settings means one in each project.
    auto variables = environment::current();
    variables.set("PWD", folder.native());
    const auto users_file =
        variables.get("npm_config_userconfig").value_or((real_home() / ".npmrc").native());
    // Each may be a link into the project, as in a repository of dotfiles.
    paths.push_back(folder / users_file);
    for (const char* name :
         {".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/rc", ".config/pnpm/config.yaml"})
        paths.push_back(real_home() / name);
    for (const auto& text : {text_of(".npmrc"), read_head(users_file, 1U << 18)}) {
        for (const auto& [name, value] : npm::parse_npmrc(text)) {
            const auto expanded = npm::expand_variables(value, variables);
            if (detail::names_obeyed_file(after_last(name, ":")))
                detail::add_paths_in(expanded, folder, paths);
            else if (name == "prefix")
                paths.push_back(folder / expanded / "etc/npmrc");
        }
    }
    // Listed, so that no other folder can take the place of node_modules and bring one along.
    const auto manifest = text_of("package.json");
    // A key can be spelt with escapes.
    const auto may_have = [](const std::string& text, const char* key) {
        return contains(text, key) || contains(text, "\\u00");
    };
    if (may_have(text_of("pnpm-workspace.yaml"), "configDependencies") ||
        may_have(manifest, "configDependencies"))
        paths.push_back(folder / "node_modules/.pnpm-config");
    for (const char* name : {"bunfig.toml", ".yarnrc"})
        detail::add_paths_by_line(text_of(name), folder, paths);
    for (const char* name : {"pnpm-workspace.yaml", ".yarnrc.yml"}) {
        try {
            detail::add_paths_of(first_document(parse_yaml(text_of(name), name)), folder, paths);
        } catch (const error&) {
            detail::add_paths_by_line(text_of(name), folder, paths);
        }
    }
    if (may_have(manifest, "onlyBuiltDependenciesFile")) {
        try {
            detail::add_paths_of(parse_json(manifest, "package.json").object()["pnpm"], folder, paths);
        } catch (const error&) {
            return paths; // pnpm cannot read it either.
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
    return {workspaces_of(root), obeyed_files, bun::would_be_steered};
}

} // namespace cruft::managers
