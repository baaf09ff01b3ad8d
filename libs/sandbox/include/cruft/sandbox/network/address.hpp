#pragma once

#include <cruft/core/text/strings.hpp>

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace cruft::sandbox {

/// An IP address. One of version 4 is held in its IPv6 form, so that no spelling escapes a comparison.
struct ip_address {
    std::array<std::uint8_t, 16> bytes{};

    static ip_address v4(std::uint8_t a, std::uint8_t b, std::uint8_t c, std::uint8_t d) {
        return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, a, b, c, d}};
    }

    static ip_address loopback_v4() { return v4(127, 0, 0, 1); }
    static ip_address loopback_v6() { return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}}; }

    static std::optional<ip_address> parse(const std::string& text) {
        auto address = v4(0, 0, 0, 0);
        if (::inet_pton(AF_INET, text.c_str(), &address.bytes[12]) == 1 ||
            ::inet_pton(AF_INET6, text.c_str(), address.bytes.data()) == 1)
            return address;
        return std::nullopt;
    }

    bool is_v4() const { return std::equal(bytes.begin(), bytes.begin() + 12, loopback_v4().bytes.begin()); }
    bool is_any() const { return *this == ip_address() || *this == v4(0, 0, 0, 0); }
    bool is_loopback() const { return is_v4() ? bytes[12] == 127 : *this == loopback_v6(); }

    /// False for loopback, private, link-local, shared, multicast and reserved addresses.
    bool is_public() const {
        const auto a = bytes[12], b = bytes[13];
        if (is_v4())
            return !(a == 0 || a == 10 || a == 127 || a >= 224 || (a == 100 && b >= 64 && b < 128) ||
                     (a == 169 && b == 254) || (a == 172 && b >= 16 && b < 32) ||
                     (a == 192 && (b == 168 || (b == 0 && bytes[14] == 0))) ||
                     (a == 198 && (b == 18 || b == 19)));
        if (bytes[0] == 0 && bytes[1] == 0x64 && bytes[2] == 0xFF && bytes[3] == 0x9B) // NAT64
            return v4(a, b, bytes[14], bytes[15]).is_public();
        const bool is_6to4 = bytes[0] == 0x20 && bytes[1] == 0x02;
        return (bytes[0] & 0xE0) == 0x20 && !is_6to4;
    }

    std::string text() const {
        std::array<char, INET6_ADDRSTRLEN> buffer{};
        return ::inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes.at(is_v4() ? 12 : 0), buffer.data(),
                           buffer.size());
    }

    auto operator<=>(const ip_address&) const = default;
};

/// A socket address of any family, as the kernel takes it.
struct socket_address {
    sockaddr_storage storage{};
    socklen_t size = sizeof storage;

    int family() const { return storage.ss_family; }
    sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }

    template <class Form>
    Form as() const {
        Form form{};
        std::memcpy(&form, &storage, sizeof form);
        return form;
    }

    template <class Form>
    static socket_address of(const Form& form) {
        socket_address address{.size = sizeof form};
        std::memcpy(&address.storage, &form, sizeof form);
        return address;
    }

    static socket_address of_socket(int fd) {
        socket_address address;
        if (::getsockname(fd, address.get(), &address.size) != 0)
            address.size = 0;
        return address;
    }
};

struct endpoint {
    ip_address address;
    std::uint16_t port = 0;

    static std::optional<endpoint> of(const socket_address& given) {
        endpoint result{ip_address::v4(0, 0, 0, 0)};
        if (given.family() == AF_INET) {
            const auto form = given.as<sockaddr_in>();
            std::memcpy(&result.address.bytes[12], &form.sin_addr, 4);
            result.port = ntohs(form.sin_port);
        } else if (given.family() == AF_INET6) {
            const auto form = given.as<sockaddr_in6>();
            std::memcpy(result.address.bytes.data(), &form.sin6_addr, 16);
            result.port = ntohs(form.sin6_port);
        }
        return given.family() == AF_INET || given.family() == AF_INET6 ? std::optional(result) : std::nullopt;
    }

