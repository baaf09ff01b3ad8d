#pragma once

#include <cruft/core/text/base64.hpp>
#include <cruft/core/text/url.hpp>
#include <cruft/sandbox/network/proxy_request.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/report/denial.hpp>

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

// The only way out of a sandbox: connections to granted hosts, made and carried by the supervisor.
// Every call here blocks, and is made on a thread of its connection's own.
namespace cruft::sandbox {

inline bool send_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto sent = uninterrupted([&] { return ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
        if (sent < 0)
            return false;
        bytes.remove_prefix(static_cast<std::size_t>(sent));
    }
    return true;
}

/// Reads up to the empty line and no further. Nothing if it does not come.
inline std::optional<std::string> receive_head(int fd) {
    std::string head;
    for (char c = 0; !head.ends_with("\r\n\r\n"); head += c)
        if (head.size() == max_request_head || ::recv(fd, &c, 1, 0) != 1)
            return std::nullopt;
    return head;
}

/// Carries bytes both ways until both have ended, and no more than `most` from `one`. Neither way waits for
/// the other.
inline void relay(int one, int other, std::size_t most = SIZE_MAX) {
    struct way {
        int from;
        int to;
        std::size_t left;
        std::string pending{};
        bool is_open = left != 0;

        pollfd awaited() const {
            if (!is_open)
                return {-1, 0, 0};
            return pending.empty() ? pollfd{from, POLLIN, 0} : pollfd{to, POLLOUT, 0};
        }
    };
    std::array ways{way{one, other, most}, way{other, one, SIZE_MAX}};
    std::vector<char> buffer(65536);
    while (ways[0].is_open || ways[1].is_open) {
        std::array waits{ways[0].awaited(), ways[1].awaited()};
        ::poll(waits.data(), waits.size(), -1);
        for (std::size_t i = 0; i < 2; ++i) {
            auto& [from, to, left, pending, is_open] = ways.at(i);
            if (waits.at(i).revents == 0)
                continue;
            const bool reads = pending.empty();
            const auto count = reads
                                   ? ::recv(from, buffer.data(), std::min(buffer.size(), left), MSG_DONTWAIT)
                                   : ::send(to, pending.data(), pending.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
            if (count > 0) {
                reads ? pending.assign(buffer.data(), static_cast<std::size_t>(count))
                      : pending.erase(0, static_cast<std::size_t>(count));
                left -= reads ? static_cast<std::size_t>(count) : 0;
                is_open = left != 0 || !pending.empty();
            } else if (count == 0 || errno != EAGAIN) {
                is_open = false;
                ::shutdown(to, SHUT_WR);
            }
        }
    }
}

class gateway {
public:
    struct link {
        descriptor socket;
        int failure = 0; ///< An errno, where there is no socket.
        std::optional<std::string>
            proxy_headers{}; ///< Set if the other end is the user's proxy, and awaits a request.
    };

    /// `outside` is the user's own environment, which names their proxy.
    gateway(const grants& granted, environment outside, denial_log& log)
        : granted_(granted), outside_(std::move(outside)), log_(log) {}

    link open_tunnel(const destination& wanted) const {
        auto way = open(wanted, "https_proxy");
        if (!way.proxy_headers)
            return way;
        send_all(way.socket.get(), concat("CONNECT ", wanted.text(), " HTTP/1.1\r\nHost: ", wanted.text(),
                                          "\r\n", *way.proxy_headers, "\r\n"));
        const bool is_through = after(receive_head(way.socket.get()).value_or(""), " ").starts_with("200");
        return is_through ? link{std::move(way.socket)} : link{{}, ECONNREFUSED};
    }

    /// Answers one client as an HTTP proxy.
    void serve(int client) const {
        const auto refuse = [&](std::string_view status, const std::string& why) {
            send_all(client, concat("HTTP/1.1 ", status, "\r\nConnection: close\r\nContent-Length: ",
                                    why.size() + 8, "\r\n\r\ncruft: ", why, '\n'));
        };
        const auto asked = proxy_request::parse(receive_head(client).value_or(""));
        if (!asked)
            return refuse("400 Bad Request", "expected CONNECT, or a request for an http URL");
        const auto way = asked->is_tunnel ? open_tunnel(asked->target) : open(asked->target, "http_proxy");
        if (way.failure == EACCES)
            return refuse("403 Forbidden", asked->target.text() + " is not granted to this sandbox");
        if (way.proxy_headers && asked->is_chunked)
            return refuse("411 Length Required",
                          "a request through an upstream proxy needs a Content-Length");
        if (!way.socket)
            return refuse("502 Bad Gateway", concat(asked->target.text(), ": ", describe_errno(way.failure)));
        if (asked->is_tunnel)
            send_all(client, "HTTP/1.1 200 Connection established\r\n\r\n");
        else
            send_all(way.socket.get(),
                     concat(asked->method, ' ', way.proxy_headers ? "http://" + asked->target.text() : "",
                            asked->path, ' ', asked->rest, way.proxy_headers.value_or(""), "\r\n"));
        // The user's proxy would take a second request, for any host, so only this one's body is passed on.
        relay(client, way.socket.get(), way.proxy_headers ? asked->body_size : SIZE_MAX);
    }

private:
    link open(const destination& wanted, const char* proxy_variable) const {
        if (!granted_.has_host(wanted)) {
            log_.add(denied_host(wanted));
            return {{}, EACCES};
        }
        if (const auto proxy = upstream_for(wanted, proxy_variable))
            return open_upstream(*proxy);
        // The name is resolved once, and what is checked is what is connected to.
        auto addresses = resolve(wanted);
        const auto is_barred = [&](const endpoint& place) {
            return !place.address.is_public() && !granted_.has_host(destination::of(place));
        };
        if (!addresses.empty() && std::ranges::all_of(addresses, is_barred)) {
            auto entry = denied_host(destination::of(addresses.front()));
            entry.target =
                concat(wanted.text(), ", which is the private address ", addresses.front().address.text());
            log_.add(entry);
            return {{}, EACCES};
        }
        std::erase_if(addresses, is_barred);
        return connect_to_any(addresses);
    }

    std::optional<std::string> setting(const std::string& name) const {
        for (const auto& entry : outside_.entries())
            if (lowercase(before(entry, "=")) == name && !after(entry, "=").empty())
                return std::string(after(entry, "="));
        return std::nullopt;
    }

    std::optional<std::string> upstream_for(const destination& wanted, const char* proxy_variable) const {
        const auto exceptions = setting("no_proxy").value_or("");
        for (const auto entry : split(exceptions, ',')) {
            const auto rule = lowercase(trim(entry, " .*"));
            if (trim(entry) == "*" || rule == wanted.host || rule == wanted.text() ||
                (!rule.empty() && wanted.host.ends_with('.' + rule)))
                return std::nullopt;
        }
        if (wanted.host == "localhost" || wanted.address().value_or(ip_address()).is_loopback())
            return std::nullopt;
        const auto proxy = setting(proxy_variable);
        return proxy ? proxy : setting("all_proxy");
    }

    static link open_upstream(const std::string& given) {
        const auto address = contains(given, "://") ? given : "http://" + given;
        auto proxy = destination::parse(split_url(address).authority);
        if (!proxy || split_url(address).scheme != "http")
            return {{}, EPROTONOSUPPORT};
        proxy->port = proxy->port.value_or(80);
        auto way = connect_to_any(resolve(*proxy));
        const auto authority = before(after(address, "://"), "/");
        if (way.socket)
            way.proxy_headers =
                contains(authority, "@")
                    ? concat("Proxy-Authorization: Basic ",
                             to_base64(percent_decoded(authority.substr(0, authority.rfind('@')))), "\r\n")
                    : "";
        return way;
    }

    static link connect_to_any(const std::vector<endpoint>& addresses) {
        int cause = EHOSTUNREACH;
        for (const auto& place : addresses) {
            descriptor socket(::socket(place.natural_family(), SOCK_STREAM, 0));
            const auto address = place.for_family(place.natural_family());
            const timeval timeout{10, 0}, none{};
            const int on = 1;
            ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
            ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
            if (::connect(socket.get(), address.get(), address.size) == 0 &&
                ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &none, sizeof none) == 0)
                return {std::move(socket)};
            cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
        }
        return {{}, cause};
    }

    const grants& granted_;
    environment outside_;
    denial_log& log_;
};

} // namespace cruft::sandbox
