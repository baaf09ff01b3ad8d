#include <cruft/core/cli/tool.hpp>
#include <cruft/evidence/audit_log.hpp>
#include <cruft/policy/enforcement.hpp>
#include <cruft/process/supervise.hpp>
#include <cruft/runtime_choice/choose.hpp>
#include <cruft/runtime_choice/prove.hpp>
#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/probe.hpp>
#include <cruft/shim/status.hpp>

namespace {

using namespace cruft;
using runtime_choice::engine;

constexpr cruft::option backend_option{"backend", "NAME",
                                       "auto (default), node, or cruft: the runtime in CRUFT_RUNTIME"};
constexpr cruft::option explain_option{"explain", "", "Say on stderr which backend is chosen, and why"};
constexpr cruft::option prove_option{
    "prove", "", "Compare both backends in the sandbox; exit 0 and record it if they agree, else 1"};
constexpr cruft::option timeout_option{"timeout-ms", "N", "The time for each run of --prove (default 60000)"};
constexpr cruft::option log_option{"audit-log", "PATH", "Append one JSON record of the run to PATH"};

fs::path required_runtime() {
    const auto runtime = runtime_choice::configured_runtime();
    if (!runtime)
        throw error(failure::unavailable, runtime_choice::why_no_runtime());
    return *runtime;
}

int prove(const invocation& call, const runtime_choice::job& task, const std::vector<fs::path>& outputs) try {
    const std::chrono::milliseconds timeout(call.args.count(timeout_option).value_or(60'000));
    const auto objection =
        runtime_choice::prove(task, required_runtime(), outputs, timeout, process::cancellation::by_signal());
    call.err.line("cruft run: ", task.label(),
                  objection ? " is not proven: " + *objection
                            : " is proven: stdout, stderr and exit status agree");
    return objection ? 1 : 0;
} catch (const process::cancelled&) {
    return process::pass_on({process::outcome::ending::signalled, SIGINT});
}

/// The shims do not stand before the other runtime, so it must not be a way out of their sandbox.
process::launch under_the_shims_policy(process::launch target) {
    const auto node = process::find_on_path("node");
    if (!node || !shim::is_shim(*node) || sandbox::is_confined() ||
        shim::inspect(shim::current_layout()).profile != policy::profile::locked)
        return target;
    return sandbox::through_wrap({.sandbox = {{sandbox::profile::workspace}}}, target);
}

int run(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the file or script to run");
    const auto asked = call.args.value(backend_option).value_or("auto");
    if (asked != "auto" && !from_name<engine>(asked))
        throw error(failure::usage, "unknown backend \"", asked, "\"; supported: auto, node, cruft");
    const runtime_choice::job task(call.args.operands());
    const evidence::audit_sink log(call.args.value(log_option), false);
    const std::vector<fs::path> outputs{"/dev/stdout", "/dev/stderr",
                                        call.args.value(log_option).value_or("")};
    if (call.args.has(prove_option))
        return prove(call, task, outputs);

    const auto choice = asked == "auto"
                            ? runtime_choice::choose_by_evidence(task, outputs)
                            : runtime_choice::choice{choose<engine>(asked, "backend"), "it was asked for"};
    const auto target = choice.chosen == engine::node
                            ? task.on_node(false)
                            : under_the_shims_policy(task.on_runtime(required_runtime()));
    if (call.args.has(explain_option)) {
        call.err.line("cruft run: backend=", asked, " selected=", name_of(choice.chosen),
                      " reason=", choice.reason);
        call.err.line("cruft run: policy=evidence-advisory override with --backend=node or --backend=cruft");
    }
    if (!log)
        process::exec(target);
    evidence::audit_record record{"cruft run", call.args.operands(),
                                  choice.chosen == engine::node ? target.program : required_runtime()};
    record.backend = name_of(choice.chosen);
    record.proof = choice.evidence;
    record.controls = policy::controls_of_program(policy::profile::audit);
    std::ranges::find(record.controls, policy::control::runtime_substitution, &policy::control_state::which)
        ->reason = "another runtime runs only on request, or on exact evidence";
    const auto write_record = [&](const process::outcome& ended) {
        record.ended = ended;
        if (const auto problem = log.append(audit_line(record)))
            call.err.line(call.tool, ": ", *problem);
    };
    return process::pass_on(
        process::supervise(target, {.only_keep = {{STDERR_FILENO, log.fd()}}, .on_end = write_record}));
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-run", {{"",
                               "FILE|SCRIPT [ARGS...]",
                               "Run a file or a package.json script on Node, or on another runtime once that "
                               "is proven to agree.",
                               {directory_option, backend_option, explain_option, prove_option,
                                timeout_option, log_option},
                               {"CRUFT_RUNTIME=bun cruft-run --prove report.js 2024",
                                "CRUFT_RUNTIME=bun cruft-run --explain report.js 2024"},
                               run,
                               operand_style::command_line}})
        .main(argc, argv);
}
