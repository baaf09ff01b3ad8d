#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>

#include <map>

#include <glob.h>

// What the user's shell runs when it starts. Read `shell_files` first.
namespace cruft::sandbox {

namespace detail {

using assignments = std::map<std::string, std::string, std::less<>>;

/// Splits a script into words, without their quotes. It runs nothing, and knows no grammar: a variable stands
/// for its exported value, or else for the last one that was assigned to it further up.
class shell_words {
public:
    shell_words(std::string_view script, assignments& assigned) : rest_(script), assigned_(assigned) {}

    std::optional<std::string> next() {
        for (skip_separators(); rest_.starts_with('#'); skip_separators())
            rest_ = after(rest_, "\n");
        if (rest_.empty())
            return std::nullopt;
        std::string word;
        for (char quote = 0; !rest_.empty() && rest_.front() != '\n' && (quote != 0 || !is_separator());) {
            const char letter = take(1).front();
            if (letter == quote || (quote == 0 && (letter == '"' || letter == '\'')))
                quote = quote == 0 ? letter : '\0';
            else if (letter == '\\' && quote != '\'')
                word += trim(take(1), "\n");
            else if (letter == '$' && quote != '\'')
                word += take_variable();
            else if (letter == '~' && (word.empty() || word.ends_with('=')))
                word += value_of("HOME").value_or("");
            else
                word += letter;
        }
        return word;
    }

private:
    bool is_separator() const { return includes(std::string_view(" \t\r\n;&|()"), rest_.front()); }

    void skip_separators() {
        while (!rest_.empty() && (is_separator() || rest_.starts_with("\\\n")))
            take(1);
    }

    std::string_view take(std::size_t count) {
        const auto taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::optional<std::string> value_of(std::string_view name) const {
        const auto found = assigned_.find(name);
        const auto exported = variable(std::string(name).c_str());
        return exported || found == assigned_.end() ? exported : found->second;
    }

    /// One that is not known stays a `$`, which no path has.
    std::string take_variable() {
        const bool has_braces = rest_.starts_with('{');
        take(has_braces ? 1 : 0);
        const auto is_in_name = [](char letter) { return is_alphanumeric(letter) || letter == '_'; };
        const auto value = value_of(
            take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_in_name) - rest_.begin())));
        const auto change = has_braces ? before_any(rest_, "}\n") : "";
        take(has_braces ? change.size() + 1 : 0);
        const auto fallback = without_prefix(change, ":");
        if (value || !(fallback.starts_with('-') || fallback.starts_with('=')))
            return value.value_or("$");
        // As in ${A:-${B}/c}, whose inner braces end first.
        const auto inner = replace_all(fallback.substr(1), "{", "");
        auto word = shell_words(inner, assigned_).next().value_or("");
        if (contains(fallback, "{")) {
            word += before_any(rest_, "}\n");
            take(before_any(rest_, "}\n").size() + 1);
        }
        return word;
    }

    std::string_view rest_;
    assignments& assigned_;
};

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

inline void add_sourced_files(std::string_view script, assignments& assigned, std::vector<fs::path>& files) {
    shell_words words(script, assigned);
    for (strings last(3); auto word = words.next(); last = {last[1], last[2], *word}) {
        const auto name = before(*word, "=");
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

/// Absolute, with the files that they source. They need not exist, and may be links.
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
    detail::assignments assigned;
    for (std::size_t next = 0; next < files.size() && next < most_files; ++next)
        if (const auto status = status_of(files[next]);
            status && S_ISREG(status->st_mode) && !is_within_any(files[next], {"/etc", "/usr"}) &&
            (status->st_size <= most_bytes || files[next].filename().native().starts_with('.')))
            detail::add_sourced_files(read_head(files[next], 1U << 20), assigned, files);
    std::erase_if(files, [&](const fs::path& path) { return is_within(project, path); });
    // zsh prefers a compiled file beside the one that it is to read.
    for (const auto& file : std::vector(files))
        if (is_within(real_path(file.parent_path()).value_or(file), project))
            files.emplace_back(concat(file, ".zwc"));
    return files;
}

} // namespace cruft::sandbox
