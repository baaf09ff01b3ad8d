#pragma once

#include <cruft/core/text/strings.hpp>

#include <array>

namespace cruft::secrets {

/// A provider's token: a fixed prefix, then at least so many letters, digits and `punctuation`.
struct token_format {
    std::string_view provider;
    std::string_view prefix;
    std::size_t min_length;
    std::string_view punctuation{};
};

inline constexpr auto token_formats = std::to_array<token_format>({
    {"npm", "npm_", 30},
    {"GitHub", "ghp_", 20},
    {"GitHub", "gho_", 20},
    {"GitHub", "ghu_", 20},
    {"GitHub", "ghs_", 20, "_.-"},
    {"GitHub", "ghr_", 20},
    {"GitHub", "github_pat_", 20, "_"},
    {"GitLab", "glpat-", 20, "_.-"},
    {"AWS", "AKIA", 16},
    {"AWS", "ASIA", 16},
    {"Slack", "xoxb-", 10, "-"},
    {"Slack", "xoxp-", 10, "-"},
    {"Slack", "xoxa-", 10, "-"},
    {"Slack", "xapp-", 10, "-"},
    {"Slack", "hooks.slack.com/services/", 20, "/"},
    {"Stripe", "sk_live_", 16},
    {"Stripe", "sk_test_", 16},
    {"Stripe", "rk_live_", 16},
    {"Stripe", "whsec_", 16},
    {"OpenAI or Anthropic", "sk-", 20, "_-"},
    {"Google", "AIza", 30, "_-"},
    {"Google", "ya29.", 20, "_.-"},
    {"PyPI", "pypi-", 50, "_-"},
    {"Hugging Face", "hf_", 30},
    {"SendGrid", "SG.", 40, "_.-"},
    {"JSON Web Token", "eyJ", 30, "_.-"},
});

/// Whether a variable, option or key of this name holds a credential.
inline bool is_credential_name(std::string_view name) {
    // Most names end in two letters that none of these does.
    const auto tail = name.size() < 3 ? "" : lowercase(name.substr(name.size() - 2));
    if (tail.empty() ||
        (is_made_of(tail, "") && !contains("en et rd wd se ey al ls on th ie tp ss at nt", tail)))
        return false;
    auto letters = lowercase(name);
    if (letters.ends_with("_pass") || letters.ends_with("-pass") || letters.ends_with("_pat"))
        return true;
    std::erase_if(letters, [](char c) { return !is_alphanumeric(c); });
    constexpr auto endings =
        std::to_array<std::string_view>({"token", "secret", "password", "passwd", "passphrase", "passcode",
                                         "apikey", "accesskey", "secretkey", "privatekey", "credential",
                                         "credentials", "authorization", "auth", "authident", "cookie"});
    return is_one_of(letters, {"otp", "pass", "npmconfigotp"}) ||
           std::ranges::any_of(endings, [&](std::string_view ending) { return letters.ends_with(ending); });
}

/// Whether a variable or a tool's setting of this name holds a credential. In source code the further endings
/// are too common, as in `sort_key`.
inline bool is_credential_variable(std::string_view name) {
    auto letters = lowercase(name);
    std::ranges::replace_if(
        letters, [](char c) { return !is_alphanumeric(c); }, '_');
    const auto words = split(letters, '_');
    const auto is_telling = [](std::string_view word) {
        return is_one_of(
            word, {"token", "secret", "secrets", "password", "passwd", "credentials", "creds", "auth"});
    };
    // `AUTH_URL` or `TOKEN_FILE` only tell where one is.
    if (is_one_of(words.back(), {"url", "uri", "host", "domain", "file", "path", "dir", "sock", "type",
                                 "name", "provider"}))
        return false;
    return is_credential_name(name) || std::ranges::any_of(words, is_telling) ||
           (words.size() > 1 &&
            is_one_of(words.back(), {"key", "keys", "pwd", "pw", "cert", "jwt", "dsn", "webhook"})) ||
           is_one_of(letters, {"key", "cert", "extraheader", "smtppass"});
}

} // namespace cruft::secrets
