#include <cruft/verify/stages/scan.hpp>
#include <cruft/verify/stages/tests.hpp>

namespace {

using namespace cruft;

int test_folder(const invocation& call) {
    call.args.expect_operands(0, 1);
    const auto given = call.args.operands().empty() ? "." : call.args.operands().front();
    const auto target = verify::existing_path(given);
    if (!is_folder(target))
        throw error(failure::usage, given, " is not a folder");
    verify::recording work(call.tool, verify::project_for(call.args, target), given, runs::target_kind::path);
    const auto what = verify::subject_at(work.project, target);
    const auto confinement = verify::confinement_of(call.args, work);
    return verify::carry_out(call, work, [&] {
        verify::record_context(work, what);
        const auto files = what.list(work.stop);
        const auto suites = verify::capabilities_stage(work, what, files);
        if (!suites.empty() && !call.args.has(verify::plan_option))
            verify::learn_secrets(work, scan::scan_files(files, what.scan_options, true, &work.stop), what);
        verify::test_runner(call, work, what, confinement)
            .run_stage(suites, verify::test_requirement::to_run);
    });
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-test",
                {{"",
                  "[FOLDER]",
                  "Find a project's test suites, and run them in the sandbox.",
                  verify::with_test_options({}),
                  {"cruft-test .", "cruft-test --timeout 120000 --allow-host 127.0.0.1:5432",
                   "cruft-test --json | jq .testSummary"},
                  test_folder}},
                runs::exit_code_for)
        .main(argc, argv);
}
