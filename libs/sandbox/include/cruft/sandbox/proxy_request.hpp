#pragma once

#include <cruft/core/url.hpp>
#include <cruft/sandbox/address.hpp>

namespace cruft::sandbox {

inline constexpr std::size_t max_request_head = 65536;

/// What a client asks of an HTTP proxy.
struct proxy_request {
    destination target;
    bool is_tunnel = false;
    std::string method{};
    std::string path{};
    std::string rest{}; ///< The protocol and the header lines, for one request only and with `Host` set to
                        ///< the target.

    std::size_t body_size = 0;
    bool is_chunked = false;

    /// `head` ends with its empty line.
    static std::optional<proxy_request> parse(std::string_view head) {
        const auto words = split(before(head, "\r\n"), ' ');
        if (words.size() != 3 || !is_one_of(words[2], {"HTTP/1.0", "HTTP/1.1"}) || words[0].empty() ||
            !is_made_of(words[0], "-") ||
            before_any(replace_all(head, "\r\n", ""), "\r\n").size() != replace_all(head, "\r\n", "").size())
            return std::nullopt;
        const bool is_tunnel = words[0] == "CONNECT";
        const auto authority = is_tunnel ? words[1] : before_any(after(words[1], "://"), "/?");
        auto target = destination::parse(authority);
        if (!target || target->host.starts_with('*') ||
            (is_tunnel ? !target->port : lowercase(before(words[1], "://")) != "http"))
            return std::nullopt;
        target->port = target->port.value_or(80);
        if (is_tunnel)
            return proxy_request{*target, true};
        const auto path = after(words[1], "://").substr(authority.size());
        proxy_request result{*target, false, std::string(words[0]),
                             concat(path.starts_with('/') ? "" : "/", path),
                             concat(words[2], "\r\nHost: ", authority, "\r\nConnection: close\r\n")};
        std::optional<std::size_t> length;
        for (const auto line : split(after(head, "\r\n"), '\n')) {
            const auto name = lowercase(before(line, ":"));
            if (trim(line).empty() || is_one_of(name, {"host", "connection"}) || name.starts_with("proxy-"))
                continue;
            // Whatever the next hop might frame differently is refused.
            if (name.empty() || !contains(line, ":") || !is_made_of(name, "-_.") ||
                (name == "content-length" && length))
                return std::nullopt;
            if (name == "content-length" && !(length = parse_number<std::size_t>(trim(after(line, ":")))))
                return std::nullopt;
            result.is_chunked = result.is_chunked || name == "transfer-encoding";
            result.rest += concat(line, '\n');
        }
        result.body_size = length.value_or(0);
        return result;
    }
};

} // namespace cruft::sandbox
