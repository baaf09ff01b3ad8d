#pragma once

#include <cruft/core/text/strings.hpp>

// The numbers in git's binary files.
namespace cruft::git::detail {

inline std::size_t big_endian(std::string_view bytes) {
    std::size_t number = 0;
    for (const char byte : bytes)
        number = number << 8U | static_cast<unsigned char>(byte);
    return number;
}

/// Takes a number of variable length from the start of `rest`.
inline std::size_t take_count(std::string_view& rest) {
    std::size_t count = 0;
    for (bool is_first = true; !rest.empty(); is_first = false) {
        const auto byte = static_cast<unsigned char>(rest.front());
        rest.remove_prefix(1);
        count = (is_first ? 0 : (count + 1) << 7U) + (byte & 127U);
        if (byte < 128)
            break;
    }
    return count;
}

} // namespace cruft::git::detail
