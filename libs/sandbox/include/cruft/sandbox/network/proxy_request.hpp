#pragma once

#include <cruft/core/separate_compilation.hpp>
#include <cruft/sandbox/network/address.hpp>

namespace cruft::sandbox {

inline constexpr std::size_t max_request_head = 65536;

/// What a client asks of an HTTP proxy.
struct proxy_request {
    destination target;
    bool is_tunnel = false;
    std::string method{};
    std::string path{};
    /// The protocol and the header lines, for one request only and with `Host` set to the target.
    std::string rest{};
    std::size_t body_size = 0;
    bool is_chunked = false;

    /// `head` ends with its empty line. Whatever the next hop might frame differently is refused.
    CRUFT_DECL static std::optional<proxy_request> parse(std::string_view head);
};

} // namespace cruft::sandbox

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/sandbox/network/impl/proxy_request.hpp>
#endif
