#pragma once

#include <cruft/executor/service.hpp>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>

#include <netinet/tcp.h>

// One client, on a thread of its own. Tools block on files and processes, and so need threads in any case.
namespace cruft::executor {

struct http_settings {
    std::string token;
    std::chrono::seconds timeout{30}; ///< For an idle client, and for each request and answer.
};

/// In a time that depends only on the length of what was offered.
inline bool is_same_secret(std::string_view offered, std::string_view secret) {
    volatile std::size_t difference = offered.size() ^ secret.size();
    for (std::size_t at = 0; at < offered.size(); ++at)
        difference = difference | static_cast<unsigned char>(offered[at] ^ secret[at % secret.size()]);
    return difference == 0;
}

inline std::string http_message(reply answer, bool keeps_alive, bool has_body = true) {
    const auto body = json_line(std::move(answer.body));
    const auto phrase = boost::beast::http::obsolete_reason(boost::beast::http::int_to_status(answer.status));
    std::string advice;
    if (answer.status == 401)
        advice = "\r\nWWW-Authenticate: Bearer";
    else if (answer.status == 503)
        advice = "\r\nRetry-After: 1";
    return concat("HTTP/1.1 ", answer.status, ' ', std::string_view(phrase),
                  "\r\nContent-Type: application/json\r\nContent-Length: ", body.size(), advice,
                  keeps_alive ? "\r\nConnection: keep-alive\r\n\r\n" : "\r\nConnection: close\r\n\r\n",
                  has_body ? std::string_view(body) : "");
}

class http_connection {
public:
    http_connection(int socket, service& tools, const http_settings& options,
                    const process::cancellation& draining)
        : socket_(socket), tools_(tools), options_(options), draining_(draining) {
        // Calls return now and then, to look at the clock.
        const timeval tick{0, 200'000};
        const int on = 1;
        ::setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof tick);
        ::setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof tick);
        ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }

    void serve() {
        try {
            while (await_request() && serve_request()) {
            }
        } catch (const refusal& problem) {
            send(http_message(reply::of(problem), false));
            linger();
        }
    }

private:
    using clock = std::chrono::steady_clock;
    using parser = boost::beast::http::request_parser<boost::beast::http::string_body>;
    enum class arrival { bytes, nothing, end };

    arrival receive() {
        std::array<char, 16'384> piece; // NOLINT: filled by the call
        const auto got = ::recv(socket_, piece.data(), piece.size(), 0);
        if (got <= 0)
            return got < 0 && (errno == EAGAIN || errno == EINTR) ? arrival::nothing : arrival::end;
        pending_.append(piece.data(), static_cast<std::size_t>(got));
        return arrival::bytes;
    }

    bool send(std::string_view bytes) const {
        for (const auto deadline = clock::now() + options_.timeout; !bytes.empty();) {
            const auto sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
            bytes.remove_prefix(sent > 0 ? static_cast<std::size_t>(sent) : 0);
            if ((sent < 0 && errno != EAGAIN && errno != EINTR) ||
                (!bytes.empty() && clock::now() > deadline))
                return false;
        }
        return true;
    }

    /// Closing on unread bytes would reset the connection, and the client might lose the answer.
    void linger() {
        ::shutdown(socket_, SHUT_WR);
        for (const auto deadline = clock::now() + std::chrono::seconds(2);
             clock::now() < deadline && receive() != arrival::end;)
            pending_.clear();
    }

    bool await_request() {
        for (const auto deadline = clock::now() + options_.timeout; pending_.empty();)
            if (const auto got = receive();
                got == arrival::end ||
                (got == arrival::nothing && (draining_.is_requested() || clock::now() > deadline)))
                return false;
        return true;
    }

    /// The deadline is for all of a request, so that a trickle cannot hold a thread.
    void read_until(parser& request, clock::time_point deadline, bool whole) {
        namespace http = boost::beast::http;
        while (!(whole ? request.is_done() : request.is_header_done())) {
            boost::beast::error_code problem = http::error::need_more;
            if (!pending_.empty())
                pending_.erase(
                    0, request.put(boost::asio::const_buffer(pending_.data(), pending_.size()), problem));
            if (problem == http::error::body_limit || problem == http::error::header_limit ||
                pending_.size() > 65'536)
                throw refusal(fault::too_large, "the request is larger than the limit of ",
                              problem == http::error::body_limit ? tools_.host().request_max_bytes
                                                                 : max_header_bytes,
                              " bytes");
            if (problem && problem != http::error::need_more)
                throw refusal(fault::invalid_request, "this is not HTTP: ", problem.message());
            if (problem && receive() == arrival::end)
                throw refusal(fault::invalid_request, "the request is incomplete");
            if (problem && clock::now() > deadline)
                throw refusal(fault::too_slow, "the request took more than ", options_.timeout.count(),
                              " s to arrive");
        }
    }

    bool serve_request() {
        namespace http = boost::beast::http;
        const auto deadline = clock::now() + options_.timeout;
        parser request;
        request.header_limit(max_header_bytes);
        request.body_limit(tools_.host().request_max_bytes);
        read_until(request, deadline, false);
        auto& message = request.get();
        const std::string path(before(message.target(), "?"));
        const bool is_get = message.method() == http::verb::get || message.method() == http::verb::head;
        const bool is_health = is_get && is_one_of(path, {"/healthz", "/readyz"});
        // Before the body, which a stranger need not be heard out on.
        const std::string_view offered = message[http::field::authorization];
        if (!is_health && (lowercase(before(offered, " ")) != "bearer" ||
                           !is_same_secret(trim(after(offered, " ")), options_.token)))
            throw refusal(fault::auth_failed, "send the token as \"Authorization: Bearer TOKEN\"");
        if (!request.is_done() && boost::beast::iequals(message[http::field::expect], "100-continue"))
            send("HTTP/1.1 100 Continue\r\n\r\n");
        read_until(request, deadline, true);
        auto answer = is_health ? health_at(path) : route(path, message);
        const bool keeps_alive = message.keep_alive() && !draining_.is_requested();
        return send(http_message(std::move(answer), keeps_alive, message.method() != http::verb::head)) &&
               keeps_alive;
    }

    reply health_at(std::string_view path) const {
        return path == "/readyz" ? tools_.readiness() : reply{200, {{"ok", true}, {"service", "crew-node"}}};
    }

    reply route(std::string_view path, parser::value_type& message) const {
        if (path == "/v1/tools/execute" && message.method() == boost::beast::http::verb::post)
            return execute(std::move(message.body()));
        if (path.starts_with("/v1/node/"))
            return reply::of(refusal(fault::not_implemented, "node registration is not implemented"));
        return reply::of(
            refusal(fault::not_found, "there is no such route; tools are at POST /v1/tools/execute"));
    }

    reply execute(std::string body) const {
        const process::cancellation on_disconnect([&] {
            char byte = 0;
            const auto got = ::recv(socket_, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
            return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
        });
        std::optional<document> parsed;
        return tools_.execute(
            [&](request& asked) {
                const document_node root =
                    parsed.emplace(parse_json(std::move(body), "the request")).object();
                asked.id = read_or<std::string>(root["requestId"], "");
                asked.tool = read_as<std::string>(root.required("tool"));
                asked.root = read_or<std::string>(root["root"], ".");
                asked.policy = read_or<request_policy>(root["policy"], {});
                asked.input = root["input"];
            },
            on_disconnect);
    }

    static constexpr std::uint32_t max_header_bytes = 16'384;

    int socket_;
    service& tools_;
    const http_settings& options_;
    const process::cancellation& draining_;
    std::string pending_;
};

} // namespace cruft::executor