    int natural_family() const { return address.is_v4() ? AF_INET : AF_INET6; }

    socket_address for_family(int family) const {
        if (family == AF_INET && address.is_v4()) {
            sockaddr_in form{};
            form.sin_family = AF_INET;
            form.sin_port = htons(port);
            std::memcpy(&form.sin_addr, &address.bytes[12], 4);
            return socket_address::of(form);
        }
        sockaddr_in6 form{};
        form.sin6_family = AF_INET6;
        form.sin6_port = htons(port);
        std::memcpy(&form.sin6_addr, address.bytes.data(), 16);
        return socket_address::of(form);
    }

    auto operator<=>(const endpoint&) const = default;
};

/// A host, by name or by address, and perhaps a port.
struct destination {
    std::string host;
    std::optional<std::uint16_t> port{};

    /// `NAME`, `NAME:PORT`, `[IPV6]:PORT`, and `*.NAME` for a rule. Names and addresses come out in one
    /// spelling.
    static std::optional<destination> parse(std::string_view text) {
        const bool is_bracketed = text.starts_with('[') && contains(text, "]");
        auto host = std::ranges::count(text, ':') > 1 ? text : before(text, ":");
        if (is_bracketed)
            host = before(text.substr(1), "]");
        const auto rest = text.substr(host.size() + (is_bracketed ? 2 : 0));
        destination result{lowercase(without_suffix(host, ".")),
                           parse_number<std::uint16_t>(without_prefix(rest, ":"))};
        if ((!rest.empty() && (!rest.starts_with(':') || result.port.value_or(0) == 0)) ||
            !is_made_of(host, ".-_:*"))
            return std::nullopt;
        if (const auto address = result.address())
            return destination{address->text(), result.port};
        const auto name = without_prefix(result.host, "*.");
        // A resolver would take a name that ends in a number for an address.
        if (name.size() > 253 || !is_made_of(name, ".-_") || includes(split(name, '.'), "") ||
            is_digit(after_last(name, ".").front()))
            return std::nullopt;
        return result;
    }

    static destination of(const endpoint& place) { return {place.address.text(), place.port}; }
    /// A rule that no text parses to, so that no file can grant it.
    static destination every_public_host() { return {"*"}; }
    std::optional<ip_address> address() const { return ip_address::parse(host); }

    std::string text() const {
        return concat(contains(host, ":") ? concat('[', host, ']') : host, port ? concat(':', *port) : "");
    }

    bool covers_host(const std::string& other) const {
        if (host == "*") {
            const auto literal = ip_address::parse(other);
            return literal ? literal->is_public() : contains(other, ".") && !other.ends_with(".localhost");
        }
        if (host == "localhost")
            return is_one_of(other, {"localhost", "127.0.0.1", "::1"});
        return host.starts_with("*.") ? other.ends_with(host.substr(1)) : host == other;
    }

    /// As a rule. Without a port it covers those of HTTP and HTTPS.
    bool covers(const destination& other) const {
        return covers_host(other.host) &&
               (port ? port == other.port : includes(std::array{80, 443}, other.port.value_or(0)));
    }

    bool operator==(const destination&) const = default;
};

inline std::vector<endpoint> resolve(const destination& wanted) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* list = nullptr;
    std::vector<endpoint> found;
    if (::getaddrinfo(wanted.host.c_str(), nullptr, &hints, &list) != 0)
        return found;
    for (const auto* entry = list; entry != nullptr; entry = entry->ai_next) {
        socket_address address;
        std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
        if (const auto place = endpoint::of(address))
            found.push_back({place->address, wanted.port.value_or(0)});
    }
    ::freeaddrinfo(list);
    return found;
}

} // namespace cruft::sandbox
