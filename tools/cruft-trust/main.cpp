#include "database.hpp"
#include "decisions.hpp"
#include "own_work.hpp"
#include "run_tool.hpp"
#include <cruft/process/collect.hpp>

#include <cruft/trust/report/why.hpp>

namespace {

using namespace cruft;
using namespace cruft::trust_tool;

std::set<packages::release> releases_in_report(const std::string& name) {
    const auto file = read_named_json(name);
    std::set<packages::release> releases;
    for (const document_node each : file.object().required("packages").elements())
        if (each["source"].text() == name_of(packages::source::registry))
            releases.insert({each["name"].string(), each["version"].string()});
    return releases;
}

int judge_project(const invocation& call) {
    const auto& args = call.args;
    trust::judge_options options{sources_of(args), enforcement_of(args), args.has(offline_option),
                                 args.value(decisions_option)};
    if (args.has(min_age_option))
        options.min_age = age_of(args, min_age_option, {});
    if (const auto name = args.value(base_report_option))
        options.base_releases = releases_in_report(*name);
    const trust::public_report result([&] {
        const progress_line waiting(call.err, "Judging the project...");
        return trust::judge_project(
            trust::open_project(args.value(lockfile_option), args.has(decisions_option)), options);
    }());
    if (call.wants_json())
        call.print(json_document(call.tool, result));
    else
        trust::report_printer(call.out, result, args.has(verbose_option)).print();
    const auto objection = objection_to(*result, args);
    return objection ? stop_for(*objection, call) : 0;
}

int install(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX,
                              "the package manager's command, as in: cruft-trust install -- npm install");
    const bool confines = enforcement_of(call.args).confines;
    if (const auto& typed = call.args.operands().front();
        enforcement_of(call.args).chosen == policy::profile::locked && is_projects_own(typed))
        throw error(failure::blocked, typed,
                    " is a dependency of this project, and would install outside the sandbox; use one that "
                    "is installed elsewhere");
    if (confines)
        keep_packages_out_of(call.args.operands().front());
    for (const auto* each : managers::all()) {
        const auto* support = each->as_install_support();
        const auto command = support != nullptr
                                 ? support->parse_command(call.args.operands(), call.args.has(offline_option))
                                 : nullptr;
        if (!command || (!command->is_plain_install() && !confines))
            continue;
        const auto runner = command->as_tool_runner();
        // It installs in another version of this manager, and may be its own work in this one.
        if (runner && runner->cache_name().empty() &&
            enforcement_of(call.args).chosen == policy::profile::locked)
            return do_own_work(call);
        install_run run(call, *each, *command);
        if (!runner)
            return run.run_in_turn(*command);
        if (call.wants_json())
            throw error(failure::usage,
                        "--json cannot be used with npx and the like, whose tool keeps stdout to itself");
        return fetch_and_run(call, run, *runner);
    }
    throw error(
        failure::usage, "expected a command of npm, pnpm, yarn or bun that installs, without --help; ",
        "npx and the like, and npm's other commands that run install scripts, are taken with --confine");
}

/// Fails as an install by that manager would here, before anything is judged.
int probe_manager(const invocation& call) {
    call.args.expect_operands(1, 1, "the package manager");
    keep_packages_out_of(call.args.operands().front());
    for (const auto* each : managers::all())
        if (const auto command =
                each->as_install_support()->parse_command({call.args.operands().front(), "install"}, true))
            command->as_installer(packages::install_target::project);
    return 0;
}

int why(const invocation& call) {
    call.args.expect_operands(1, 1, "the package's name");
    const auto found = trust::explain(trust::open_project(call.args.value(lockfile_option)).tree,
                                      call.args.operands().front());
    if (call.wants_json()) {
        call.print_fields([&](auto field) { field("why", found); });
        return 0;
    }
    for (const auto& [subject, where, chains] : found) {
        call.out.line(
            styled{tone::strong, subject},
            styled{tone::faint, concat("  ", where.path, where.line != 0 ? concat(':', where.line) : "")});
        for (const auto& chain : chains)
            call.out.line("  ", join(chain, " > "), " > ", subject);
        if (chains.empty())
            call.out.line("  no package depends on it");
    }
    return 0;
}

