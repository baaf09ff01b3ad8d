#pragma once

#include <cruft/core/files.hpp>

#ifdef __linux__
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include <csignal>
#include <map>

// What supervision needs beyond POSIX. Elsewhere than on Linux it reaches the child but not its descendants.
namespace cruft::process {

inline void die_with_parent() {
#ifdef __linux__
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

/// Makes daemonised descendants children of this process, so that they can still be found.
inline void adopt_orphans() {
#ifdef __linux__
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

/// Sets the name that `pkill` and `killall` match.
inline void set_process_name([[maybe_unused]] const char* name) {
#ifdef __linux__
    ::prctl(PR_SET_NAME, name);
#endif
}

/// The living descendants of this process.
inline std::vector<pid_t> descendants() {
    std::multimap<pid_t, pid_t> children;
    for (const auto& entry : entries_of("/proc")) {
        const auto pid = parse_number<pid_t>(entry.filename().native());
        // "PID (NAME) STATE PARENT ...", where the name may hold anything.
        const auto status = pid ? read_head(entry / "stat", 256) : "";
        const auto fields = split(after_last(status, ") "), ' ');
        if (fields.size() > 2)
            children.emplace(parse_number<pid_t>(fields[1]).value_or(0), *pid);
    }
    std::vector<pid_t> found{::getpid()};
    for (std::size_t next = 0; next < found.size(); ++next)
        for (auto [child, end] = children.equal_range(found[next]); child != end; ++child)
            found.push_back(child->second);
    found.erase(found.begin());
    return found;
}

inline void close_descriptors(unsigned first, unsigned last) {
#ifdef SYS_close_range
    if (::syscall(SYS_close_range, first, last, 0) == 0)
        return;
#endif
    for (const auto& entry : entries_of("/dev/fd"))
        if (const auto fd = parse_number<unsigned>(entry.filename().native());
            fd && *fd >= first && *fd <= last)
            ::close(static_cast<int>(*fd));
}

inline void close_all_but(std::vector<int> kept) {
    std::ranges::sort(kept);
    int first = 0;
    for (const int fd : kept) {
        if (fd > first)
            close_descriptors(static_cast<unsigned>(first), static_cast<unsigned>(fd - 1));
        first = std::max(first, fd + 1);
    }
    close_descriptors(static_cast<unsigned>(first), ~0U);
}

} // namespace cruft::process
