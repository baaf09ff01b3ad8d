#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/text/shell_words.hpp>
#include <cruft/managers/mise_settings.hpp>
#include <cruft/process/locate.hpp>

// What mise and direnv load into the user's shell when it enters a folder, by the settings there. Read
// `loaded_on_entering` first.
namespace cruft::managers {

namespace detail {

/// A node_modules/.bin has guards of its own.
inline void add_loaded_path(std::string_view name, const fs::path& folder, std::vector<fs::path>& paths) {
    auto path =
        replace_all(replace_all(name, "{{config_root}}", folder.native()), "{{cwd}}", folder.native());
    // A pattern stands for its folder.
    if (const auto plain = before_any(path, "*?[{"); plain != path)
        path.resize(contains(plain, "/") ? plain.rfind('/') : 0);
    const auto named = path.starts_with("~/") ? real_home() / path.substr(2) : folder / path;
    if (!contains(path, "node_modules") && !contains(path, "$") && !is_within(folder, normal_path(named)))
        paths.push_back(named);
}

/// A word of a command counts if it names a file, or looks like a script that may come.
inline void add_script(std::string_view word, const fs::path& folder, std::vector<fs::path>& paths) {
    std::vector<fs::path> named;
    add_loaded_path(word, folder, named);
    const bool looks_like_one = starts_with_any(word, {"./", "{{"}) || word.ends_with(".sh");
    std::ranges::copy_if(named, std::back_inserter(paths), [&](const fs::path& path) {
        return is_file(path) || (looks_like_one && !status_of(path) && !contains(word, "*"));
    });
}

inline void add_loaded_by_mise(const mise::loaded_names& names, const fs::path& folder,
                               std::vector<fs::path>& paths) {
    for (const auto& name : names.paths)
        add_loaded_path(name, folder, paths);
    for (const auto& word : names.words_of_commands)
        add_script(word, folder, paths);
}

inline void add_loaded_by_direnv(const fs::path& folder, std::vector<fs::path>& paths) {
    shell_variables assigned;
    auto script = read_head(folder / ".envrc", 1U << 16);
    for (const char* here : {"${PWD}", "$PWD", "$(pwd)"})
        script = replace_all(script, here, ".");
    for (const char* present : {"${PATH}", "$PATH"}) // Its folders have guards of their own.
        script = replace_all(script, present, "");
    for (const char* opening : {"\"$(", ")\""}) // So that the command inside has words of its own.
        script = replace_all(script, opening, " ");
    for (const auto line : split(script, '\n')) {
        shell_words words(line, assigned);
        std::string last;
        for (auto word = words.next(); word; last = *word, word = words.next()) {
            if (is_one_of(last, {"source", ".", "source_env", "source_env_if_exists", "dotenv",
                                 "dotenv_if_exists", "PATH_add"}))
                add_loaded_path(*word, folder, paths);
            else if (word->ends_with(".sh") || process::is_executable(folder / *word))
                add_script(*word, folder, paths);
            if (word->ends_with("/bin/activate")) // It puts its own folder on PATH.
                add_loaded_path(without_suffix(*word, "/activate"), folder, paths);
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

/// What the user's settings of mise, and those from `root` up, name in every folder below them.
inline mise::loaded_names loaded_in_any_folder(const fs::path& root) {
    mise::loaded_names all{mise::names_in_variables()};
    const auto add = [&](const fs::path& file, const fs::path& top) {
        const auto names = mise::names_in(file);
        const auto anchored = [&](const std::string& name) {
            return starts_with_any(name, {"/", "~/", "{{"})
                       ? replace_all(name, "{{config_root}}", top.native())
                       : (top / name).native();
        };
        std::ranges::transform(names.paths, std::back_inserter(all.paths), anchored);
        // A hook may run in the folder that is entered.
        std::ranges::copy(names.words_of_commands, std::back_inserter(all.words_of_commands));
        std::ranges::transform(names.words_of_commands, std::back_inserter(all.words_of_commands), anchored);
    };
    for (const auto& file : mise::users_settings())
        add(file, real_home());
    for (auto folder = root; folder.has_relative_path(); folder = folder.parent_path())
        for (const auto& file : mise::settings_in(folder))
            add(file, folder);
    return all;
}

/// The paths are absolute, and need not exist.
inline std::vector<fs::path> loaded_on_entering(const fs::path& folder,
                                                const mise::loaded_names& from_above) {
    std::vector<fs::path> paths;
    detail::add_loaded_by_mise(from_above, folder, paths);
    for (const auto& file : mise::settings_in(folder))
        detail::add_loaded_by_mise(mise::names_in(file), folder, paths);
    detail::add_loaded_by_direnv(folder, paths);
    return paths;
}

} // namespace cruft::managers
