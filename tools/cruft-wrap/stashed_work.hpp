#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/clock.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/sandbox/client.hpp>

namespace cruft::wrap {

inline constexpr const char* restoring_script =
#include <cruft/generated/restore-work.inc>
    ;

inline bool is_restoring_work(const strings& command) {
    return includes(command, restoring_script);
}

/// After a run that was refused a protected file and has failed, or a hook that was interrupted. See
/// shims/restore-work.sh.
inline void restore_stashed_work(instant started, bool was_refused, const console& err) {
    constexpr int some_is_left = 3;
    const auto since = std::chrono::floor<std::chrono::seconds>(started.time_since_epoch()).count();
    const auto status =
        process::collect(
            sandbox::as_under_locked({"/bin/sh", {"sh", "-c", restoring_script, "sh", concat(since)}}))
            .ended.shell_status();
    if (status == 0) {
        err.line("cruft: lint-staged could not finish, so cruft has put your files back as they were. Ignore "
                 "its advice about the stash.");
        if (was_refused)
            err.line("You need a grant only if a task must change the protected file. If that is partly "
                     "staged, stage all of it or none.");
    } else if (status == some_is_left) {
        err.line("cruft: lint-staged could not finish, and some of your work is only in git's stash. To see "
                 "it: git diff -R stash");
    }
}

} // namespace cruft::wrap
