#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>
#include <cruft/core/text/shell_words.hpp>
#include <cruft/process/locate.hpp>

#include <glob.h>

// What the user's shell runs when it starts. Read `shell_files` first.
namespace cruft::sandbox {

namespace detail {

/// For a pattern, the files that match. The pattern's own place stands for those that may come.
inline void add_matches(const std::string& pattern, std::vector<fs::path>& files) {
    if (!pattern.starts_with('/') || contains(pattern, "$"))
        return;
    const auto plain = before_any(pattern, "*?[{");
    if (plain == pattern)
        return add_once(files, normal_path(pattern));
    ::glob_t found{};
    if (::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
        for (const char* path : std::span(found.gl_pathv, found.gl_pathc))
            add_once(files, normal_path(path));
    ::globfree(&found);
    add_once(files, normal_path(std::string(plain.substr(0, plain.rfind('/') + 1))));
}

/// A folder that a startup file has the shell search counts even if it is not on this shell's PATH, as when
/// it does not exist yet.
inline void add_searched_folders(std::string_view list, std::vector<fs::path>& files) {
    const auto present = process::search_path();
    for (const auto folder : split(list, ':'))
        if (!contains(folder, "node_modules") && !includes(present, fs::path(std::string(folder))))
            add_matches(std::string(folder), files);
}

/// A startup file runs a script in many ways: by itself, for a value, into `source`, or before each prompt.
inline void add_named_programs(std::string word, std::vector<fs::path>& programs) {
    std::ranges::replace_if(
        word, [](char letter) { return includes(std::string_view("\t;&|<>()`="), letter); }, ' ');
    for (const auto name : split(word, ' '))
        if (const fs::path path(std::string{name});
            name.starts_with('/') && !is_within_any(path, {"/usr", "/bin", "/dev", "/etc"}) &&
            (name.ends_with(".sh") || process::is_executable(path)) && !contains(name, "/node_modules/"))
            add_once(programs, normal_path(path));
}

inline void add_sourced_files(std::string_view script, shell_variables& assigned,
                              std::vector<fs::path>& files, std::vector<fs::path>& programs) {
    shell_words words(script, assigned);
    bool is_in_list = false;
    for (strings last(3); auto word = words.next(); last = {last[1], last[2], *word}) {
        const auto name = before(*word, "=");
        if (contains(*word, "/") && last[2] != "alias")
            add_named_programs(*word, programs);
        is_in_list = is_one_of(last[2], {"path=", "path+=", "fpath=", "fpath+=", "fish_add_path"}) ||
                     (is_in_list && starts_with_any(*word, {"/", "$"}));
        if (is_in_list || is_one_of(name, {"PATH", "PATH+", "FPATH"}))
            add_searched_folders(is_in_list ? std::string_view(*word) : after(*word, "="), files);
        if (last[2] == "eval" && word->starts_with("$("))
            add_matches(shell_words(std::string_view(*word).substr(2), assigned).next().value_or(""), files);
        if (*word == "--")
            word = last[2];
        else if (is_one_of(last[2], {"source", "."}))
            add_matches(*word, files);
        else if (last[0] == "for" && last[2] == "in")
            assigned[last[1]] = *word;
        else if (name != *word && is_made_of(name, "_"))
            assigned[std::string(name)] = after(*word, "=");
    }
}

} // namespace detail

/// Absolute, with the files that they source or run. They need not exist, and may be links.
inline std::vector<fs::path> shell_files(const fs::path& project) {
    const auto home = real_home(), zsh = normal_path(variable("ZDOTDIR").value_or(home.native()), home);
    const auto fish = settings_folder().parent_path() / "fish";
    auto files = visible_entries_of(fish / "conf.d");
    files.push_back(fish / "config.fish");
    for (const char* name : {".zshenv", ".profile", ".bash_profile", ".bash_login", ".bashrc"})
        files.push_back(home / name);
    for (const char* name : {".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"})
        add_once(files, zsh / name);
    for (const char* name : {"BASH_ENV", "ENV"})
        if (const auto file = variable(name); file && (contains(*file, "/") || contains(*file, ".")))
            files.push_back(normal_path(*file, project));
    // The large scripts of version managers are not the user's own, and reading them would slow each run.
    constexpr std::int64_t most_bytes = 32 << 10;
    constexpr std::size_t most_files = 1000;
    shell_variables assigned;
    std::vector<fs::path> programs;
    for (std::size_t next = 0; next < files.size() && next < most_files; ++next)
        if (const auto status = status_of(files[next]);
            status && S_ISREG(status->st_mode) && !is_within_any(files[next], {"/etc", "/usr"}) &&
            (status->st_size <= most_bytes || files[next].filename().native().starts_with('.')))
            detail::add_sourced_files(read_head(files[next], 1U << 20), assigned, files, programs);
    for (const auto& program : programs)
        add_once(files, program);
    std::erase_if(files, [&](const fs::path& path) { return is_within(project, path); });
    // zsh prefers a compiled file beside the one that it is to read.
    for (const auto& file : std::vector(files))
        if (is_within(real_path(file.parent_path()).value_or(file), project))
            files.emplace_back(concat(file, ".zwc"));
    return files;
}

} // namespace cruft::sandbox
