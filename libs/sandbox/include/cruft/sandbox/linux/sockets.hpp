#pragma once

#include <cruft/process/platform.hpp>
#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/linux/namespaces.hpp>
#include <cruft/sandbox/linux/threads.hpp>

#include <sys/epoll.h>
#include <sys/un.h>

// The supervisor makes the sockets of the sandbox, and so can act on them later. Taking one from the program
// instead is quicker, but needs pidfd_getfd, which Docker forbids.
namespace cruft::sandbox::kernel {

inline int socket_option(int fd, int level, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    return ::getsockopt(fd, level, name, &value, &size) == 0 ? value : -1;
}

inline bool set_socket_option(int fd, int level, int name, int value) {
    return ::setsockopt(fd, level, name, &value, sizeof value) == 0;
}

/// Where the sandbox's sockets are made: in a network namespace, which is only set up once one is wanted, or
/// else the host's.
class network {
public:
    network(bool wants_own, bool wants_own_tcp) : wants_own_(wants_own), wants_own_tcp_(wants_own_tcp) {}

    bool has_private_tcp() { return wants_own_tcp_ && is_private(); }

    bool is_private() {
        std::call_once(created_, [&] {
            if (wants_own_)
                with_capabilities([&] { namespace_ = enter_new_network(); });
        });
        return static_cast<bool>(namespace_);
    }

    /// None with errno set if it fails.
    descriptor make_socket(int family, int type, int protocol) {
        const bool is_udp = family != AF_NETLINK && (type & 0xF) == SOCK_DGRAM;
        if (family == AF_UNIX || !(is_udp ? is_private() : has_private_tcp()))
            return descriptor(::socket(family, type | SOCK_CLOEXEC, protocol));
        const std::lock_guard lock(mutex_);
        auto& [ready, batch] = stocks_[{family, type | SOCK_CLOEXEC, protocol}];
        int cause = 0;
        // Entering the namespace takes a thread, so each time twice as many are made.
        constexpr std::size_t largest_batch = 64;
        if (ready.empty())
            with_capabilities([&, &made = ready, wanted = batch = std::min(2 * batch + 1, largest_batch)] {
                const bool is_inside = ::setns(namespace_.get(), CLONE_NEWNET) == 0;
                hold_capabilities(capabilities::none);
                while (is_inside && made.size() < wanted &&
                       made.emplace_back(::socket(family, type | SOCK_CLOEXEC, protocol)))
                    continue;
                cause = errno;
            });
        std::erase_if(ready, [](const descriptor& each) { return !each; });
        if (ready.empty())
            return errno = cause, descriptor();
        auto socket = std::move(ready.back());
        ready.pop_back();
        return socket;
    }

private:
    /// On a thread of its own, since one that has left the host's network cannot go back.
    template <class Work>
    static void with_capabilities(Work work) {
        start_thread([&] {
            hold_capabilities(capabilities::all);
            work();
        }).get();
    }

    struct stock {
        std::vector<descriptor> ready;
        std::size_t batch = 0;
    };

    bool wants_own_, wants_own_tcp_;
    std::mutex mutex_;
    std::map<std::array<int, 3>, stock> stocks_;
    std::once_flag created_;
    descriptor namespace_;
};

/// The supervisor's copies of the sockets that may yet connect or listen. A copy keeps a socket open,
/// so it is let go as soon as that has happened, or the program has closed its own.
class socket_table {
public:
    void add(descriptor socket, const notification& call, int number) {
        struct stat status {};
        ::fstat(socket.get(), &status);
        const auto process = process_of(call);
        const std::lock_guard lock(mutex_);
        entries_[status.st_ino] = {std::move(socket), concat("/proc/", process, "/fd/", number)};
    }

    /// The inode of the socket that is the call's first argument.
    static std::optional<ino_t> inode_of(const notification& call) {
        const auto status = status_of(call.in_proc(concat("fd/", call.int_argument(0))));
        return status && S_ISSOCK(status->st_mode) ? std::optional(status->st_ino) : std::nullopt;
    }

    static std::optional<ino_t> inode_of(const descriptor& socket) {
        struct stat status {};
        return ::fstat(socket.get(), &status) == 0 ? std::optional(status.st_ino) : std::nullopt;
    }

    descriptor copy_of(ino_t inode) const {
        const std::lock_guard lock(mutex_);
        const auto found = entries_.find(inode);
        return found == entries_.end() ? descriptor()
                                       : descriptor(::fcntl(found->second.socket.get(), F_DUPFD_CLOEXEC, 0));
    }

    /// Whether this host lets the supervisor take a copy of the caller's descriptors.
    bool can_take_from(const notification& call) {
        if (!can_take_)
            can_take_ = !take(call, -1) && errno == EBADF && process_handle_;
        return *can_take_;
    }

    /// Whether the caller has that socket under that number, and it still listens.
    bool holds_listener(const notification& call, int number, ino_t inode) {
        const auto socket = can_take_.value_or(false) ? take(call, number) : descriptor();
        return socket && inode_of(socket) == inode &&
               socket_option(socket.get(), SOL_SOCKET, SO_ACCEPTCONN) == 1;
    }

    /// The call's first argument, if it is a TCP socket that the program has made itself.
    descriptor take_tcp(const notification& call) {
        auto socket = can_take_.value_or(false) ? take(call, call.int_argument(0)) : descriptor();
        return socket && socket_option(socket.get(), SOL_SOCKET, SO_PROTOCOL) == IPPROTO_TCP &&
                       includes(std::array{AF_INET, AF_INET6},
                                socket_option(socket.get(), SOL_SOCKET, SO_DOMAIN)) &&
                       call.is_waiting()
                   ? std::move(socket)
                   : descriptor();
    }

