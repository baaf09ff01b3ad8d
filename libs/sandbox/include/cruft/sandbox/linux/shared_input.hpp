#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/process/platform.hpp>

namespace cruft::sandbox::kernel {

/// Landlock has no rules for pipes, so a program could open its own input for writing. That matters where a
/// process above goes on reading it, as the shell of `curl ... | sh` does. Those who have the pipe open
/// already do not notice its mode.
inline void seal_shared_input() {
    struct stat input {};
    if (::fstat(STDIN_FILENO, &input) != 0 || !S_ISFIFO(input.st_mode) || (input.st_mode & 0222) == 0 ||
        real_path("/proc/self/fd/0"))
        return;
    for (pid_t above = ::getppid(); above > 0;) {
        if (const auto other = status_of(concat("/proc/", above, "/fd/0"));
            other && other->st_dev == input.st_dev && other->st_ino == input.st_ino) {
            ::fchmod(STDIN_FILENO, S_IRUSR);
            return;
        }
        above = process::parent_of(above).value_or(0);
    }
}

} // namespace cruft::sandbox::kernel
