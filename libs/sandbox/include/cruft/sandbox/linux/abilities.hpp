#pragma once

#include <cruft/process/locate.hpp>
#include <cruft/sandbox/linux/filter.hpp>
#include <cruft/sandbox/linux/memory.hpp>
#include <cruft/sandbox/linux/namespaces.hpp>
#include <cruft/sandbox/plan/host.hpp>

#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

// Finding what this kernel lets an ordinary process do, and why not.
namespace cruft::sandbox::kernel {

inline bool is_filtered() {
    return ::prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

inline missing_capability why_no_landlock(int number) {
    if (number == EOPNOTSUPP)
        return {"the kernel has Landlock turned off",
                "add landlock to the lsm= list on the kernel's command line"};
    if (is_filtered())
        return {"the kernel has no Landlock, or the container's seccomp profile hides it",
                "use Linux 5.13 or later, and Docker 23 or later"};
    return {"the kernel has no Landlock", "use Linux 5.13 or later, built with CONFIG_SECURITY_LANDLOCK"};
}

inline missing_capability why_no_supervision(int number) {
    if (number == EBUSY)
        return {"another sandbox, a container or WSL2's mirrored networking already supervises this "
                "process's system calls",
                "run outside it; in WSL2, set networkingMode=nat"};
    return {concat("the kernel or container refuses seccomp notification (", describe_errno(number), ')'),
            "allow the seccomp call"};
}

inline missing_capability why_no_namespaces(int number) {
    const auto setting = [](const char* name) {
        return std::string(trim(read_head(concat("/proc/sys/", name), 16)));
    };
    if (setting("kernel/apparmor_restrict_unprivileged_userns") == "1" && ::geteuid() != 0)
        return {"AppArmor restricts user namespaces",
                concat("give ", process::own_binary().parent_path() / "cruft-wrap",
                       " an AppArmor profile with the rule \"userns,\"")};
    if (setting("kernel/unprivileged_userns_clone") == "0")
        return {"the kernel allows ordinary users no user namespaces",
                "set the sysctl kernel.unprivileged_userns_clone=1"};
    if (number == ENOSPC)
        return {"the kernel's limit on user namespaces is reached",
                "raise the sysctl user.max_user_namespaces"};
    if (is_filtered())
        return {"the container's seccomp profile forbids user namespaces",
                "run it with a profile that allows unshare and mount"};
    return {
        concat("the kernel or container refuses a user and mount namespace (", describe_errno(number), ')'),
        "allow unshare and mount"};
}

inline bool is_under_own_filter() {
    char byte = 0;
    return !read_memory_quickly(::getpid(), reinterpret_cast<std::uint64_t>(&byte), &byte, 1) &&
           errno == EACCES;
}

/// What can be told without starting a process. The rest is taken to work until it is tried.
inline host assume_abilities() {
    host machine{system::linux_kernel};
    constexpr int ask_version = 1;
    machine.landlock_abi = static_cast<int>(::syscall(SYS_landlock_create_ruleset, nullptr, 0, ask_version));
    if (machine.landlock_abi < 0)
        machine.no_landlock = why_no_landlock(errno);
    if (const auto most = variable("CRUFT_SANDBOX_LANDLOCK_ABI")) {
        machine.landlock_abi =
            std::min<int>(machine.landlock_abi, parse_number<std::uint8_t>(*most).value_or(0));
        if (machine.landlock_abi == 0)
            machine.no_landlock =
                missing_capability{"CRUFT_SANDBOX_LANDLOCK_ABI turns Landlock off", "unset it"};
    }
    machine.landlock_abi = std::max(machine.landlock_abi, 0);
    if (const auto scope = read_head("/proc/sys/kernel/yama/ptrace_scope", 1); scope == "2" || scope == "3")
        machine.no_supervision =
            missing_capability{"the kernel's Yama keeps a process from reading its child's memory",
                               "set the sysctl kernel.yama.ptrace_scope=1"};
    char byte = 0;
    const auto address = reinterpret_cast<std::uint64_t>(&byte);
    if (is_under_own_filter())
        machine.no_supervision = why_no_supervision(EBUSY);
    else if (!read_memory(::getpid(), address, &byte, 1))
        machine.no_supervision =
            missing_capability{"the kernel or container refuses process_vm_readv", "allow that call"};
    return machine;
}

/// The errno of a step that is tried in a process of its own, or 0.
template <class Step>
int try_apart(Step step) {
    struct sigaction fallback {
    }, old{};
    fallback.sa_handler = SIG_DFL; // An ignored SIGCHLD would discard the status.
    ::sigaction(SIGCHLD, &fallback, &old);
    const pid_t child = ::fork();
    if (child == 0)
        ::_exit(step() ? 0 : errno);
    int status = 0;
    const bool has_exited = child > 0 &&
                            uninterrupted([&] { return ::waitpid(child, &status, 0); }) == child &&
                            WIFEXITED(status);
    ::sigaction(SIGCHLD, &old, nullptr);
    return has_exited ? WEXITSTATUS(status) : EPERM;
}

inline host probe_abilities(bool tries_namespaces) {
    auto machine = assume_abilities();
    if (const int number = tries_namespaces ? try_apart([] { return enter_namespaces(mapped_ids::own); }) : 0)
        machine.no_namespaces = why_no_namespaces(number);
    if (const int number = try_apart(
            [] { return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && load_filter(filters[0]); }))
        machine.no_supervision = why_no_supervision(number);
    return machine;
}

} // namespace cruft::sandbox::kernel
