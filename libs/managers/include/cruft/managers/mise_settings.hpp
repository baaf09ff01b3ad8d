#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/formats/toml_reader.hpp>

// The files that mise's settings have it load or run for the user's shell. Read `names_in` first.
namespace cruft::managers::mise {

/// Begins a name that counts in whichever folder the shell is.
inline constexpr std::string_view in_any_folder = "{{cwd}}/";

struct loaded_names {
    strings paths;
    strings words_of_commands; ///< Some of them name scripts.
};

namespace detail {

inline void add_strings_below(const document_node& value, strings& found) {
    if (value.is(node_kind::string))
        found.push_back(replace_all(replace_all(value.string(), "{{ ", "{{"), " }}", "}}"));
    else if (value.is(node_kind::array))
        for (const document_node each : value.elements())
            add_strings_below(each, found);
    else if (value.is(node_kind::object))
        for (const document_node each : value.members())
            add_strings_below(each, found);
}

inline strings strings_below(const document_node& value) {
    strings found;
    add_strings_below(value, found);
    return found;
}

/// From a table, or from each in a list.
inline void add_strings_of(const document_node& tables, const char* key, strings& found) {
    if (tables.is(node_kind::array))
        for (const document_node each : tables.elements())
            add_strings_of(each, key, found);
    else if (tables.is(node_kind::object))
        add_strings_below(tables[key], found);
}

inline strings paths_in(const document_node& top) {
    strings names;
    for (const char* key : {"include", "env_file", "dotenv", "env_path"})
        add_strings_below(top[key], names);
    add_strings_below(top["task_config"]["includes"], names);
    for (const char* table : {"env", "vars"})
        add_strings_of(top[table], "_", names);
    for (const auto& name : strings_below(top["settings"]["env_file"]))
        names.push_back(concat(in_any_folder, name));
    for (const auto& source : strings_below(top["plugins"]))
        if (!contains(source, ":"))
            names.push_back(source);
    if (top["tools"].is(node_kind::object))
        for (const document_node tool : top["tools"].members()) {
            add_strings_of(tool, "path", names);
            for (const auto& version : strings_below(tool))
                if (version.starts_with("path:"))
                    names.emplace_back(after(version, ":"));
        }
    return names;
}

inline strings commands_in(const document_node& top) {
    auto commands = strings_below(top["hooks"]);
    add_strings_of(top["watch_files"], "run", commands);
    for (const char* table : {"env", "vars", "tools", "settings"})
        for (const auto& text : strings_below(top[table]))
            if (contains(text, "exec("))
                commands.push_back(text);
    return commands;
}

inline void add_files_in(const fs::path& holder, bool is_of_mise, std::vector<fs::path>& files) {
    for (const auto& file : visible_entries_of(holder))
        if (file.extension() == ".toml" &&
            (is_of_mise || starts_with_any(file.filename().native(), {"mise.", ".mise."})))
            files.push_back(file);
}

} // namespace detail

/// A name may begin with `{{config_root}}`, `{{cwd}}` or `~`. Any other that is relative starts at the
/// former.
inline loaded_names names_in(const fs::path& file) try {
    const auto settings = read_toml_or_empty(file);
    const document_node top = settings.root();
    loaded_names found{detail::paths_in(top)};
    auto script = join(detail::commands_in(top), " ");
    std::ranges::replace_if(
        script, [](char letter) { return includes(std::string_view("\t\n\"';&|()="), letter); }, ' ');
    for (const auto word : split(script, ' '))
        if (contains(word, "/") || word.ends_with(".sh"))
            found.words_of_commands.emplace_back(word);
    return found;
} catch (const error&) {
    return {}; // mise cannot read it either.
}

/// What the variables of mise and asdf name: their settings, and the folders of what they run.
inline strings names_in_variables() {
    strings names;
    const auto variables = environment::current();
    for (const auto& entry : variables.entries())
        if (const auto name = before(entry, "=");
            starts_with_any(name, {"MISE_", "ASDF_"}) && !name.starts_with("MISE_TASK_") &&
            is_one_of(after_last(name, "_"), {"DIR", "FILE", "FILENAME", "FILENAMES"}))
            for (const auto value : split(after(entry, "="), ':'))
                if (!value.empty())
                    names.emplace_back(value);
    return names;
}

/// Those that count from this folder down.
inline std::vector<fs::path> settings_in(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const char* holder : {".", ".config", "mise", ".mise", ".config/mise", ".config/mise/conf.d",
                               "mise/conf.d", ".mise/conf.d"})
        detail::add_files_in(folder / holder, contains(holder, "mise"), files);
    for (const auto& name : names_in_variables())
        if (name.ends_with(".toml") && !name.starts_with('/'))
            files.push_back(folder / name);
    return files;
}

/// Those that count everywhere.
inline std::vector<fs::path> users_settings() {
    const fs::path settings = variable("XDG_CONFIG_HOME").value_or(concat(real_home(), "/.config"));
    std::vector<fs::path> files, folders{"/etc/mise", settings / "mise"};
    for (const auto& name : names_in_variables())
        if (name.starts_with('/'))
            (name.ends_with(".toml") ? files : folders).emplace_back(name);
    for (const auto& folder : folders)
        for (const char* below : {".", "conf.d"})
            detail::add_files_in(folder / below, true, files);
    return files;
}

} // namespace cruft::managers::mise
