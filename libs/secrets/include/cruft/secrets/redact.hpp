#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/secrets/formats.hpp>

#include <bitset>
#include <set>

namespace cruft::secrets {

inline constexpr std::string_view redacted = "[REDACTED]";

namespace detail {

/// A secret that starts `offset` bytes into some text.
struct match {
    std::size_t offset;
    std::size_t length;
};

inline std::size_t run_of(std::string_view text, std::string_view punctuation) {
    const auto in_run = [&](char c) { return is_alphanumeric(c) || includes(punctuation, c); };
    return static_cast<std::size_t>(std::ranges::find_if_not(text, in_run) - text.begin());
}

inline std::optional<match> provider_token(std::string_view text) {
    for (const auto& format : token_formats)
        if (text.size() > 1 && text[0] == format.prefix[0] && text[1] == format.prefix[1] &&
            text.starts_with(format.prefix))
            if (const auto length = run_of(text.substr(format.prefix.size()), format.punctuation);
                length >= format.min_length)
                return match{0, format.prefix.size() + length};
    return std::nullopt;
}

/// All that stands between `://` and `@`, since tokens are also given as user names.
inline std::optional<match> url_credentials(std::string_view text) {
    if (!text.starts_with("://"))
        return std::nullopt;
    auto authority = before_any(before(text.substr(3, 2048), "://"), " \t\n\"");
    // People leave slashes in a password, which then looks like a port that is no number.
    if (const auto start = before(authority, "/"); !contains(start, ":") || contains(start, "@") ||
                                                   start.starts_with('[') ||
                                                   parse_number<std::uint16_t>(after(start, ":")))
        authority = start;
    const auto at = authority.rfind('@');
    if (at == std::string_view::npos || authority.substr(0, at) == "git")
        return std::nullopt;
    return match{3, at};
}

inline std::optional<match> private_key(std::string_view text) {
    if (!text.starts_with("-----BEGIN ") || !contains(text.substr(0, 48), "PRIVATE KEY"))
        return std::nullopt;
    return match{0, std::min(text.find("-----END "), text.size())};
}

/// The value that starts at `at`: up to its closing quote, or else to the end of the word.
inline std::optional<match> value_at(std::string_view text, std::size_t at) {
    for (const std::string_view scheme : {"bearer ", "basic ", "token "})
        at += lowercase(text.substr(at, scheme.size())) == scheme ? scheme.size() : 0;
    const bool quoted = at < text.size() && includes(std::string_view("\"'`"), text[at]);
    const auto start = at + (quoted ? 1 : 0);
    const auto end =
        std::min(quoted ? text.find(text[at], start) : text.find_first_of(" \t\r\n\"'&", start), text.size());
    return end > start ? std::optional(match{start, end - start}) : std::nullopt;
}

/// Test runners use the word "pass" too: `pass: 528`, `"pass": true`, `--- PASS: TestSum`. `rest` follows it.
inline bool is_test_result(std::string_view name, std::string_view rest) {
    if (lowercase(name) != "pass")
        return false;
    const auto value = before_any(trim(rest.substr(0, 40), "\"':= "), " \t\r\n,;|})]\x1b");
    const bool is_count = value.size() <= 5 && parse_number<std::uint32_t>(value);
    const bool is_verdict =
        name == "PASS" && rest.starts_with(": ") && !rest.starts_with(": \"") && !rest.starts_with(": '");
    return is_count || is_verdict || is_one_of(value, {"true", "false"});
}

/// `name=value`, `"name": "value"`, `--name value` and `Bearer value`, where the name is a credential's.
inline std::optional<match> named_value(std::string_view text) {
    const auto name = text.substr(0, run_of(text, "_-"));
    if (name.empty() || (name != "Bearer" && !is_credential_name(name)))
        return std::nullopt;
    const auto next = text.find_first_not_of("\"' ", name.size());
    if (next == std::string_view::npos || is_test_result(name, text.substr(name.size())))
        return std::nullopt;
    // `auth:test` is a script's name and `token://` a scheme, where `password:x` is neither.
    const bool is_key = text[next] == ':' && !text.substr(next).starts_with("://") &&
                        (name.size() > 5 || next > name.size() || run_of(text.substr(next + 1), "") == 0);
    if (text[next] == '=' || is_key)
        return value_at(text, std::min(text.find_first_not_of(' ', next + 1), text.size()));
    if (text[name.size()] == ' ' && (name.starts_with("--") || name.starts_with('_') || name == "Bearer") &&
        text[next] != '-')
        return value_at(text, text.find_first_not_of(' ', name.size()));
    return std::nullopt;
}

inline std::optional<match> secret_at(std::string_view text, char previous) {
    if (const auto found = url_credentials(text))
        return found;
    if (is_alphanumeric(previous))
        return std::nullopt;
    if (const auto found = provider_token(text))
        return found;
    if (previous == '_' || previous == '-')
        return std::nullopt;
    const auto key = private_key(text);
    return key ? key : named_value(text);
}

} // namespace detail

/// Takes credentials out of text, knowing them by their form, their name, or their value in the environment.
class redactor {
public:
    explicit redactor(const environment& variables = environment::current()) {
        for (const auto& entry : variables.entries())
            if (is_credential_variable(before(entry, "=")))
                learn(std::string(after(entry, "=")));
    }

