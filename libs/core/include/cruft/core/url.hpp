#pragma once

#include <cruft/core/text.hpp>

namespace cruft {

/// The parts of a URL as they are written. Lockfiles hold URLs that a strict parser refuses and npm does not.
struct url_parts {
    std::string_view scheme;
    std::string_view authority; ///< Host and port, without credentials.
    std::string_view path;

    std::string_view host() const {
        return authority.starts_with('[') ? before(authority.substr(1), "]") : before(authority, ":");
    }

    /// Host and port as a browser spells them: in lower case, and without the scheme's own port.
    std::string server() const {
        return lowercase(without_suffix(authority, lowercase(scheme) == "http" ? ":80" : ":443"));
    }

    bool is_loopback() const {
        const bool numeric = host().find_first_not_of("0123456789.") == std::string_view::npos;
        return is_one_of(host(), {"localhost", "::1"}) || (numeric && host().starts_with("127."));
    }
};

inline url_parts split_url(std::string_view url) {
    const auto scheme = before(url, "://");
    if (scheme.size() == url.size())
        return {};
    const auto rest = before_any(url.substr(scheme.size() + 3), "?#");
    const auto slash = before_any(rest, "/\\").size();
    return {scheme, after_last(rest.substr(0, slash), "@"), rest.substr(slash)};
}

/// The URL without a password or token. The user `git` is neither.
inline std::string without_credentials(std::string_view url) {
    const auto authority = before(after(url, "://"), "/");
    if (!contains(authority, "@") || before(authority, "@") == "git")
        return std::string(url);
    return concat(before(url, "://"), "://", after(url, "://").substr(authority.rfind('@') + 1));
}

inline std::string percent_encoded_path(std::string_view path) {
    std::string text;
    for (const char c : path)
        text += is_made_of({&c, 1}, "/-._~")
                    ? concat(c)
                    : '%' + hex_digits(static_cast<unsigned char>(c), "0123456789ABCDEF");
    return text;
}

inline std::string percent_decoded(std::string_view text) {
    std::string result(before(text, "%"));
    for (auto at = result.size(); at < text.size(); ++at) {
        unsigned char byte = 0;
        const bool escaped =
            text[at] == '%' && at + 2 < text.size() &&
            std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16).ptr == &text[at + 1] + 2;
        result += escaped ? static_cast<char>(byte) : text[at];
        at += escaped ? 2 : 0;
    }
    return result;
}

} // namespace cruft
