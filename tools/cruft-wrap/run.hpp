#pragma once

#include "enforcement.hpp"
#include "locked_run.hpp"
#include "notes.hpp"

#include <cruft/shim/kept_copy.hpp>
#include <cruft/shim/refresh.hpp>

// Running a program through the wrapper, from the command line or from a shim.
namespace cruft::wrap {

/// A global install may bring another manager.
inline void refresh_shims(const job& task) {
    if (task.shim_folder)
        shim::refresh(*task.shim_folder);
}

inline int run_unconfined(const job& task, const process::launch& target, const recorder& reporter,
                          process::supervision options) {
    reporter.begin();
    if (reporter.has_work_after())
        options.on_end = [&](const process::outcome& ended) {
            reporter.end(ended);
            refresh_shims(task);
        };
    else
        refresh_shims(task);
    return conclude(start(target, options), task, options);
}

inline int carry_out(const invocation& typed_call, const job& given) {
    const noted_call noted(typed_call);
    const auto& call = noted.get();
    const auto& args = call.args;
    const bool is_enforcing = given.profile >= policy::profile::paranoid,
               is_locked = given.profile == policy::profile::locked;
    if (is_enforcing)
        managers::without_inherited_guard(environment::current()).make_current();
    auto task = is_enforcing ? as_manager_if_installing(given) : given;
    const auto chosen = sandbox_of(args);
    const auto purpose = is_enforcing ? admitted_purpose(task) : managers::purpose::runs_code;
    if (is_locked || purpose == managers::purpose::installs)
        task = with_choices_of_mise(task);
    for (const auto& grant : grant_options)
        if (args.has(grant) && !chosen && !is_locked)
            throw error(failure::usage, "--", grant.name, " needs --sandbox");

    recorder reporter(call, task.typed, task.program, task.profile, purpose,
                      args.has(record_option) && !task.is_on_record);
    process::supervision options{timeout_of(args),
                                 {{STDERR_FILENO, call.err.fd(), reporter.log_descriptor()}}};
    if (!task.program) {
        reporter.end({process::outcome::ending::not_started, ENOENT});
        throw process::start_failure(task.argv0, ENOENT);
    }
    if (chosen == sandbox::profile::workspace)
        managers::with_held_preloads(environment::current()).make_current();
    else if (is_locked && purpose != managers::purpose::runs_code)
        managers::holding_back_preloads(environment::current(), locked::place_of(fs::current_path()).project)
            .make_current();
    if (is_locked && purpose == managers::purpose::runs_code &&
        chosen.value_or(sandbox::profile::workspace) == sandbox::profile::workspace) {
        locked_run run(call, task, reporter);
        return run.is_exempt() ? run_unconfined(task, task.launch(), reporter, options)
                               : conclude(run.start(options), task, options);
    }
    if (chosen && purpose != managers::purpose::installs) {
        options.exits_on_success = true;
        return conclude(start_sandboxed(task, request_of(args, *chosen), options, reporter), task, options);
    }
    // Not for a shim: the probe would slow each start of node, and such a run reports no sandbox.
    if (is_enforcing && call.verb.empty())
        sandbox::require(sandbox::profile::install_script);
    if (is_locked && args.has(record_option))
        ::setenv(locked::recording_variable, "1", 1);
    if (purpose != managers::purpose::installs)
        return run_unconfined(task, is_enforcing ? guarded_launch(task, call.err) : task.launch(), reporter,
                              options);
    if (is_corepack(*task.program))
        fetch_pinned_manager(task, locked::place_of(fs::current_path()).project);
    reporter.begin();
    if (task.shim_folder)
        options.on_end = [&](const process::outcome&) { refresh_shims(task); };
    return conclude(start(handed_to_trust(task, args), options), task, options);
}

/// For a fetched tool, a script of a manager's own work, or a hook of husky's.
inline int run_locked(const invocation& typed_call) {
    const noted_call noted(typed_call);
    const auto& call = noted.get();
    call.args.expect_operands(1, SIZE_MAX, "the program to run");
    managers::with_held_preloads(environment::current()).make_current();
    const auto& typed = call.args.operands();
    job task{typed, shim::real_program(typed.front()), typed.front(), policy::profile::locked};
    if (!task.program)
        throw process::start_failure(task.argv0, ENOENT);
    if (sandbox::is_confined())
        process::exec(task.launch());
    task = with_choices_of_mise(task);
    recorder reporter(call, typed, task.program, task.profile, managers::purpose::runs_code,
                      call.args.has(record_option) || variable(locked::recording_variable));
    const process::supervision options{
        .only_keep = {{STDERR_FILENO, call.err.fd(), reporter.log_descriptor()}}};
    locked_run run(call, task, reporter);
    return run.is_exempt() ? run_unconfined(task, task.launch(), reporter, options)
                           : conclude(run.start(options), task, options);
}

/// The arguments of Debian's `nodejs` are read as node's.
inline strings as_for_node(strings typed) {
    if (typed.front() == "nodejs")
        typed.front() = "node";
    return typed;
}

inline int run(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the program to run");
    const auto& typed = call.args.operands();
    const auto name = shim::node_override(typed.front()).value_or(typed.front());
    return carry_out(call, {as_for_node(typed), shim::real_program(name), name, policy_of(call.args)});
}

/// The operands are the shim's own path, the program that it first shadowed, and the user's arguments.
inline int run_for_shim(const invocation& call) {
    call.args.expect_operands(2, SIZE_MAX, "the shim's path");
    const auto& operands = call.args.operands();
    const fs::path shim_path = operands[0];
    strings typed(operands.begin() + 1, operands.end());
    typed.front() = shim_path.filename().native();
    const shim::handover command(typed);
    job task{.typed = as_for_node(typed),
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
    if (shim::comes_with_node(process::own_binary()))
        shim::refresh_kept_copy(shim_path.parent_path());
    return carry_out(call, task);
}

} // namespace cruft::wrap
