#pragma once

#include <cruft/process/locate.hpp>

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
                                          "openssl_", "xdg_", "cruft_", "git_", "ssh_askpass"},
                               begins_it);
}

/// Wherever in the text it stands, since quotes can hide the start of a line.
inline bool sets_steering_variable(std::string_view env_file) {
    const auto text = replace_all(env_file, "\nBROWSER=none\n", "\n");
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto start = at;
        while (at < text.size() && (is_alphanumeric(text[at]) || text[at] == '_'))
            ++at;
        const auto next = at == start ? at : text.find_first_not_of(" \t\r\n", at);
        if (at != start && next < text.size() &&
            (text[next] == '=' || text[next] == ':' || text[next] == '%') &&
            is_steering_variable(std::string_view(text).substr(start, at - start)))
            return true;
    }
    return false;
}

/// Whether the lines that an `.env` file in `folder` has gained would steer a bun that the user may run
/// there.
inline bool would_be_steered(const fs::path& folder, std::string_view gained) {
    return sets_steering_variable(gained) && (is_file(folder / "bun.lock") || process::find_on_path("bun"));
}

} // namespace cruft::managers::bun