std::vector<command> users_commands() {
    return {
        {"",
         "",
         "Judge the project as it stands: advisories, install scripts and sources. Runs nothing.",
         {directory_option, json_option, enforce_option, allow_unchecked_option, offline_option,
          max_index_age_option, min_age_option, base_report_option, lockfile_option, decisions_option,
          verbose_option},
         {"cruft-trust -C my-app", "cruft-trust --json | jq '.risks[] | {kind, subject}'"},
         judge_project},
        {"install",
         "-- MANAGER ARGS...",
         "Resolve and judge an install by npm, pnpm, yarn or bun, then install exactly that.",
         {directory_option, json_option, confine_option, enforce_option, policy_option,
          allow_unchecked_option, offline_option, max_index_age_option, min_age_option, log_option,
          record_option, brief_option, verbose_option},
         {"cruft-trust install --confine -- npm install left-pad",
          "cruft-trust install --confine -- pnpm add sharp", "cruft-trust install --enforce -- npm ci"},
         install,
         operand_style::command_line},
        {"approve",
         "PACKAGE... | --all",
         "Let the install scripts of these versions run, and grant them hosts or paths.",
         {directory_option, json_option, all_option, grant_options[0], grant_options[1], grant_options[2],
          grant_options[3], global_option, dry_run_option, offline_option, max_index_age_option,
          lockfile_option, manager_option},
         {"cruft-trust approve esbuild", "cruft-trust approve .    # the project's own scripts",
          "cruft-trust approve some-package --allow-host downloads.example.com"},
         approve},
        {"ignore",
         "ID",
         "Keep an advisory from blocking, for a reason and until a date.",
         {directory_option, json_option, reason_option, expires_option},
         {"cruft-trust ignore GHSA-35jh-r3h4-6jhm --reason 'templates are never used' --expires 2030-01-31"},
         ignore},
        {"overrule",
         "PACKAGE@VERSION...",
         "Install a release though its script reaches for a credential. The reach is still denied, but the "
         "package's code is not confined when you import it.",
         {directory_option, json_option, reason_option, global_option, lockfile_option},
         {"cruft-trust overrule some-sdk@1.2.3 --reason 'it only reads the region from ~/.aws/config'"},
         overrule},
        {"why",
         "PACKAGE[@RANGE]",
         "Show the chains that lead from the project to a package.",
         {directory_option, json_option, lockfile_option},
         {"cruft-trust why minimist"},
         why},
        {"db",
         "update | import ZIP | status",
         "Keep a local index of advisories.",
         {json_option, offline_option, max_index_age_option},
         {"cruft-trust db update", "cruft-trust db import all.zip"},
         database}};
}

tool describe_tool() {
    auto commands = users_commands();
    commands.insert(commands.end(), {{"own-work",
                                      "-- MANAGER ARGS...",
                                      "What a shim under locked calls for publish and the like.",
                                      {},
                                      {},
                                      do_own_work,
                                      operand_style::command_line,
                                      false},
                                     {"probe-manager",
                                      "MANAGER",
                                      "Whether an install by it would be refused here.",
                                      {},
                                      {},
                                      probe_manager,
                                      operand_style::mixed,
                                      false}});
    return {"cruft-trust", commands};
}

} // namespace

int main(int argc, char** argv) try {
    if (shim::is_script_shell(argc, argv))
        return shim::be_script_shell(
            {argv, argv + argc}, [](const process::launch& wrapped) { return process::supervise(wrapped); });
    return describe_tool().main(argc, argv);
} catch (const process::interrupted& helper) {
    return process::pass_on(helper.ended);
}
