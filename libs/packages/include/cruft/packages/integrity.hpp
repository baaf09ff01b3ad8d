#pragma once

#include <cruft/core/text/base64.hpp>

#include <boost/algorithm/hex.hpp>

// Subresource integrity: hashes such as `sha512-BASE64`, with spaces between them.
namespace cruft::packages {

inline std::string integrity_of_shasum(std::string_view hex) {
    const bool is_sha1 =
        hex.size() == 40 && hex.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    return is_sha1 ? "sha1-" + to_base64(boost::algorithm::unhex(std::string(hex))) : "";
}

/// The first hash of the strongest algorithm. Empty if there is none.
inline std::string strongest_hash(std::string_view integrity) {
    for (const char* algorithm : {"sha512-", "sha384-", "sha256-", "sha1-"})
        for (const auto hash : split(integrity, ' '))
            if (hash.starts_with(algorithm))
                return std::string(before(hash, "?"));
    return {};
}

/// Whether content that passes `claimed` must be what `trusted` describes; nothing if they cannot be
/// compared. npm accepts any hash of the strongest algorithm, so each of those has to be trusted.
inline std::optional<bool> agrees_with(std::string_view trusted, std::string_view claimed) {
    for (const char* algorithm : {"sha512-", "sha384-", "sha256-", "sha1-"}) {
        if (!contains(claimed, algorithm))
            continue;
        if (!contains(trusted, algorithm))
            return std::nullopt;
        return std::ranges::all_of(split(claimed, ' '), [&](std::string_view hash) {
            return !contains(hash, algorithm) || includes(split(trusted, ' '), hash);
        });
    }
    return false;
}

} // namespace cruft::packages
