#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/core/text/shell_words.hpp>

// What mise and direnv load into the user's shell when it enters a folder, by the settings there. Read
// `loaded_on_entering` first.
namespace cruft::managers {

namespace detail {

/// A node_modules/.bin has guards of its own.
inline void add_loaded_path(std::string_view name, const fs::path& folder, std::vector<fs::path>& paths) {
    std::string path(name);
    for (const char* top : {"{{config_root}}", "{{ config_root }}", "{{cwd}}", "{{ cwd }}"})
        path = replace_all(path, top, folder.native());
    // A pattern stands for its folder.
    if (const auto plain = before_any(path, "*?[{"); plain != path)
        path.resize(contains(plain, "/") ? plain.rfind('/') : 0);
    const auto named = path.starts_with("~/") ? real_home() / path.substr(2) : folder / path;
    if (!contains(path, "node_modules") && !contains(path, "$") && !is_within(folder, normal_path(named)))
        paths.push_back(named);
}

inline void add_strings_below(const document_node& value, strings& found) {
    if (value.is(node_kind::string))
        found.push_back(value.string());
    else if (value.is(node_kind::array))
        for (const document_node each : value.elements())
            add_strings_below(each, found);
    else if (value.is(node_kind::object))
        for (const document_node each : value.members())
            add_strings_below(each, found);
}

inline void add_loaded_by_mise(const fs::path& file, const fs::path& folder,
                               std::vector<fs::path>& paths) try {
    const auto settings = read_toml_or_empty(file);
    const document_node top = settings.root();
    strings names, commands;
    for (const char* key : {"include", "env_file", "dotenv", "env_path"})
        add_strings_below(top[key], names);
    add_strings_below(top["task_config"]["includes"], names);
    if (top["env"].is(node_kind::array))
        for (const document_node each : top["env"].elements())
            add_strings_below(each["_"], names);
    else
        add_strings_below(top["env"]["_"], names);
    for (const auto& name : names)
        add_loaded_path(name, folder, paths);
    add_strings_below(top["hooks"], commands);
    const auto script = replace_all(join(commands, " "), "\n", " ");
    std::vector<fs::path> in_hooks;
    for (const auto word : split(script, ' '))
        if (contains(word, "/") || word.ends_with(".sh"))
            add_loaded_path(trim(word, "\"';"), folder, in_hooks);
    std::ranges::copy_if(in_hooks, std::back_inserter(paths), is_file);
} catch (const error&) {
    return; // mise cannot read it either.
}

inline void add_loaded_by_direnv(const fs::path& folder, std::vector<fs::path>& paths) {
    shell_variables assigned;
    auto script = read_head(folder / ".envrc", 1U << 16);
    for (const char* here : {"${PWD}", "$PWD", "$(pwd)"})
        script = replace_all(script, here, ".");
    for (const char* present : {"${PATH}", "$PATH"}) // Its folders have guards of their own.
        script = replace_all(script, present, "");
    for (const auto line : split(script, '\n')) {
        shell_words words(line, assigned);
        std::string last;
        for (auto word = words.next(); word; last = *word, word = words.next()) {
            if (is_one_of(last, {"source", ".", "source_env", "source_env_if_exists", "dotenv",
                                 "dotenv_if_exists", "PATH_add"}))
                add_loaded_path(*word, folder, paths);
            for (const auto entry : split(word->starts_with("PATH=") ? after(*word, "=") : "", ':'))
                add_loaded_path(entry, folder, paths);
            if (last == "use" && is_one_of(*word, {"flake", "nix"}))
                for (const char* name : {"flake.nix", "flake.lock", "shell.nix", "default.nix"})
                    paths.push_back(folder / name);
        }
        if (is_one_of(last, {"dotenv", "dotenv_if_exists"}))
            paths.push_back(folder / ".env");
    }
}

} // namespace detail

/// The paths are absolute, and need not exist.
inline std::vector<fs::path> loaded_on_entering(const fs::path& folder) {
    std::vector<fs::path> paths;
    for (const char* holder : {".", ".config", "mise", ".mise", ".config/mise", ".config/mise/conf.d",
                               "mise/conf.d", ".mise/conf.d"})
        for (const auto& file : visible_entries_of(folder / holder))
            if (file.extension() == ".toml" &&
                (contains(holder, "mise") || starts_with_any(file.filename().native(), {"mise.", ".mise."})))
                detail::add_loaded_by_mise(file, folder, paths);
    detail::add_loaded_by_direnv(folder, paths);
    return paths;
}

} // namespace cruft::managers
