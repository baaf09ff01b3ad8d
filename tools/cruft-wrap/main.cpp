#include "run.hpp"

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
    if (!dry_run)
        shim::apply(steps);
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("dry_run", dry_run);
            field("changes", steps);
        });
        return 0;
    }
    print(call.out, steps, dry_run);
    if (dry_run)
        return 0;
    if (records)
        call.out.line("Runs of node, npm and npx are recorded in ", evidence::default_log_path(), '.');
    const auto installed = shim::inspect(places);
    call.out.line("The shims' policy is ", name_of(installed.profile.value_or(policy::profile::audit)), '.');
    if (installed.overall != shim::state::active_current_shell)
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

int probe_host(const invocation& call) {
    call.print_fields([](auto field) { field("no_namespaces", sandbox::this_host().no_namespaces); });
    return 0;
}

/// A misspelt verb looks like a program that does not exist.
int run_or_suggest(const invocation& call) try { return wrap::run(call); } catch (const error& problem) {
    if (problem.kind() != failure::not_found)
        throw;
    throw error(problem.kind(), problem.what(),
                suggestion(call.args.operands().front(), std::array{"install", "status"}));
}

} // namespace

int main(int argc, char** argv) {
    using namespace cruft::wrap;
    return tool("cruft-wrap",
                {{"",
                  "[--] PROGRAM [ARGS...]",
                  "Run a program unchanged, and record or confine it on request.",
                  {directory_option,    explain_option,      audit_option,         policy_option,
                   log_option,          timeout_option,      quiet_option,         sandbox_option,
                   allow_read_option,   allow_write_option,  allow_listing_option, allow_host_option,
                   allow_public_option, allow_listen_option, allow_network_option, allow_env_option,
                   deny_read_option,    protect_option,      substitute_option,    read_only_option,
                   limit_reads_option,  no_links_option,     project_option,       remove_links_option,
                   new_settings_option, hide_env_option},
                  {"cruft-wrap --sandbox=workspace --allow-host example.com -- npm test",
                   "cruft-wrap --audit-log runs.jsonl --timeout-ms 60000 -- node build.js"},
                  run_or_suggest,
                  operand_style::command_line},
                 {"install",
                  "",
                  "Put shims for node, npm and npx on your shell's PATH.",
                  {policy_option, dry_run_option, no_record_option, json_option},
                  {"cruft-wrap install --policy paranoid",
                   "CRUFT_WRAP_PROFILE=~/.bash_profile cruft-wrap install"},
                  install},
                 {"status",
                  "",
                  "Tell whether the shims are installed and in use.",
                  {json_option},
                  {"cruft-wrap status --json | jq -r .state"},
                  status},
                 {"probe-host",
                  "",
                  "Whether this program may have user namespaces.",
                  {},
                  {},
                  probe_host,
                  operand_style::mixed,
                  false},
                 {"shim",
                  "-- SHIM PRIOR [ARGS...]",
                  "What an installed shim calls.",
                  {record_option, policy_option},
                  {},
                  run_for_shim,
                  operand_style::command_line,
                  false}})
        .main(argc, argv);
}