    void release(ino_t inode) {
        const std::lock_guard lock(mutex_);
        entries_.erase(inode);
    }

    /// Notes that the call's first argument is where the program now keeps that socket.
    void follow(const notification& call) {
        const auto inode = inode_of(call);
        const std::lock_guard lock(mutex_);
        if (const auto found = entries_.find(inode.value_or(0)); found != entries_.end())
            found->second.programs_copy = concat("/proc/", process_of(call), "/fd/", call.int_argument(0));
    }

    /// A copy of a closed socket would still hold its port.
    void release_closed_ports() {
        release_closed([](int socket) {
            return endpoint::of(socket_address::of_socket(socket)).value_or(endpoint()).port != 0;
        });
    }

    void release_closed_if_many() {
        if (std::exchange(added_, added_ + 1) >= next_sweep_) {
            next_sweep_ = release_closed([](int) { return true; }) + 64;
            added_ = 0;
        }
    }

private:
    /// Gives the number that are left.
    template <class Predicate>
    std::size_t release_closed(Predicate matters) {
        const std::lock_guard lock(mutex_);
        std::erase_if(entries_, [&](const auto& entry) {
            const auto status = status_of(entry.second.programs_copy);
            return (!status || status->st_ino != entry.first) && matters(entry.second.socket.get());
        });
        return entries_.size();
    }

    struct copy {
        descriptor socket;
        std::string programs_copy;
    };

    /// Reading a thread's status is slow, so the last answer is tried first.
    pid_t process_of(const notification& call) {
        if (last_process_ == 0 || ::syscall(SYS_tgkill, last_process_, call.thread(), 0) != 0)
            last_process_ = parse_number<pid_t>(
                                trim(before(after(read_head(call.in_proc("status"), 512), "\nTgid:"), "\n")))
                                .value_or(0);
        return last_process_;
    }

    descriptor take(const notification& call, int number) {
        const auto try_once = [&] {
            return descriptor(static_cast<int>(::syscall(SYS_pidfd_getfd, process_handle_.get(), number, 0)));
        };
        const pid_t process = process_of(call);
        if (auto taken = process == handled_process_ ? try_once() : descriptor())
            return taken;
        handled_process_ = process;
        process_handle_ = descriptor(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)));
        return try_once();
    }

    std::optional<bool> can_take_;
    descriptor process_handle_;
    pid_t handled_process_ = 0, last_process_ = 0;

    mutable std::mutex mutex_;
    std::map<ino_t, copy> entries_;
    std::size_t added_ = 0;
    std::size_t next_sweep_ = 64;
};

/// The name of a Unix socket. An abstract one starts with a NUL.
inline std::string unix_name_of(const socket_address& address) {
    const auto form = address.as<sockaddr_un>();
    const auto size = std::clamp<std::size_t>(address.size, offsetof(sockaddr_un, sun_path), sizeof form) -
                      offsetof(sockaddr_un, sun_path);
    return {form.sun_path, form.sun_path[0] == '\0' ? size : ::strnlen(form.sun_path, size)};
}

/// The sandbox's own servers, which are all that it may connect to on loopback.
class listener_table {
public:
    /// A TCP server's address, an abstract name, or the device and inode of a socket file.
    struct place {
        std::optional<endpoint> tcp{};
        bool also_v4 = false;
        std::string unix_key{};
    };

    void add(int socket, ino_t inode, place where) {
        if (!watch_)
            watch_ = descriptor(::epoll_create1(EPOLL_CLOEXEC));
        epoll_event only_hangup{0, {.u64 = inode}};
        ::epoll_ctl(watch_.get(), EPOLL_CTL_ADD, socket, &only_hangup);
        places_[inode] = std::move(where);
    }

    bool has(ino_t inode) const { return places_.contains(inode); }

    bool serves(const endpoint& wanted) {
        return any_open([&](const place& each) {
            if (!each.tcp || each.tcp->port != wanted.port)
                return false;
            const auto& bound = each.tcp->address;
            return bound == wanted.address ||
                   (bound.is_any() && (bound.is_v4() == wanted.address.is_v4() || each.also_v4));
        });
    }

    bool serves(const std::string& unix_key) {
        return any_open([&](const place& each) { return each.unix_key == unix_key; });
    }

private:
    /// Once a server has closed, its port may be a host's service. epoll forgets a socket then, without
    /// keeping it open.
    template <class Predicate>
    bool any_open(Predicate matches) {
        std::vector<epoll_event> shut_down(places_.size() + 1);
        shut_down.resize(static_cast<std::size_t>(std::max(
            ::epoll_wait(watch_.get(), shut_down.data(), static_cast<int>(shut_down.size()), 0), 0)));
        for (const auto& event : shut_down)
            places_.erase(ino_t{event.data.u64});
        const descriptor listing(
            watch_ ? ::open(concat("/proc/self/fdinfo/", watch_.get()).c_str(), O_RDONLY | O_CLOEXEC) : -1);
        const auto open = listing ? read_all(listing.get(), "fdinfo") : "";
        std::erase_if(places_, [&](const auto& entry) {
            std::array<char, 32> mark{};
            std::snprintf(mark.data(), mark.size(), " ino:%lx ", entry.first);
            return !contains(open, mark.data());
        });
        return std::ranges::any_of(places_, [&](const auto& entry) { return matches(entry.second); });
    }

    descriptor watch_;
    std::map<ino_t, place> places_;
};

} // namespace cruft::sandbox::kernel
