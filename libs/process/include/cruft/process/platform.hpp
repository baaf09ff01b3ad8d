#pragma once

#include <cruft/core/files/files.hpp>

#ifdef CRUFT_LINUX
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include <sys/wait.h>

#include <csignal>
#include <map>

// What supervision needs beyond POSIX. Elsewhere than on Linux it reaches the child but not its descendants.
namespace cruft::process {

inline void die_with_parent() {
#ifdef CRUFT_LINUX
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

/// Starts a child that runs `work`, which ends in an exec or else in exit status 1. Gives its pid, or -1.
/// On Linux the child borrows this process's memory, and this process waits until it is given back:
/// a copy that exec would throw away costs as much as a whole sandbox. So there must be no other thread.
template <class Work>
pid_t start_for_exec(Work work) {
    const auto run = [](void* given) -> int {
        (*static_cast<Work*>(given))();
        ::_exit(EXIT_FAILURE);
    };
// AddressSanitizer takes a borrowed stack for a broken one.
#if defined(CRUFT_LINUX) && !defined(CRUFT_SANITIZED)
    alignas(16) std::array<char, 128 << 10> stack; // NOLINT: untouched pages cost nothing
    return ::clone(run, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &work);
#else
    const pid_t child = ::fork();
    return child == 0 ? run(&work) : child;
#endif
}

/// Makes daemonised descendants children of this process, so that they can still be found.
inline void adopt_orphans() {
#ifdef CRUFT_LINUX
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

/// Sets the name that `pkill` and `killall` match.
inline void set_process_name([[maybe_unused]] const char* name) {
#ifdef CRUFT_LINUX
    ::prctl(PR_SET_NAME, name);
#endif
}

inline std::optional<pid_t> parent_of(pid_t pid) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const auto status = read_head(concat("/proc/", pid, "/stat"), 256);
    return parse_number<pid_t>(before(after(after_last(status, ") "), " "), " "));
}

/// Whether a process or thread descends from this process.
inline bool is_descendant(pid_t pid) {
    auto above = parent_of(pid);
    while (above > 1 && above != ::getpid())
        above = parent_of(above.value_or(0));
    return above == ::getpid();
}

inline std::vector<pid_t> descendants() {
    std::multimap<pid_t, pid_t> children;
    for (const auto& entry : entries_of("/proc"))
        if (const auto pid = parse_number<pid_t>(entry.filename().native()))
            children.emplace(parent_of(*pid).value_or(0), *pid);
    std::vector<pid_t> found{::getpid()};
    for (std::size_t next = 0; next < found.size(); ++next)
        for (auto [child, end] = children.equal_range(found[next]); child != end; ++child)
            found.push_back(child->second);
    found.erase(found.begin());
    return found;
}

/// Kills until none is left, since one can fork between being listed and being killed. Gives their names.
/// The caller has adopted orphans.
inline strings kill_descendants() {
    strings names;
    for (pid_t reaped = 0; (reaped = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
        if (reaped > 0)
            continue;
        bool any = false;
        for (const pid_t pid : descendants()) {
            if (const auto name = read_head(concat("/proc/", pid, "/comm"), 16);
                names.size() < 20 && !name.empty())
                add_once(names, std::string(trim(name)));
            any = ::kill(pid, SIGKILL) == 0 || any;
        }
        if (!any)
            break;
        ::usleep(500);
    }
    return names;
}

inline void close_descriptors(unsigned first, unsigned last) {
#ifdef CRUFT_LINUX
    if (::syscall(SYS_close_range, first, last, 0) == 0)
        return;
#endif
    for (const auto& entry : visible_entries_of("/dev/fd"))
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
