#pragma once

#include <cruft/sandbox/network/proxy_request.hpp>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace cruft::sandbox {
namespace detail {

using head_parser = boost::beast::http::request_parser<boost::beast::http::empty_body>;

inline bool read_request_head(head_parser& parser, std::string_view head) {
    // Beast would join a folded line to the one before it, and the next hop might not.
    if (contains(head, "\r\n ") || contains(head, "\r\n\t"))
        return false;
    parser.header_limit(max_request_head);
    parser.body_limit(UINT64_MAX);
    boost::beast::error_code invalid;
    parser.put(boost::asio::const_buffer(head.data(), head.size()), invalid);
    return !invalid && parser.is_header_done() &&
           parser.get().count(boost::beast::http::field::content_length) <= 1;
}

/// Less those that were meant for the proxy.
inline std::string forwarded_headers(const head_parser& parser) {
    std::string lines;
    for (const auto& field : parser.get()) {
        const std::string_view name = field.name_string(), value = field.value();
        if (!is_one_of(lowercase(name), {"host", "connection"}) && !lowercase(name).starts_with("proxy-"))
            lines += concat(name, ": ", value, "\r\n");
    }
    return lines;
}

} // namespace detail

CRUFT_DECL std::optional<proxy_request> proxy_request::parse(std::string_view head) {
    namespace http = boost::beast::http;
    detail::head_parser parser;
    if (!detail::read_request_head(parser, head))
        return std::nullopt;
    const auto& message = parser.get();
    const std::string_view address = message.target();
    const bool is_tunnel = message.method() == http::verb::connect;
    const auto authority = is_tunnel ? address : before_any(after(address, "://"), "/?");
    auto target = destination::parse(authority);
    if (!target || target->host.starts_with('*'))
        return std::nullopt;
    if (is_tunnel)
        return target->port ? std::optional(proxy_request{.target = *target, .is_tunnel = true})
                            : std::nullopt;
    if (lowercase(before(address, "://")) != "http")
        return std::nullopt;
    target->port = target->port.value_or(80);
    const auto path = after(address, "://").substr(authority.size());
    return proxy_request{.target = *target,
                         .method = std::string(message.method_string()),
                         .path = concat(path.starts_with('/') ? "" : "/", path),
                         .rest = concat("HTTP/1.", message.version() % 10, "\r\nHost: ", authority,
                                        "\r\nConnection: close\r\n", detail::forwarded_headers(parser)),
                         .body_size = parser.content_length().value_or(0),
                         .is_chunked = message.count(http::field::transfer_encoding) != 0};
}

} // namespace cruft::sandbox
