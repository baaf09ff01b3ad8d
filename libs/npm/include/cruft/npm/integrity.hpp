#pragma once

#include <cruft/core/text.hpp>

#include <boost/algorithm/hex.hpp>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

// Subresource integrity: hashes such as `sha512-BASE64`, with spaces between them.
namespace cruft::npm {

inline std::string to_base64(std::string_view bytes) {
    namespace codec = boost::archive::iterators;
    using encoder = codec::base64_from_binary<codec::transform_width<const char*, 6, 8>>;
    return std::string(encoder(bytes.data()), encoder(bytes.data() + bytes.size()))
        .append((3 - bytes.size() % 3) % 3, '=');
}

/// Like Node's, it skips what is not base64.
inline std::string from_base64(std::string text) {
    namespace codec = boost::archive::iterators;
    using decoder = codec::transform_width<codec::binary_from_base64<const char*>, 8, 6>;
    std::erase_if(text, [](char c) { return !is_made_of({&c, 1}, "+/"); });
    const auto size = text.size() * 3 / 4;
    text.append((4 - text.size() % 4) % 4, 'A');
    return std::string(decoder(text.c_str()), decoder(text.c_str() + text.size())).substr(0, size);
}

inline std::string integrity_of_shasum(std::string_view hex) {
    const bool is_sha1 =
        hex.size() == 40 && hex.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    return is_sha1 ? "sha1-" + to_base64(boost::algorithm::unhex(std::string(hex))) : "";
}

/// Whether content that passes `claimed` must be what `trusted` describes; nothing if they cannot be
/// compared. npm accepts any hash of the strongest algorithm, so each of those has to be trusted.
inline std::optional<bool> vouches_for(std::string_view trusted, std::string_view claimed) {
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

} // namespace cruft::npm
