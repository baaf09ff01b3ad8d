#include "fenced_run.hpp"
#include "run.hpp"
#include <cruft/shim/script_shell.hpp>

#include <cruft/shim/describe.hpp>
#include <cruft/shim/install.hpp>

namespace {

using namespace cruft;

constexpr cruft::option no_record_option{"no-record", "", "Shims that write no audit log"};

int install(const invocation& call) {
    const auto profile = wrap::policy_of(call.args);
    if (profile >= policy::profile::paranoid) {
        process::sibling("cruft-trust");
        sandbox::require(sandbox::profile::install_script);
    }
    const auto places = shim::current_layout();
    const auto lock = lock_exclusively(places.home);
    const bool records = !call.args.has(no_record_option), dry_run = call.args.has(dry_run_option);
    const auto steps = shim::plan_install(
        places, {shim::lasting_path_of(process::own_binary(), call.called), records, profile});
    if (!dry_run) {
        shim::apply(steps);
        shim::keep_copy(places);
    }
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("dry_run", dry_run);
            field("changes", steps);
        });
        return 0;
    }
    if (dry_run) {
        print(call.out, steps, dry_run);
        return 0;
    }
    const auto installed = shim::inspect(places);
    const bool is_active = installed.overall == shim::state::active_current_shell;
    call.out.line(is_active ? "node and your package managers run"
                            : "In a new shell, node and your package managers will run",
                  " under the policy ", name_of(installed.profile.value_or(policy::profile::audit)), '.');
    if (installed.profile < policy::profile::paranoid)
        call.out.line(records ? "It only records, and stops nothing." : "It stops nothing.",
                      " For protection: cruft-wrap install --policy locked");
    print(call.out, steps, dry_run);
    if (records)
        call.out.line("Runs are recorded in ", evidence::default_log_path(), '.');
    if (!is_active)
        call.out.line("Open a new shell, or run: ", places.path_command());
    call.out.line("To undo this: cruft-unwrap");
    return 0;
}

int status(const invocation& call) {
    const auto found = shim::inspect(shim::current_layout());
    if (call.wants_json()) {
        call.print(json_document(call.tool, found));
        return 0;
    }
    print(call.out, found);
    for (const auto& step : next_steps(found))
        call.out.line(step);
    return 0;
}

int refresh(const invocation& call) {
    const auto folder = shim::current_layout().shim_folder();
    shim::refresh(folder);
    if (includes(call.args.operands(), "new-path"))
        shim::refresh_global_shims(folder, call.err);
    if (shim::is_passed_over(folder))
        call.out.line("passed-over");
    return 0;
}

int probe_host(const invocation& call) {
    call.print_fields([](auto field) { field("no_namespaces", sandbox::this_host().no_namespaces); });
    return 0;
}

/// Carries out a command line of this tool in this process, which spares each install script another start.
process::outcome run_script_confined(const process::launch& wrapped) try {
    wrapped.variables.value().make_current();
    const auto args = arguments::parse(wrap::run_options(), {wrapped.argv.begin() + 1, wrapped.argv.end()},
                                       operand_style::command_line);
    const invocation call{"cruft-wrap",           "",          args, console(STDOUT_FILENO),
                          console(STDERR_FILENO), "cruft-wrap"};
    const auto& typed = args.operands();
    const wrap::job task{typed, typed.front(), typed.front()};
    const wrap::recorder reporter(call, typed, task.program, std::nullopt, managers::purpose::runs_code,
                                  false);
    const process::supervision options{.only_keep = {{STDERR_FILENO, reporter.log_descriptor()}},
                                       .waits_for_janitor = false};
    const auto ended = wrap::start_sandboxed(task, wrap::request_of(args, wrap::sandbox_of(args).value()),
                                             options, reporter);
    wrap::require_own_end(ended, task, options);
    return ended;
} catch (const error& problem) {
    console(STDERR_FILENO).line("cruft-wrap: ", problem.what());
    return {process::outcome::ending::exited, exit_code_of(problem.kind())};
}

/// A misspelt verb looks like a program that does not exist.
int run_or_suggest(const invocation& call) try { return wrap::run(call); } catch (const error& problem) {
    if (problem.kind() != failure::not_found)
        throw;
    throw error(problem.kind(), problem.what(),
                suggestion(call.args.operands().front(), std::array{"install", "status"}));
}

/// A verb that only cruft itself calls. Its operands, if it has any, are a command line.
cruft::command unlisted(std::string_view verb, std::string_view summary, int (*run)(const invocation&),
                        std::string_view operands = "", std::vector<cruft::option> options = {}) {
    const auto style = operands.empty() ? operand_style::mixed : operand_style::command_line;
    return {verb, operands, summary, std::move(options), {}, run, style, false};
}

} // namespace

int main(int argc, char** argv) {
    using namespace cruft::wrap;
    if (cruft::shim::is_script_shell(argc, argv))
        return cruft::shim::be_script_shell({argv, argv + argc}, run_script_confined);
    return tool(
               "cruft-wrap",
               {{"",
                 "[--] PROGRAM [ARGS...]",
                 "Run a program unchanged, and record or confine it on request.",
                 run_options(),
                 {"cruft-wrap --sandbox=workspace --allow-host example.com -- npm test",
                  "cruft-wrap --audit-log runs.jsonl --timeout-ms 60000 -- node build.js"},
                 run_or_suggest,
                 operand_style::command_line},
                {"install",
                 "",
                 "Put shims for node and your package managers on your shell's PATH.",
                 {policy_option, dry_run_option, no_record_option, json_option},
                 {"cruft-wrap install --policy locked",
                  "CRUFT_WRAP_PROFILE=~/.bash_profile cruft-wrap install"},
                 install},
                {"status",
                 "",
                 "Tell whether the shims are installed and in use.",
                 {json_option},
                 {"cruft-wrap status --json | jq -r .state"},
                 status},
                unlisted("refresh", "What a shell calls before each prompt.", refresh, "[new-path]"),
                unlisted("probe-host", "Whether this program may have user namespaces.", probe_host),
                unlisted(
                    "locked", "Run a program as the locked profile does.", run_locked, "-- PROGRAM [ARGS...]",
                    {record_option, script_option, command_option, allow_read_option, new_settings_option}),
                unlisted("fence", "Run a package manager that may write only what an install needs.",
                         [](const invocation& call) { return run_fenced(call, run_script_confined); },
                         "-- PROGRAM ARGV...",
                         {project_option, allow_write_option, protect_option, gate_option, refusals_option}),
                unlisted("shim", "What an installed shim calls.", run_for_shim, "-- SHIM PRIOR [ARGS...]",
                         {record_option, policy_option})})
        .main(argc, argv);
}
