#pragma once

#include "enforcement.hpp"
#include "recorder.hpp"

#include <cruft/sandbox/run.hpp>
#include <cruft/shim/refresh.hpp>

// Running a program through the wrapper, from the command line or from a shim.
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
                                        const process::supervision& options, const recorder& reporter) {
    // A shim on PATH calls this binary, and must be able to.
    const auto surveyed = sandbox::take_survey(
        asked, is_strict(asked.chosen) && !asked.granted.limits_reads
                   ? std::vector<fs::path>()
                   : std::vector{normal_path(task.program.value()), process::own_binary()});
    // A strict sandbox allows one exec, and `#!/usr/bin/env node` would take two.
    return sandbox::run(asked, surveyed,
                        is_strict(asked.chosen) ? shim::without_env_step(task.launch()) : task.launch(),
                        options,
                        {[&](const sandbox::plan& rules) { reporter.begin(&rules); },
                         [&](const sandbox::plan& rules, const sandbox::observations& seen,
                             const process::outcome& ended) { reporter.end(ended, &rules, seen); }});
}

inline int carry_out(const invocation& call, const job& given) {
    const auto& args = call.args;
    const bool is_enforcing = given.profile >= policy::profile::paranoid;
    const auto task = is_enforcing ? as_manager_if_installing(given) : given;
    auto chosen = sandbox_of(args);

    const auto purpose = is_enforcing ? admitted_purpose(task) : managers::purpose::runs_code;
    // What is a verb to one version of pnpm, yarn or bun is a script's name to another.
    const bool may_run_code = purpose == managers::purpose::runs_code ||
                              (purpose == managers::purpose::own_work &&
                               managers::has_grammar(after_last(task.typed.front(), "/")));
    if (!chosen && task.profile == policy::profile::locked && may_run_code)
        chosen = sandbox::profile::workspace;
    for (const auto& grant : grant_options)
        if (args.has(grant) && !chosen && task.profile != policy::profile::locked)
            throw error(failure::usage, "--", grant.name, " needs --sandbox");

    process::supervision options{timeout_of(args)};

    const recorder reporter(call, task.typed, task.program, task.profile, purpose,
                            args.has(record_option) && !task.is_on_record);

    options.only_keep = {{STDERR_FILENO, reporter.log_descriptor()}};
    if (!task.program) {
        reporter.end({process::outcome::ending::not_started, ENOENT});
        throw process::start_failure(task.argv0, ENOENT);
    }
    if (chosen && purpose != managers::purpose::installs)
        return conclude(start_sandboxed(task, request_of(args, *chosen), options, reporter), task, options);
    // Not for a shim: the probe would slow each start of node, and such a run reports no sandbox.
    if (is_enforcing && call.verb.empty())
        sandbox::require(sandbox::profile::install_script);
    reporter.begin();
    // A global install may bring another manager.
    const auto refresh_shims = [&] {
        if (task.shim_folder)
            shim::refresh(*task.shim_folder);
    };
    if (purpose == managers::purpose::installs) {
        if (task.shim_folder)
            options.on_end = [&](const process::outcome&) { refresh_shims(); };
        return conclude(start(handed_to_trust(task, args), options), task, options);
    }
    auto target = task.launch();
    if (task.profile == policy::profile::locked)
        target.variables =
            shim::without_shims(environment::current()); // Or the node that npm starts would be confined.
    if (is_enforcing)
        target.variables = guarded_variables(task, target.variables.value_or(environment::current()));
    if (reporter.has_work_after())
        options.on_end = [&](const process::outcome& ended) {
            reporter.end(ended);
            refresh_shims();
        };
    else
        refresh_shims();
    return conclude(start(target, options), task, options);
}

inline int run(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the program to run");
    const auto& typed = call.args.operands();
    const auto name = shim::node_override(typed.front()).value_or(typed.front());
    return carry_out(call, {typed, shim::real_program(name), name, policy_of(call.args)});
}

/// The operands are the shim's own path, the program that it first shadowed, and the user's arguments.
inline int run_for_shim(const invocation& call) {
    call.args.expect_operands(2, SIZE_MAX, "the shim's path");
    const auto& operands = call.args.operands();
    const fs::path shim_path = operands[0];
    strings typed(operands.begin() + 1, operands.end());
    typed.front() = shim_path.filename().native();
    const shim::handover command(typed);
    const job task{.typed = typed,
                   .program = shim::program_behind(shim_path, operands[1], command),
                   .argv0 = shim::node_override(typed.front()).value_or(typed.front()),
                   .profile = policy_of(call.args),
                   .is_on_record = command.has_come_back(),
                   .shim_folder = shim_path.parent_path()};
    if (task.program)
        command.hand_to(*task.program);
    // Inside a sandbox the policy is already being held, and the log is out of reach.
    if (task.program && sandbox::is_confined())
        process::exec(task.launch());
    return carry_out(call, task);
}

} // namespace cruft::wrap
