#pragma once

#include <cruft/core/text/strings.hpp>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace cruft {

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

} // namespace cruft
