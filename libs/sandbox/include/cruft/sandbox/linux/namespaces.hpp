#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/sandbox/plan.hpp>

#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

namespace cruft::sandbox::kernel {

enum class capabilities { none, suspended, all };

/// For the calling thread. `suspended` keeps them permitted, so that `all` can bring them back.
inline void hold_capabilities(capabilities wanted) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> sets{};
    if (wanted != capabilities::none && ::syscall(SYS_capget, &header, sets.data()) != 0)
        throw_errno(failure::no_sandbox, "cannot read the capabilities");
    for (auto& set : sets)
        set.effective = wanted == capabilities::all ? set.permitted : 0;
    if (::syscall(SYS_capset, &header, sets.data()) != 0)
        throw_errno(failure::no_sandbox, "cannot set the capabilities");
}

/// Enters a user and a mount namespace, under the same ids. False with errno set if the host does not let it;
/// the process may then be half-way in, and is of no further use. On Ubuntu 24.04 only the later steps fail.
inline bool enter_namespaces() {
    const auto put = [](const char* path, const std::string& text) {
        const descriptor file(::open(path, O_WRONLY | O_CLOEXEC));
        return file && write_all(file.get(), text);
    };
    const auto user = ::geteuid();
    const auto group = ::getegid();
    return ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && put("/proc/self/setgroups", "deny") &&
           put("/proc/self/uid_map", concat(user, ' ', user, " 1")) &&
           put("/proc/self/gid_map", concat(group, ' ', group, " 1")) &&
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

/// Hides and substitutes files, which Landlock cannot do inside a folder that it opens.
inline void arrange_mounts(const plan& wanted) {
    constexpr std::uint64_t read_only = 1, no_devices = 4;
    const auto here = fs::current_path();
    const auto inode_here = status_of(".").value().st_ino;
    if (wanted.has_own_shared_memory && is_folder("/dev/shm"))
        detail::mount_empty("/dev/shm", 0, "mode=1777");
    // A mount point cannot be renamed, so making one of each folder on the way keeps a path where it is.
    std::vector<fs::path> pinned = wanted.writable;
    const auto pin_parents = [&](const fs::path& path) {
        std::vector<fs::path> parents;
        for (auto folder = path.parent_path();
             is_within_any(folder, wanted.writable) && !includes(pinned, folder);
             folder = folder.parent_path())
            parents.insert(parents.begin(), folder);
        for (const auto& folder : parents)
            detail::bind(folder, folder, 0);
        pinned.insert(pinned.end(), parents.begin(), parents.end());
    };
    if (const auto empty = wanted.private_folder / "empty"; !wanted.emptied.empty()) {
        write_file(empty, "");
        for (const auto& path : wanted.emptied)
            detail::bind(empty, path, read_only);
    }
    for (const auto& [file, path] : wanted.asked.granted.substitutes) {
        pin_parents(path);
        detail::bind(file, path, read_only);
    }
    for (const auto& path : wanted.asked.granted.hidden) {
        if (!status_of(path))
            continue;
        pin_parents(path);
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
