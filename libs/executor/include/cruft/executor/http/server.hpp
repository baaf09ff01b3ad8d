#pragma once

#include <cruft/executor/http/connection.hpp>
#include <cruft/executor/request_pool.hpp>
#include <poll.h>

namespace cruft::executor {

inline constexpr std::size_t max_connections = 256;

class http_server {
public:
    http_server(const std::string& host, std::uint16_t port) {
        const auto places = sandbox::resolve({std::string(trim(host, "[]")), port});
        if (places.empty())
            throw error(failure::usage, "there is no address for \"", host, '"');
        auto address = places.front().for_family(places.front().natural_family());
        listener_ = descriptor(::socket(address.family(), SOCK_STREAM, 0));
        const int on = 1;
        ::setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        ::fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
        auto* raw = reinterpret_cast<sockaddr*>(&address.storage);
        if (::bind(listener_.get(), raw, address.size) != 0 || ::listen(listener_.get(), SOMAXCONN) != 0 ||
            ::getsockname(listener_.get(), raw, &address.size) != 0)
            throw_errno(failure::unavailable, "cannot listen on ", host, ':', port);
        url_ = "http://" + sandbox::destination::of(sandbox::endpoint::of(address).value()).text();
    }

    const std::string& url() const { return url_; }

    /// Once `draining` is requested it takes no more, and returns when the calls under way are answered.
    void serve(service& tools, const http_settings& options, const process::cancellation& draining) {
        request_pool clients(max_connections);
        while (!draining.is_requested()) {
            pollfd source{listener_.get(), POLLIN, 0};
            if (::poll(&source, 1, 100) <= 0)
                continue;
            const auto client = std::make_shared<descriptor>(::accept(listener_.get(), nullptr, nullptr));
            if (!*client) {
                ::usleep(10'000); // Most likely out of descriptors, which polling again would not change.
                continue;
            }
            ::fcntl(client->get(), F_SETFL, 0);
            if (clients.try_start(
                    [&, client] { http_connection(client->get(), tools, options, draining).serve(); }))
                continue;
            const auto message = http_message(reply::of(refusal(fault::busy, "there are ", max_connections,
                                                                " connections already; try again")),
                                              false);
            ::send(client->get(), message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
            ::shutdown(client->get(), SHUT_WR);
        }
        listener_.close();
    }

private:
    descriptor listener_;
    std::string url_;
};

} // namespace cruft::executor
