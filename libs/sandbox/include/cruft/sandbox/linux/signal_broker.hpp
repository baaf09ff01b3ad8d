#pragma once

#include <cruft/process/platform.hpp>
#include <cruft/sandbox/linux/calls.hpp>
#include <cruft/sandbox/linux/notification.hpp>

#include <sys/resource.h>

namespace cruft::sandbox::kernel {

/// The kernel lets a process slow down any other of its user's. The target is in a register, so the check
/// holds.
inline void supervise_scheduling(const notification& call) {
    const bool has_kind = includes(priority_calls, call.number());
    const int one_process = call.number() == SYS_setpriority ? PRIO_PROCESS : 1; // IOPRIO_WHO_PROCESS
    const pid_t target = call.int_argument(has_kind ? 1 : 0);
    if (has_kind && call.int_argument(0) != one_process)
        return call.fail(EPERM);
    if (target == 0 || process::is_descendant(target))
        return call.proceed();
    call.fail(process::parent_of(target) ? EPERM : ESRCH);
}

/// Keeps signals inside the sandbox where Landlock, before ABI 6, cannot. The target is in a register, so the
/// check holds.
/// Before Linux 5.19 a signal would restart the waiting call, so there a caller gets its own only after the
/// answer.
inline void supervise_signal(const notification& call, bool waits_through_signals) {
    const bool sets_owner = call.number() == SYS_fcntl;
    const pid_t target = call.int_argument(sets_owner ? 2 : 0);
    if (target > 0 && process::is_descendant(target))
        return call.proceed();
    if (target > 0)
        return call.fail(process::parent_of(target) ? EPERM : ESRCH);
    if (call.number() != SYS_kill)
        return sets_owner && target == 0 ? call.proceed() : call.fail(EPERM);
    // A process group may hold outsiders, so its members are signalled one by one.
    pid_t group = target == INT_MIN ? 0 : -target;
    if (target == 0)
        group = ::getpgid(call.thread());
    auto members = process::descendants();
    std::erase_if(members,
                  [&](pid_t pid) { return target == -1 ? pid == call.thread() : ::getpgid(pid) != group; });
    for (const pid_t pid : members)
        if (pid != call.thread() || waits_through_signals)
            ::kill(pid, call.int_argument(1));
    members.empty() ? call.fail(ESRCH) : call.succeed();
    if (!waits_through_signals && includes(members, call.thread()))
        ::kill(call.thread(), call.int_argument(1));
}

} // namespace cruft::sandbox::kernel
