#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/sandbox/linux/host_servers.hpp>
#include <cruft/sandbox/linux/name_service.hpp>
#include <cruft/sandbox/linux/quick_connector.hpp>
#include <cruft/sandbox/linux/sockets.hpp>
#include <cruft/sandbox/linux/write_broker.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>

#include <linux/netlink.h>
#include <sys/resource.h>

#include <atomic>

namespace cruft::sandbox::kernel {

/// Makes, connects and opens the sandbox's sockets on its behalf. The program's own connect and listen never
/// run, so what it writes into its memory afterwards changes nothing.
class socket_broker {
public:
    socket_broker(const plan& wanted, const file_rules& rules, write_broker& writes, denial_log& log,
                  instant started)
        : plan_(wanted), granted_(wanted.asked.granted), rules_(rules), writes_(writes), log_(log),
          started_(started), network_(wanted.has_own_network(), wanted.has_own_tcp()),
          gateway_(granted_, environment::current(), log), names_(granted_, log) {
        // It holds two descriptors for each connection that it carries.
        if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
            files.rlim_cur = files.rlim_max;
            ::setrlimit(RLIMIT_NOFILE, &files);
        }
    }

    void handle(const notification& call) {
        if (call.number() == SYS_socket)
            return create(call);
        if (call.number() == SYS_bind)
            return bind(call);
        auto socket = sockets_.take_tcp(call);
        const auto inode = socket ? socket_table::inode_of(socket) : socket_table::inode_of(call);
        if (!inode)
            return call.fail(ENOTSOCK);
        if (socket && listeners_.has(*inode))
            return call.number() == SYS_listen ? call.succeed() : call.fail(EISCONN);
        if (!socket)
            socket = sockets_.copy_of(*inode);
        if (!socket && call.number() == SYS_connect)
            return call.fail(EISCONN);
        if (!socket)
            return listeners_.has(*inode) ? call.succeed() : call.fail(EINVAL);
        if (call.number() == SYS_listen)
            listen(call, socket.get(), *inode);
        else
            connect({call, std::move(socket), *inode});
    }

private:
    struct attempt {
        notification call;
        descriptor socket;
        ino_t inode;
    };

    static constexpr int max_connections = 1024;

    void refuse(const notification& call, denial entry, int number = EACCES) {
        log_.add(std::move(entry));
        call.fail(number);
    }

    static std::optional<socket_address> address_in(const notification& call) {
        socket_address address{.size = static_cast<socklen_t>(call.int_argument(2))};
        return address.size <= sizeof address.storage &&
                       call.read(call.argument(1), &address.storage, address.size)
                   ? std::optional(address)
                   : std::nullopt;
    }

    /// Harmless by itself, but for the file that a Unix socket makes.
    void bind(const notification& call) {
        sockets_.follow(call);
        sockets_.release_closed_ports();
        const auto address = address_in(call);
        const auto name = address && address->family() == AF_UNIX ? unix_name_of(*address) : "";
        const auto inode = socket_table::inode_of(call);
        if (name.empty() || name.starts_with('\0') || !inode)
            return call.proceed();
        const auto socket = sockets_.copy_of(*inode);
        writes_.make_socket(call, name, [&] { return ::bind(socket.get(), address->get(), address->size); });
    }

    /// A development server would seem to run, and no browser would find it.
    void hint_at_private_port(std::uint16_t port) {
        constexpr std::uint16_t first_ephemeral = 32768; // Tests take any free port.
        if (port < first_ephemeral && plan_.asked.gives_hints && network_.has_private_tcp() &&
            !std::exchange(has_hinted_, true))
            write_all(STDERR_FILENO,
                      concat("cruft wrap: port ", port, " is private to the sandbox; --allow-listen ", port,
                             " opens it to a browser\n"));
    }

