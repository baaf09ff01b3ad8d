#pragma once

#include <cruft/process/locate.hpp>

#include <set>

// The variables by which an `.env` file could make bun run code, or send its requests elsewhere.
namespace cruft::managers::bun {

/// Whether a variable steers bun, the programs that it starts, or cruft's script shell.
inline bool is_steering_variable(std::string_view name) {
    const auto lower = lowercase(name);
    const auto begins_it = [&](const char* beginning) { return lower.starts_with(beginning); };
    if (is_one_of(name, {"NODE_ENV", "NPM_TOKEN", "NPM_CONFIG_TOKEN", "BUN_CONFIG_TOKEN", "GIT_SHA",
                         "GIT_COMMIT", "GIT_BRANCH"}))
        return false;
    return is_one_of(lower,
                     {"http_proxy", "https_proxy", "all_proxy", "home",       "path",    "tmpdir",
                      "shell",      "shellopts",   "ps4",       "gconv_path", "locpath", "editor",
                      "visual",     "pager",       "browser",   "gnupghome",  "python",  "pythonpath",
                      "pythonhome", "perl5opt",    "perl5lib",  "rubyopt",    "rubylib", "java_tool_options",
                      "makeflags",  "make",        "cc",        "cxx",        "ar",      "cflags",
                      "cxxflags",   "cppflags",    "ldflags"}) ||
           std::ranges::any_of(std::array{"ld_", "bash", "glibc_", "node_", "bun_", "npm_", "ssl_cert_",
                                          "openssl_", "xdg_", "cruft_", "git_", "github_api_", "mise_",
                                          "asdf_", "volta_", "corepack_", "sslkeylog", "ssh_askpass"},
                               begins_it);
}

/// Those that stand as `$NAME` or `${NAME}`.
inline strings variables_used_in(std::string_view text) {
    strings names;
    for (auto rest = after(text, "$"); !rest.empty(); rest = after(rest, "$")) {
        const auto start = without_prefix(rest, "{");
        const auto end = std::ranges::find_if(start, [](char c) { return !is_alphanumeric(c) && c != '_'; });
        if (end != start.begin())
            names.emplace_back(start.begin(), end);
    }
    return names;
}

/// Wherever in the text they stand, since quotes can hide the start of a line.
inline std::set<std::string> variables_set_in(std::string_view env_file,
                                              std::string_view marks_in_names = "_") {
    std::set<std::string> names;
    const auto text = replace_all(env_file, "\nBROWSER=none\n", "\n");
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto start = at;
        while (at < text.size() && (is_alphanumeric(text[at]) || includes(marks_in_names, text[at])))
            ++at;
        const auto next = at == start ? at : text.find_first_not_of(" \t\r\n", at);
        if (at != start && next < text.size() &&
            (text[next] == '=' || text[next] == ':' || text[next] == '%'))
            names.insert(text.substr(start, at - start));
    }
    return names;
}

/// What bun's settings take from a variable, but for a token: a registry's address, say.
inline std::set<std::string> variables_of_settings(const fs::path& root) {
    std::set<std::string> names;
    std::vector files{root / "bunfig.toml", root / ".npmrc"};
    for (const char* place : {"HOME", "XDG_CONFIG_HOME"})
        for (const char* name : {".bunfig.toml", ".npmrc"})
            if (const auto folder = variable(place))
                files.push_back(fs::path(*folder) / name);
    for (const auto& file : files)
        for (const auto& name : variables_used_in(read_head(file, 1U << 20)))
            if (!is_one_of(lowercase(after_last(name, "_")), {"token", "password", "pass", "auth", "key"}))
                names.insert(name);
    return names;
}

/// bun also fills the user's own variables into such a file, and would so hand on a withheld one under
/// another name.
inline bool steers(const fs::path& root, std::string_view env_file) {
    const auto given = variables_set_in(env_file), obeyed = variables_of_settings(root);
    const auto is_obeyed = [&](const std::string& name) {
        return is_steering_variable(name) || obeyed.contains(name);
    };
    const auto is_users = [](const std::string& name) {
        return variable(name.c_str()) && !is_one_of(name, {"PWD", "NODE_ENV", "PORT", "HOSTNAME", "USER"});
    };
    return std::ranges::any_of(given, is_obeyed) ||
           std::ranges::any_of(variables_used_in(env_file), is_users);
}

/// Whether the lines that an `.env` file in `folder` has gained would steer a bun that the user may run
/// there.
inline bool would_be_steered(const fs::path& folder, std::string_view gained) {
    return steers(folder, gained) && (is_file(folder / "bun.lock") || process::find_on_path("bun"));
}

} // namespace cruft::managers::bun
