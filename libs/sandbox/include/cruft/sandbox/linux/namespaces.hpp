#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/sandbox/plan/plan.hpp>

#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace cruft::sandbox::kernel {

enum class capabilities { none, suspended, all };

/// For the calling thread. `suspended` keeps them permitted, so that `all` can bring them back. Those in the
/// mask `spared` stay as they are.
inline void hold_capabilities(capabilities wanted, std::uint32_t spared = 0) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> sets{};
    if ((wanted != capabilities::none || spared != 0) && ::syscall(SYS_capget, &header, sets.data()) != 0)
        throw_errno(failure::no_sandbox, "cannot read the capabilities");
    spared &= sets[0].permitted;
    for (auto& set : sets) {
        if (wanted == capabilities::none)
            set = {};
        set.effective = wanted == capabilities::all ? set.permitted : 0;
    }
    sets[0].permitted |= spared;
    sets[0].effective |= spared;
    if (::syscall(SYS_capset, &header, sets.data()) != 0)
        throw_errno(failure::no_sandbox, "cannot set the capabilities");
}

/// Whose ids a user namespace knows. A capability counts only for the files of those.
enum class mapped_ids { own, all };

namespace detail {

inline bool write_setting(const std::string& path, const std::string& text) {
    const descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && write_all(file.get(), text);
}

/// Maps each id that this process knows to itself. `map` is uid_map or gid_map.
inline bool map_all_ids_for(pid_t process, const char* map) {
    const auto known = read_head(concat("/proc/self/", map), 4096);
    std::string ranges;
    for (const auto line : split(trim(known), '\n')) {
        const auto first = before(trim(line), " ");
        ranges += concat(first, ' ', first, ' ', after_last(line, " "), '\n');
    }
    return write_setting(concat("/proc/", process, '/', map), ranges);
}

/// Only a process that stays outside may map more than one id.
inline bool unshare_with_all_ids() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return false;
    descriptor own_end(ends[0]), helpers_end(ends[1]);
    const pid_t self = ::getpid(), helper = ::fork();
    char word = 0;
    const auto send = [&](const descriptor& end) { return ::send(end.get(), &word, 1, MSG_NOSIGNAL) == 1; };
    const auto receive = [&](const descriptor& end) {
        return uninterrupted([&] { return ::read(end.get(), &word, 1); }) == 1;
    };
    if (helper == 0) {
        own_end.close();
        ::_exit(receive(helpers_end) && map_all_ids_for(self, "uid_map") &&
                        map_all_ids_for(self, "gid_map") && send(helpers_end)
                    ? 0
                    : 1);
    }
    if (helper < 0)
        return false;
    helpers_end.close();
    errno = EPERM;
    const bool is_mapped = ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                           write_setting("/proc/self/setgroups", "deny") && send(own_end) && receive(own_end);
    const int cause = errno;
    own_end.close();
    uninterrupted([&] { return ::waitpid(helper, nullptr, 0); });
    errno = cause;
    return is_mapped;
}

inline bool unshare_with_own_ids() {
    const auto user = ::geteuid();
    const auto group = ::getegid();
    return ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", concat(user, ' ', user, " 1")) &&
           write_setting("/proc/self/gid_map", concat(group, ' ', group, " 1"));
}

} // namespace detail

/// Whether the calling thread holds a capability, such as CAP_DAC_OVERRIDE.
inline bool holds_capability(unsigned number) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> sets{};
    return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
           (sets.at(CAP_TO_INDEX(number)).effective & CAP_TO_MASK(number)) != 0;
}

/// Enters a user and a mount namespace, under the same ids. False with errno set if the host does not let it;
/// the process may then be half-way in, and is of no further use. On Ubuntu 24.04 only the later steps fail.
inline bool enter_namespaces(mapped_ids ids) {
    return (ids == mapped_ids::all ? detail::unshare_with_all_ids() : detail::unshare_with_own_ids()) &&
           ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
}

namespace detail {

inline void bind(const fs::path& source, const fs::path& target, std::uint64_t attributes) {
    const std::array<std::uint64_t, 4> change{attributes, 0, 0, 0}; // The kernel's mount_attr.
    constexpr int recursively = 0x8000;
    if (::mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0 ||
        (attributes != 0 && ::syscall(SYS_mount_setattr, AT_FDCWD, target.c_str(), recursively, change.data(),
                                      sizeof change) != 0))
        throw_errno(failure::no_sandbox, "cannot mount over ", target);
}

inline void mount_empty(const fs::path& target, unsigned long flags, const char* mode) {
    if (::mount("cruft", target.c_str(), "tmpfs", MS_NOSUID | MS_NODEV | flags, mode) != 0)
        throw_errno(failure::no_sandbox, "cannot mount over ", target);
}

} // namespace detail

/// Landlock and the supervisor keep the contents of hidden files from the program. A mount also hides the
/// names in a folder, and gives a substitute its own size.
inline void arrange_mounts(const plan& wanted) {
    constexpr std::uint64_t read_only = 1, no_devices = 4;
    const auto here = fs::current_path();
    const auto inode_here = status_of(".").value().st_ino;
    if (wanted.has_own_shared_memory && is_folder("/dev/shm"))
        detail::mount_empty("/dev/shm", 0, "mode=1777");
    for (const auto& [file, path] : wanted.asked.granted.substitutes)
        detail::bind(file, path, read_only);
    for (const auto& path : wanted.asked.granted.hidden) {
        if (!status_of(path))
            continue;
        if (is_folder(path))
            detail::mount_empty(path, MS_RDONLY, "mode=000");
        else
            detail::bind("/dev/null", path, read_only | no_devices); // It cannot be opened there.
    }
    // The old working directory lies beneath the new mounts.
    if (::chdir(here.c_str()) != 0 || !status_of(".") || status_of(".").value().st_ino != inode_here)
        throw error(failure::no_sandbox, "the working directory ", here,
                    " is hidden in the sandbox, or has been replaced");
}

/// Moves the calling thread, which must hold its capabilities, into a new network that has only a loopback.
inline descriptor enter_new_network() {
    if (::unshare(CLONE_NEWNET) != 0)
        return {};
    const descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq loopback{};
    std::memcpy(loopback.ifr_name, "lo", 3);
    loopback.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
    if (::ioctl(socket.get(), SIOCSIFFLAGS, &loopback) != 0)
        return {};
    return descriptor(::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
}

} // namespace cruft::sandbox::kernel