    /// A shorter value, such as "true", would match innocent text.
    void learn(std::string secret, std::size_t shortest = 8) {
        if (secret.size() < shortest)
            return;
        begins_secret_.set(static_cast<unsigned char>(secret.front()));
        known_.insert(std::move(secret));
    }

    /// One pass, however many values are known.
    std::string by_value(std::string_view text) const {
        std::string result;
        std::size_t copied = 0;
        for (std::size_t at = 0; at < text.size() && !known_.empty(); at = std::max(at + 1, copied)) {
            if (const auto length =
                    begins_secret_[static_cast<unsigned char>(text[at])] ? known_at(text.substr(at)) : 0) {
                result.append(text.substr(copied, at - copied)).append(redacted);
                copied = at + length;
            }
        }
        return result.append(text.substr(copied));
    }

    std::string operator()(std::string_view original) const {
        const auto text = by_value(original);
        std::string result;
        for (std::size_t at = 0; at < text.size();) {
            if (const auto found =
                    detail::secret_at(std::string_view(text).substr(at), at > 0 ? text[at - 1] : ' ')) {
                result.append(text, at, found->offset).append(redacted);
                at += found->offset + found->length;
            } else {
                result += text[at++];
            }
        }
        return result;
    }

    /// In a command line a value may hold spaces, or be the word after its name.
    strings operator()(const strings& argv) const {
        strings result;
        bool follows_name = false;
        for (const auto& word : argv) {
            const auto name = before(word, "=");
            const bool is_name = is_made_of(name, "_-/:.@") && is_credential_name(after_last(name, ":"));
            const bool is_login = !result.empty() && is_one_of(result.back(), {"-u", "--user"}) &&
                                  contains(word, ":") && !is_digit(word.front());
            if (is_login || (follows_name && !word.starts_with("--")))
                result.emplace_back(redacted);
            else if (is_name && name.size() < word.size())
                result.push_back(concat((*this)(name), '=', redacted));
            else
                result.push_back((*this)(word));
            // A bare word is a name only as npm spells its settings: `npm config set _auth VALUE`.
            follows_name =
                is_name && name.size() == word.size() && (name.starts_with('-') || contains(name, "_"));
        }
        return result;
    }

private:
    /// The length of the longest known value that the text starts with. It is the greatest that is not above
    /// the text, or else a beginning of what those two share.
    std::size_t known_at(std::string_view text) const {
        for (auto below = known_.lower_bound(text); below != known_.end() && !text.empty();
             below = known_.lower_bound(text)) {
            if (text.starts_with(*below))
                return below->size();
            text = {text.begin(), std::ranges::mismatch(text, *below).in1};
        }
        return 0;
    }

    std::set<std::string, std::greater<>> known_;
    std::bitset<256> begins_secret_;
};

} // namespace cruft::secrets
