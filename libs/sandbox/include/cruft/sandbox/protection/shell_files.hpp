#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>

// What the user's shell runs when it starts. Read `shell_files` first.
namespace cruft::sandbox {

namespace detail {

/// Nothing if only the shell can tell what the word stands for.
inline std::optional<fs::path> path_in_shell_word(std::string_view word) {
    auto text = replace_all(replace_all(word, "\"", ""), "'", "");
    if (text.starts_with("~/"))
        text.replace(0, 1, "$HOME");
    if (text.starts_with('$')) {
        const auto name = std::string(trim(before_any(text, ":/"), "${}"));
        text = concat(variable(name.c_str()).value_or("?"), '/', after(text, "/"));
    }
    return text.starts_with('/') && !contains(text, "$") ? std::optional(normal_path(text)) : std::nullopt;
}

/// A blank between quotes is part of the word.
inline std::string_view first_shell_word(std::string_view text) {
    char quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (quote == 0 && includes(std::string_view(" \t;&|)\r"), text[at]))
            return text.substr(0, at);
        if (text[at] == quote || (quote == 0 && includes(std::string_view("\"'"), text[at])))
            quote = quote == 0 ? text[at] : '\0';
    }
    return text;
}

inline std::vector<fs::path> files_sourced_by(std::string_view script) {
    std::vector<fs::path> files;
    for (const auto raw : split(script, '\n')) {
        const auto line = concat(' ', trim(raw));
        if (line.starts_with(" #"))
            continue;
        for (const char* command : {" source ", " . ", "\\. "})
            for (auto rest = after(line, command); !rest.empty(); rest = after(rest, command))
                if (const auto file = path_in_shell_word(first_shell_word(trim(rest))))
                    files.push_back(*file);
    }
    return files;
}

} // namespace detail

/// Absolute, with the files that they source. They need not exist, and may be links.
inline std::vector<fs::path> shell_files(const fs::path& project) {
    const auto home = real_home(), zsh = normal_path(variable("ZDOTDIR").value_or(home.native()), home);
    std::vector<fs::path> files{settings_folder().parent_path() / "fish/config.fish", home / ".zshenv"};
    for (const char* name : {".bashrc", ".bash_profile", ".bash_login", ".profile"})
        files.push_back(home / name);
    for (const char* name : {".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"})
        add_once(files, zsh / name);
    for (const char* name : {"BASH_ENV", "ENV"})
        if (const auto file = variable(name); file && (contains(*file, "/") || contains(*file, ".")))
            files.push_back(normal_path(*file, project));
    // The large scripts of version managers are not the user's own, and reading them would slow each run.
    constexpr std::int64_t most_bytes = 64 << 10;
    constexpr std::size_t most_files = 1000;
    for (std::size_t next = 0; next < files.size() && next < most_files; ++next)
        if (const auto status = status_of(files[next]);
            status && S_ISREG(status->st_mode) &&
            (status->st_size <= most_bytes || files[next].filename().native().starts_with('.')))
            for (const auto& sourced : detail::files_sourced_by(read_head(files[next], 1U << 20)))
                add_once(files, sourced);
    return files;
}

} // namespace cruft::sandbox
