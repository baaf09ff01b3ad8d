#pragma once

#include <cruft/sandbox/network/gateway.hpp>

namespace cruft::sandbox::kernel {

/// glibc asks this socket before it tries DNS. Answering there tells which hosts a program wants, and lets
/// one that knows nothing of proxies reach those that are granted, while no query ever leaves the sandbox.
inline constexpr std::string_view name_service_path = "/var/run/nscd/socket";

/// Gives each granted name a stand-in address, by which a later connection is known.
class name_service {
public:
    name_service(const grants& granted, denial_log& log) : granted_(granted), log_(log) {}

    std::optional<std::string> name_at(const ip_address& address) const {
        const std::lock_guard lock(mutex_);
        const std::size_t position = address.bytes[14] * 256U + address.bytes[15];
        return position < names_.size() && address == stand_in(position) ? std::optional(names_[position])
                                                                         : std::nullopt;
    }

    /// Answers one request of nscd's protocol. For anything but getaddrinfo it hangs up, and glibc reads its
    /// files.
    void serve(int client) {
        constexpr std::int32_t protocol = 2, get_address_info = 14;
        std::array<std::int32_t, 3> header{}; // Version, type, length of the name.
        if (::recv(client, header.data(), sizeof header, MSG_WAITALL) != sizeof header ||
            header[0] != protocol || header[1] != get_address_info || header[2] < 1 || header[2] > 1024)
            return;
        std::string name(static_cast<std::size_t>(header[2]), '\0');
        if (::recv(client, name.data(), name.size(), MSG_WAITALL) != header[2])
            return;
        name.pop_back();
        const auto address = look_up(name);
        // Version, found, addresses, their bytes, the length of a canonical name, h_errno.
        const std::array<std::int32_t, 6> answer{
            protocol, address ? 1 : 0, address ? 1 : 0, address ? 4 : 0, 0, address ? 0 : HOST_NOT_FOUND};
        std::string bytes(reinterpret_cast<const char*>(answer.data()), sizeof answer);
        if (address)
            bytes.append(reinterpret_cast<const char*>(&address->bytes[12]), 4).push_back(AF_INET);
        send_all(client, bytes);
    }

private:
    /// From the range that is set aside for benchmarks.
    static ip_address stand_in(std::size_t position) {
        return ip_address::v4(198, 18, static_cast<std::uint8_t>(position / 256),
                              static_cast<std::uint8_t>(position % 256));
    }

    static bool is_this_machine(const std::string& name) {
        std::array<char, 256> own{};
        ::gethostname(own.data(), own.size() - 1);
        if (name == "localhost" || name.ends_with(".localhost") || name == lowercase(own.data()))
            return true;
        const auto hosts = replace_all(read_head("/etc/hosts", 65536), "\t", " ");
        return std::ranges::any_of(split(hosts, '\n'), [&](std::string_view line) {
            return line.starts_with("127.0.0.1 ") && includes(split(before(line, "#"), ' '), name);
        });
    }

    std::optional<ip_address> look_up(const std::string& given) {
        const auto wanted = destination::parse(given);
        if (!wanted || wanted->host.starts_with('*') || wanted->port)
            return std::nullopt;
        if (is_this_machine(wanted->host))
            return ip_address::loopback_v4();
        if (std::ranges::none_of(granted_.hosts,
                                 [&](const destination& rule) { return rule.covers_host(wanted->host); })) {
            log_.add(denied_host(*wanted));
            return std::nullopt;
        }
        const std::lock_guard lock(mutex_);
        const auto position =
            static_cast<std::size_t>(std::ranges::find(names_, wanted->host) - names_.begin());
        if (position == 65536)
            return std::nullopt;
        add_once(names_, wanted->host);
        return stand_in(position);
    }

    const grants& granted_;
    denial_log& log_;
    mutable std::mutex mutex_;
    strings names_;
};

} // namespace cruft::sandbox::kernel
