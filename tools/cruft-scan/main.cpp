#include <cruft/verify/baseline.hpp>
#include <cruft/verify/stages/scan.hpp>

namespace {

using namespace cruft;

constexpr cruft::option all_option{"all", "", "Also what .gitignore and scan.excludeDirs leave out"};

int scan_path(const invocation& call) {
    call.args.expect_operands(0, 1);
    const auto given = call.args.operands().empty() ? "." : call.args.operands().front();
    const auto target = verify::existing_path(given);
    verify::recording work(call.tool, verify::project_for(call.args, target), given, runs::target_kind::path);
    const verify::baseline known(call.args, work.project);
    auto what = verify::subject_at(work.project, target);
    if (call.args.has(all_option)) {
        what.scan_options.exclude_dirs.clear();
        what.scan_options.honours_gitignore = false;
    }
    return verify::carry_out(call, work, [&] {
        verify::record_context(work, what);
        const auto files = what.list(work.stop);
        if (call.args.has(verify::plan_option))
            return work.skip(runs::stage_name::scan, counted(files.files.size(), "file"),
                             runs::stage_status::planned);
        verify::scan_stage(work, what, files);
        known.apply(work, what);
    });
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-scan",
                {{"",
                  "[PATH]",
                  "Look for secrets and dangerous calls in a folder or file. Runs nothing.",
                  verify::with_run_options(
                      {all_option, verify::baseline_option, verify::write_baseline_option}),
                  {"cruft-scan .", "cruft-scan --all --no-store node_modules/some-package",
                   "cruft-scan --baseline known.json --sarif >scan.sarif"},
                  scan_path}},
                runs::exit_code_for)
        .main(argc, argv);
}
