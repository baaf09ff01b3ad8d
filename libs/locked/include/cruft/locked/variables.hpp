#pragma once

#include <cruft/sandbox/plan/variables.hpp>

// Which variables a program gets under `locked`. One arrives only if both its name and its value are plainly
// no secret. Read `sort_variables` first.
namespace cruft::locked {

/// As NAME=VALUE: what keeps common tools from going online, leaving a daemon or writing to /tmp, which would
/// only be refused.
inline constexpr std::array quiet_variables{"DO_NOT_TRACK=1",
                                            "NO_UPDATE_NOTIFIER=1",
                                            "CHECKPOINT_DISABLE=1",
                                            "NEXT_TELEMETRY_DISABLED=1",
                                            "NUXT_TELEMETRY_DISABLED=1",
                                            "ASTRO_TELEMETRY_DISABLED=1",
                                            "ASTRO_DISABLE_UPDATE_CHECK=true",
                                            "GATSBY_TELEMETRY_DISABLED=1",
                                            "TURBO_TELEMETRY_DISABLED=1",
                                            "TURBO_NO_UPDATE_NOTIFIER=1",
                                            "STORYBOOK_DISABLE_TELEMETRY=1",
                                            "WRANGLER_SEND_METRICS=false",
                                            "NG_CLI_ANALYTICS=false",
                                            "YARN_ENABLE_TELEMETRY=0",
                                            "NX_DAEMON=false",
                                            "NX_COMPILE_CACHE=false",
                                            "NX_SKIP_NATIVE_FILE_CACHE=true"};

namespace detail {

/// It tells of the desktop, the shell or the real home, and could only mislead a confined program.
inline bool is_of_no_use(std::string_view name) {
    const auto setting = manager_traits::setting_of(name).value_or("");
    return is_one_of(setting, {"cache", "userconfig", "globalconfig", "global_ignore_file"}) ||
           setting.starts_with("init_") ||
           starts_with_any(name, {"XDG_",     "DBUS_",       "SSH_",        "GPG_",        "GNOME_",
                                  "KDE_",     "WAYLAND_",    "SYSTEMD_",    "BASH_FUNC_",  "DIRENV_",
                                  "__",       "KITTY_",      "ITERM_",      "WEZTERM_",    "ALACRITTY_",
                                  "KONSOLE_", "WT_",         "STARSHIP_",   "ATUIN_",      "LESS_",
                                  "FZF_",     "CRUFT_SHIM_", "VSCODE_GIT_", "VSCODE_IPC_", "GIT_CONFIG_"}) ||
           is_one_of(name, {"DISPLAY",
                            "GIT_ASKPASS",
                            "GIT_SSH",
                            "GIT_SSH_COMMAND",
                            "XAUTHORITY",
                            "SESSION_MANAGER",
                            "DESKTOP_SESSION",
                            "TERM_SESSION_ID",
                            "INVOCATION_ID",
                            "JOURNAL_STREAM",
                            "WINDOWID",
                            "LS_COLORS",
                            "LSCOLORS",
                            "PS1",
                            "PROMPT_COMMAND",
                            "TMUX",
                            "GIT_ASKPASS",
                            "BASH_ENV",
                            "HISTFILE",
                            "TMP",
                            "TEMP",
                            "NODE_COMPILE_CACHE",
                            "YARN_CACHE_FOLDER",
                            "BUN_INSTALL_CACHE_DIR",
                            "NX_SOCKET_DIR",
                            "CRUFT_SCRIPT_SHELL",
                            "CRUFT_NOTES",
                            "CRUFT_MANIFEST_TURN",
                            "CRUFT_RECORDS_RUNS",
                            "CRUFT_CLONE"});
}

inline bool has_telling_name(std::string_view name) {
    auto letters = lowercase(name);
    std::ranges::replace_if(
        letters, [](char c) { return !is_alphanumeric(c); }, '_');
    const auto is_telling = [](std::string_view word) {
        return is_one_of(word, {"key",     "keys",       "pass",    "pw",        "pin",      "pat",
                                "otp",     "salt",       "pepper",  "seed",      "mnemonic", "private",
                                "session", "license",    "licence", "signature", "hmac",     "bearer",
                                "conn",    "connection", "code",    "sk"}) ||
               contains(word, "secret") || contains(word, "passw") || contains(word, "token") ||
               word.ends_with("pass") || word.ends_with("pwd") || word.ends_with("key");
    };
    const auto words = split(letters, '_');
    const bool tells_where = is_one_of(words.back(), {"url", "uri", "host", "port", "file", "path", "dir",
                                                      "timeout", "ttl", "limit", "name"});
    return secrets::is_credential_variable(name) || (!tells_where && std::ranges::any_of(words, is_telling));
}

/// A word, a number, or a word with a number, as in `es2022`. Generated secrets are longer, or mix more.
inline bool is_plain_word(std::string_view word) {
    if (starts_with_any(word, {"Xmx", "Xms", "Xss"}) && word.size() <= 9) // Java's sizes.
        return true;
    if (word.size() == 5 && word[2] == 'T' && std::ranges::count_if(word, is_digit) == 4) // In a timestamp.
        return true;
    std::size_t changes = 0;
    for (std::size_t at = 1; at < word.size(); ++at)
        if (is_digit(word[at]) != is_digit(word[at - 1]) || (is_upper(word[at]) && !is_upper(word[at - 1])))
            ++changes;
    const auto digits = static_cast<std::size_t>(std::ranges::count_if(word, is_digit));
    if (digits == 0)
        return word.size() <= 20 && 4 * changes <= word.size();
    return word.size() <= 12 && changes <= (word.size() <= 4 ? 3U : 1U);
}

inline bool is_plain_text(std::string_view value) {
    std::string words(value);
    std::ranges::replace_if(
        words, [](char c) { return !is_alphanumeric(c); }, ' ');
    return std::ranges::all_of(split(words, ' '), is_plain_word);
}

inline bool is_existing_path(std::string_view value) {
    return std::ranges::any_of(split(value, ':'), [](std::string_view entry) {
        const fs::path path{std::string(entry)};
        return path.is_absolute() &&
               (status_of(path) || (path.parent_path().has_relative_path() && is_folder(path.parent_path())));
    });
}

/// Frameworks put these into what they send to every browser.
inline bool is_public_by_name(std::string_view name) {
    return starts_with_any(name, {"VITE_", "NEXT_PUBLIC_", "PUBLIC_", "REACT_APP_", "NUXT_PUBLIC_",
                                  "EXPO_PUBLIC_", "GATSBY_", "VUE_APP_"});
}

/// As Stripe, Supabase and Firebase give one for the browser.
inline bool is_public_key(std::string_view name, std::string_view value) {
    return is_public_by_name(name) && name.ends_with("_KEY") && !contains(name, "SECRET") &&
           !contains(name, "SERVICE") &&
           (starts_with_any(value, {"pk_", "AIza", "phc_", "sb_publishable_"}) ||
            name.ends_with("_ANON_KEY"));
}

/// As in `MAX_TOKENS=4096` or `TOKEN_TTL=15m`.
inline bool is_measure(std::string_view name, std::string_view value) {
    const auto is_telling = [](std::string_view word) {
        return is_one_of(
            word, {"MAX", "MIN", "TTL", "LENGTH", "LIMIT", "TIMEOUT", "EXPIRY", "EXPIRES", "ROUNDS", "SIZE"});
    };
    return value.size() <= 8 && parse_number<std::uint32_t>(trim(value, "smhd")) &&
           std::ranges::any_of(split(name, '_'), is_telling);
}

inline bool is_harmless(std::string_view name, std::string_view value, const secrets::redactor& redact) {
    // The place of a key is no secret, and opens nothing.
    if (sandbox::detail::is_switch(value) || (value.starts_with('/') && status_of(std::string(value))))
        return true;
    if (is_measure(name, value) || is_public_key(name, value))
        return true;
    if (sandbox::detail::holds_credential(name, value, redact) || contains(lowercase(value), "pwd="))
        return false;
    if (manager_traits::is_script_variable(name) || is_one_of(name, {"NODE_OPTIONS", "PWD", "OLDPWD", "_"}) ||
        name.starts_with("GIT_AUTHOR_") || name.starts_with("GIT_COMMITTER_"))
        return true;
    const bool is_commit =
        (name.ends_with("_SHA") || contains(name, "COMMIT") || name.ends_with("BUILD_ID")) &&
        value.size() <= 64;
    return !has_telling_name(name) &&
           (is_public_by_name(name) || is_commit || is_plain_text(value) || is_existing_path(value));
}

} // namespace detail

struct sorted_variables {
    strings passed;   ///< As NAME=VALUE.
    strings withheld; ///< The names of those that may be secrets.
};

/// Those that the sandbox settles itself are in neither list.
inline sorted_variables sort_variables(const environment& all) {
    const secrets::redactor redact(all);
    sorted_variables sorted;
    for (const std::string_view entry : quiet_variables)
        if (!all.get(before(entry, "=")))
            sorted.passed.emplace_back(entry);
    for (const auto& entry : all.entries()) {
        const auto name = before(entry, "=");
        if (name.empty() || is_one_of(name, {"PATH", "HOME", "TMPDIR", sandbox::marker_variable}) ||
            sandbox::is_proxy_variable(name) || includes(sandbox::certificate_variables, name) ||
            detail::is_of_no_use(name) || contains(entry, "--jobserver-auth="))
            continue;
        if (detail::is_harmless(name, after(entry, "="), redact))
            sorted.passed.push_back(entry);
        else
            sorted.withheld.emplace_back(name);
    }
    return sorted;
}

} // namespace cruft::locked
