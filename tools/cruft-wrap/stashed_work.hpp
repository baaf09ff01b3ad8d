#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/sandbox/client.hpp>

namespace cruft::wrap {

inline constexpr const char* restoring_script =
#include <cruft/generated/restore-work.inc>
    ;

inline bool is_restoring_work(const strings& command) {
    return includes(command, restoring_script);
}

/// After a run that was refused a protected file, and has failed. See shims/restore-work.sh.
inline void restore_stashed_work(instant started, const console& err) {
    constexpr int some_is_left = 3;
    const auto since = std::chrono::floor<std::chrono::seconds>(started.time_since_epoch()).count();
    const auto status =
        process::collect(
            sandbox::as_under_locked({"/bin/sh", {"sh", "-c", restoring_script, "sh", concat(since)}}))
            .ended.shell_status();
    if (status == 0)
        err.line("cruft: that kept lint-staged from undoing its work, so cruft has put your files back as "
                 "they were.");
    else if (status == some_is_left)
        err.line("cruft: that kept lint-staged from undoing its work. Some of yours is only in git's stash: "
                 "see git diff -R stash.");
}

} // namespace cruft::wrap
