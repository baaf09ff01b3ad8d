#pragma once

#include <cruft/core/files/descriptor.hpp>
#include <cruft/sandbox/linux/calls.hpp>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <span>

namespace cruft::sandbox::kernel {

#include <cruft/generated/filters.inc>

/// Filters this process and its descendants from now on. Gives the descriptor on which the supervisor is
/// asked, or none with errno set. An exec that bears `exec_key` passes unasked; no process can read its own
/// filter.
inline descriptor load_filter(std::span<const sock_filter> filter, std::uint64_t exec_key = 0) {
    std::vector instructions(filter.begin(), filter.end());
    for (auto& instruction : instructions)
        if (instruction.k == key_placeholder_low || instruction.k == key_placeholder_high)
            instruction.k =
                static_cast<std::uint32_t>(instruction.k == key_placeholder_low ? exec_key : exec_key >> 32);
    const sock_fprog program{static_cast<unsigned short>(instructions.size()), instructions.data()};
    const auto load = [&](unsigned long flags) {
        return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                         SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program);
    };
    // From Linux 5.19, a signal cannot interrupt a call that the supervisor has begun.
    constexpr unsigned long wait_killable = 1UL << 5;
    const auto listener = load(wait_killable);
    return descriptor(static_cast<int>(listener < 0 && errno == EINVAL ? load(0) : listener));
}

} // namespace cruft::sandbox::kernel
