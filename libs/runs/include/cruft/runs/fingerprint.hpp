#pragma once

#include <cruft/core/text/sha256.hpp>

namespace cruft::runs {

inline std::string fingerprint_of(std::string_view path, std::string_view content_hash) {
    return sha256().field(path).field(content_hash).hex().substr(0, 32);
}

} // namespace cruft::runs