    void create(const notification& call) {
        const int family = call.int_argument(0), type = call.int_argument(1), protocol = call.int_argument(2),
                  kind = type & 0xF;
        const bool is_ip = family == AF_INET || family == AF_INET6;
        const bool is_udp = is_ip && kind == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP);
        if (is_udp && !granted_.open_network && !network_.is_private())
            return refuse(call, {.kind = access::network,
                                 .target = "UDP",
                                 .allowed_by = remedy{"allow-network"},
                                 .is_minor = true});
        const bool is_allowed =
            is_udp || (is_ip && kind == SOCK_STREAM && (protocol == 0 || protocol == IPPROTO_TCP)) ||
            (family == AF_UNIX && (kind == SOCK_STREAM || kind == SOCK_SEQPACKET)) ||
            (family == AF_NETLINK && protocol == NETLINK_ROUTE);
        if (!is_allowed)
            return call.fail(is_ip ? EPROTONOSUPPORT : EAFNOSUPPORT);
        // The arguments are in registers, so the check holds.
        if (is_ip && kind == SOCK_STREAM && plan_.asked.everyday && sockets_.can_take_from(call))
            return call.proceed();
        sockets_.release_closed_if_many();
        auto socket = network_.make_socket(family, type, protocol);
        const int number = socket ? call.answer_with(socket.get(), (type & SOCK_CLOEXEC) != 0) : -1;
        if (number < 0)
            return call.fail(errno);
        if (family != AF_NETLINK)
            sockets_.add(std::move(socket), call, number);
    }

    /// Each type of socket has abstract names of its own.
    static std::string abstract_key(int socket, const std::string& name) {
        return concat(socket_option(socket, SOL_SOCKET, SO_TYPE), name);
    }

    static std::string key_of(const named_file& file) {
        return concat(file.status().st_dev, ':', file.status().st_ino);
    }

    /// The program may have put another's socket where its own was bound, but cannot make that one younger
    /// than the run.
    std::string own_unix_key(const notification& call, int socket, const std::string& name) const {
        if (name.starts_with('\0'))
            return abstract_key(socket, name);
        const auto file = find_file(route_to(call, AT_FDCWD, name), false);
        const auto made = file.status().st_mtim;
        const auto age = std::chrono::seconds(made.tv_sec) + std::chrono::nanoseconds(made.tv_nsec) -
                         started_.time_since_epoch();
        constexpr std::chrono::milliseconds clock_tick(10);
        return file.handle && rules_.may_write(file.path) && age >= -clock_tick ? key_of(file) : "none";
    }

    /// Bound to the loopback device, a server hears no other machine, whatever its address. Only root could
    /// undo it.
    bool keep_local(int socket) {
        const auto loopback = static_cast<int>(::if_nametoindex("lo"));
        return network_.has_private_tcp() ||
               (loopback != 0 && set_socket_option(socket, SOL_SOCKET, SO_REUSEPORT, 0) &&
                (socket_option(socket, SOL_SOCKET, SO_BINDTOIFINDEX) == loopback ||
                 set_socket_option(socket, SOL_SOCKET, SO_BINDTOIFINDEX, loopback)));
    }

    /// `localhost` is two addresses, so a server on the free one would get the clients of the one on the
    /// other.
    bool would_shadow_outsider(std::uint16_t port) {
        if (port == 0 || network_.has_private_tcp() ||
            std::ranges::all_of(loopbacks_in_use(port),
                                [&](const endpoint& place) { return listeners_.serves(place); }))
            return false;
        auto others = listeners_on(port);
        std::erase_if(others, [&](const std::string& inode) {
            return listeners_.has(parse_number<ino_t>(inode).value_or(0));
        });
        return !others.empty() && !siblings_.are_all(others);
    }

    void listen(const notification& call, int socket, ino_t inode) {
        const auto bound = endpoint::of(socket_address::of_socket(socket));
        const bool is_ungranted = bound && !granted_.open_network && !includes(granted_.listen, bound->port);
        if (is_ungranted && (is_strict(plan_.asked.chosen) || !keep_local(socket)))
            return refuse(call, {access::network, concat("listening on port ", bound->port),
                                 bound->port != 0 ? std::optional(remedy{"allow-listen", concat(bound->port)})
                                                  : std::nullopt});
        if (is_ungranted && would_shadow_outsider(bound->port))
            return refuse(call,
                          {.kind = access::network,
                           .target = concat("listening on port ", bound->port, " beside another server"),
                           .allowed_by = remedy{"allow-listen", concat(bound->port)},
                           .is_minor = true},
                          EADDRINUSE);
        if (::listen(socket, call.int_argument(1)) != 0)
            return call.fail(errno);
        const auto address = socket_address::of_socket(socket);
        if (const auto place = endpoint::of(address)) {
            listeners_.add(socket, inode, {place, socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY) == 0});
            // Earlier attempts on this port were a client waiting for it.
            for (const auto& loopback : {ip_address::loopback_v4(), ip_address::loopback_v6()})
                log_.withdraw(destination::of({loopback, place->port}).text());
            add_once(own_ports_, place->port);
            latest_listener_ = {*place, call.int_argument(0), inode};
            hint_at_private_port(place->port);
            if (bound && bound->port != 0) {
                siblings_.add_own(inode);
                log_.note_server();
            }
        } else {
            listeners_.add(socket, inode, {.unix_key = own_unix_key(call, socket, unix_name_of(address))});
        }
        sockets_.release(inode);
        call.succeed();
    }

    void connect(attempt tried) {
        const auto given = address_in(tried.call);
        if (!given)
            return tried.call.fail(EFAULT);
        const auto& address = *given;
        if (socket_option(tried.socket.get(), SOL_SOCKET, SO_DOMAIN) == AF_UNIX)
            return connect_unix(std::move(tried), address);
        auto wanted = endpoint::of(address);
        if (granted_.open_network || address.family() == AF_UNSPEC)
            return connect_directly(std::move(tried), address);
        if (!wanted)
            return tried.call.fail(EAFNOSUPPORT);
        if (wanted->address.is_any())
            wanted->address = wanted->address.is_v4() ? ip_address::loopback_v4() : ip_address::loopback_v6();
        const bool is_udp = socket_option(tried.socket.get(), SOL_SOCKET, SO_TYPE) == SOCK_DGRAM;
        // In a network of its own, no port can have passed to a service of the host.
        const bool is_own =
            network_.has_private_tcp() && includes(own_ports_, wanted->port) && granted_.hosts.empty();
        if (wanted->address.is_loopback() &&
            (is_udp || is_own || is_callers_own_server(tried.call, *wanted) || listeners_.serves(*wanted) ||
             (plan_.asked.everyday && siblings_.are_all(listeners_on(wanted->port)))))
            return connect_directly(std::move(tried), wanted->for_family(address.family()));
        if (is_udp)
            return refuse(tried.call,
                          {access::network, concat(destination::of(*wanted).text(), " by UDP"),
                           remedy{"allow-network"}},
                          ENETUNREACH);
        connect_outward(std::move(tried), *wanted);
    }

    /// It is what tests connect to, and is quicker to tell than any other.
    bool is_callers_own_server(const notification& call, const endpoint& wanted) {
        const auto& [place, number, inode] = latest_listener_;
        return place == wanted && sockets_.holds_listener(call, number, inode);
    }

    /// Tools try a port to learn whether it is free.
    void note_denied(const destination& target, const endpoint& wanted) {
        auto entry = denied_host(target);
        entry.is_minor =
            plan_.asked.everyday && wanted.address.is_loopback() && listeners_on(wanted.port).empty();
        log_.add(std::move(entry));
    }

    void connect_outward(attempt tried, const endpoint& wanted) {
        const destination target{names_.name_at(wanted.address).value_or(wanted.address.text()), wanted.port};
        const bool is_proxy = wanted == proxy_endpoint();
        if (!is_proxy && !granted_.has_host(target)) {
            if (!wanted.address.is_loopback() || !includes(own_ports_, wanted.port))
                note_denied(target, wanted);
            return tried.call.fail(wanted.address.is_loopback() ? ECONNREFUSED : EACCES);
        }
        in_background(std::move(tried), [this, target, is_proxy](attempt& each) {
            const auto way = is_proxy ? gateway::link() : gateway_.open_tunnel(target);
            if (way.failure != 0)
                return each.call.fail(way.failure);
            const auto own_end = meet(each);
            if (own_end && is_proxy)
                gateway_.serve(own_end.get());
            else if (own_end)
                relay(own_end.get(), way.socket.get());
        });
    }

    /// Connects the program's socket to one of the supervisor's, through a listener that lasts for this
    /// alone, and answers the call.
    descriptor meet(attempt& tried) {
        const auto listener = network_.make_socket(AF_INET, SOCK_STREAM, 0);
        const auto anywhere = endpoint{ip_address::loopback_v4(), 0}.for_family(AF_INET);
        const timeval timeout{5, 0};
        const int socket = tried.socket.get(), family = socket_option(socket, SOL_SOCKET, SO_DOMAIN);
        set_socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
        if (::bind(listener.get(), anywhere.get(), anywhere.size) == 0 && ::listen(listener.get(), 1) == 0 &&
            ::setsockopt(listener.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0) {
            const auto address = endpoint::of(socket_address::of_socket(listener.get()))
                                     .value_or(endpoint())
                                     .for_family(family);
            socket_address peer;
            descriptor accepted(::connect(socket, address.get(), address.size) == 0 || errno == EINPROGRESS
                                    ? ::accept4(listener.get(), peer.get(), &peer.size, SOCK_CLOEXEC)
                                    : -1);
            if (accepted && endpoint::of(peer) == endpoint::of(socket_address::of_socket(socket))) {
                set_socket_option(accepted.get(), IPPROTO_TCP, TCP_NODELAY, 1);
                finish(tried, 0);
                return accepted;
            }
        }
        tried.call.fail(ECONNREFUSED);
        return {};
    }

    void connect_unix(attempt tried, const socket_address& address) {
        const auto name = unix_name_of(address);
        if (name == name_service_path)
            return granted_.open_network ? tried.call.fail(ENOENT) : connect_name_service(std::move(tried));
        if (name.empty() || name.starts_with('\0')) {
            if (listeners_.serves(abstract_key(tried.socket.get(), name)) && !name.empty())
                return connect_directly(std::move(tried), address);
            return refuse(tried.call,
                          {access::network, concat("the abstract socket ", trim(name, {"\0", 1}))},
                          ECONNREFUSED);
        }
        auto file = find_file(route_to(tried.call, AT_FDCWD, name), true);
        if (!file.handle)
            return tried.call.fail(file.failure);
        const bool is_open = listeners_.serves(key_of(file)) || includes(granted_.write, file.path);
        // A socket of the run's own that does not listen yet, which is no denial.
        if (!is_open && !plan_.private_folder.empty() && is_within(file.path, plan_.private_folder))
            return tried.call.fail(ECONNREFUSED);
        if (!is_open)
            return refuse(tried.call,
                          {access::network, concat("the socket ", file.path),
                           remedy{"allow-write", file.path.native()}},
                          ECONNREFUSED);
        sockaddr_un pinned{AF_UNIX, {}};
        file.handle_path().copy(pinned.sun_path, sizeof pinned.sun_path - 1);
        connect_directly(std::move(tried), socket_address::of(pinned), std::move(file.handle));
    }

    void connect_name_service(attempt tried) {
        in_background(std::move(tried), [this](attempt& each) {
            std::array<int, 2> ends{-1, -1};
            const bool is_made = ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
            const descriptor own_end(ends[0]);
            const bool is_given =
                is_made && each.call.give(descriptor(ends[1]).get(), true, each.call.int_argument(0)) >= 0;
            finish(each, is_given ? 0 : errno);
            if (is_given)
                names_.serve(own_end.get());
        });
    }

    /// `held` is what the address refers to, kept open meanwhile.
    void connect_directly(attempt tried, const socket_address& address, descriptor held = {}) {
        if (const int socket = tried.socket.get();
            address.family() != AF_UNIX && (::fcntl(socket, F_GETFL) & O_NONBLOCK) != 0)
            return finish(tried, quick_connects_.connect(socket, address));
        in_background(std::move(tried), [this, address, held = std::move(held)](attempt& each) {
            finish(each, ::connect(each.socket.get(), address.get(), address.size) == 0 ? 0 : errno);
        });
    }

    /// The copies go first, so that the program's close is the last.
    void finish(attempt& tried, int number) {
        if ((number == 0 || number == EINPROGRESS) &&
            socket_option(tried.socket.get(), SOL_SOCKET, SO_TYPE) != SOCK_DGRAM)
            sockets_.release(tried.inode);
        tried.socket.close();
        tried.call.fail(number);
    }

    template <class Work>
    void in_background(attempt tried, Work work) {
        if (busy_ >= max_connections)
            return tried.call.fail(EAGAIN);
        ++busy_;
        start_thread([this, tried = std::move(tried), work = std::move(work)]() mutable {
            try {
                work(tried);
            } catch (const std::exception&) {
                tried.call.fail(ENOMEM);
            }
            --busy_;
        });
    }

    const plan& plan_;
    const grants& granted_;
    const file_rules& rules_;
    write_broker& writes_;
    denial_log& log_;
    instant started_;
    network network_;
    gateway gateway_;
    name_service names_;
    socket_table sockets_;
    listener_table listeners_;
    sibling_servers siblings_{plan_.asked.everyday ? plan_.asked.everyday->sibling_servers : fs::path()};
    quick_connector quick_connects_;
    std::vector<std::uint16_t> own_ports_;
    std::tuple<endpoint, int, ino_t> latest_listener_; ///< With the number that its process has for it.
    bool has_hinted_ = false;
    std::atomic<int> busy_ = 0;
};

} // namespace cruft::sandbox::kernel
