#pragma once

#include "job.hpp"
#include "recorder.hpp"

#include <cruft/managers/other_commands.hpp>
#include <cruft/sandbox/run.hpp>
#include <cruft/shim/resolve.hpp>

// Starting the program, in a sandbox or not, and ending as it did.
namespace cruft::wrap {

inline void require_own_end(const process::outcome& ended, const job& task,
                            const process::supervision& options) {
    using ending = process::outcome::ending;
    if (ended.how == ending::not_started)
        throw process::start_failure(task.argv0, ended.value);
    if (ended.how == ending::refused)
        throw error(failure::no_sandbox, ended.cause_text());
    if (ended.how == ending::timed_out)
        throw error(failure::timed_out, task.argv0, " was ended after ", options.timeout.value().count(),
                    " ms");
}

inline int conclude(const process::outcome& ended, const job& task, const process::supervision& options) {
    require_own_end(ended, task, options);
    return process::pass_on(ended);
}

/// With nothing to do afterwards, this process becomes the program.
inline process::outcome start(const process::launch& target, const process::supervision& options) {
    if (!options.on_end && !options.timeout)
        process::exec(target);
    return process::supervise(target, options);
}

inline process::outcome start_sandboxed(const job& task, const sandbox::request& asked,
                                        const process::supervision& options, const recorder& reporter,
                                        const sandbox::run_events& more = {}) {
    if (variable("NODE_OPTIONS"))
        managers::without_guard_of_modules(environment::current()).make_current();
    // A shim on PATH calls this binary, and must be able to.
    auto surveyed = sandbox::take_survey(
        asked, is_strict(asked.chosen) && !asked.granted.limits_reads
                   ? std::vector<fs::path>()
                   : std::vector{normal_path(task.program.value()), process::own_binary()});
    // A strict sandbox allows one exec, and `#!/usr/bin/env node` would take two.
    return sandbox::run(
        asked, std::move(surveyed),
        is_strict(asked.chosen) ? shim::without_env_step(task.launch()) : task.launch(), options,
        {[&](const sandbox::plan& rules) { reporter.begin(&rules); },
         [&](const sandbox::plan& rules, const sandbox::observations& seen, const process::outcome& ended) {
             reporter.end(ended, &rules, seen);
             if (more.on_end)
                 more.on_end(rules, seen, ended);
         },
         more.on_urgent});
}

} // namespace cruft::wrap
