#pragma once

#include <cruft/core/separate_compilation.hpp>
#include <cruft/core/text/strings.hpp>

namespace cruft {

/// All are empty for what is no URL with a host, or could be read in more than one way.
struct url_parts {
    std::string scheme{};    ///< In lower case.
    std::string authority{}; ///< Host and port, without credentials.
    std::string path{};      ///< Percent-encoded.

    std::string_view host() const {
        return authority.starts_with('[') ? trim(before(authority, "]"), "[") : before(authority, ":");
    }

    /// Host and port as a browser spells them: in lower case, and without the scheme's own port.
    std::string server() const {
        return lowercase(without_suffix(authority, scheme == "http" ? ":80" : ":443"));
    }

    bool is_loopback() const {
        const bool numeric = host().find_first_not_of("0123456789.") == std::string_view::npos;
        return is_one_of(host(), {"localhost", "::1"}) || (numeric && host().starts_with("127."));
    }
};

/// Takes blanks, letters beyond ASCII and the like as package managers do, which encode them.
CRUFT_DECL url_parts split_url(std::string_view url);

/// The URL without a password or token. The user `git` is neither. This must work on any text, since what is
/// no valid URL is shown too.
inline std::string without_credentials(std::string_view url) {
    const auto authority = before(after(url, "://"), "/");
    if (!contains(authority, "@") || before(authority, "@") == "git")
        return std::string(url);
    return concat(before(url, "://"), "://", after(url, "://").substr(authority.rfind('@') + 1));
}

CRUFT_DECL std::string percent_encoded_path(std::string_view path);

/// A text with a `%` that begins no escape is left as it is.
CRUFT_DECL std::string percent_decoded(std::string_view text);

} // namespace cruft

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/core/text/impl/url.hpp>
#endif
