#include <cruft/verify/checkout.hpp>
#include <cruft/verify/stages/analysis.hpp>
#include <cruft/verify/stages/inspection.hpp>
#include <cruft/verify/stages/install.hpp>
#include <cruft/verify/stages/tests.hpp>

namespace {

using namespace cruft;
using namespace cruft::verify;

constexpr cruft::option ref_option{"ref", "", "The target is a git ref, though a folder has its name"};

class review {
public:
    review(const invocation& call, const std::string& given, runs::target_kind kind)
        : call_(call), given_(given), kind_(kind),
          work_(call.tool,
                project_for(call.args,
                            kind == runs::target_kind::path ? existing_path(given) : fs::current_path()),
                kind == runs::target_kind::pull_request ? pull_request_name::parse(given).url() : given,
                kind),
          known_(call.args, work_.project), confinement_(confinement_of(call.args, work_)) {}

    int run() {
        if (kind_ == runs::target_kind::ref)
            find_commit();
        return carry_out(call_, work_, [&] {
            if (call_.args.has(plan_option) && kind_ == runs::target_kind::pull_request)
                return plan({stage_name::context, stage_name::capabilities, stage_name::scan,
                             stage_name::dependencies, stage_name::inspection, stage_name::install,
                             stage_name::tests, stage_name::analysis});
            std::optional<checkout> copy;
            const auto what = open(copy);
            examine(what, copy ? &*copy : nullptr);
        });
    }

private:
    void find_commit() {
        if (const auto top = git::top_around(fs::current_path()))
            commit_ = caller_.emplace(*top, &work_.stop).commit_of(given_).value_or("");
        if (commit_.empty())
            throw error(
                failure::usage, '"', given_,
                "\" is no folder, no pull request, and no ref of a repository here; fetch a ref first");
    }

    subject open(std::optional<checkout>& copy) {
        if (kind_ == runs::target_kind::path) {
            auto what = subject_at(work_.project, existing_path(given_));
            record_context(work_, what);
            return what;
        }
        work_.in_stage(stage_name::context, [&](runs::stage& stage) {
            caller_ ? copy.emplace(work_, stage, *caller_, commit_)
                    : copy.emplace(work_, stage, pull_request_name::parse(given_));
            if (!call_.args.has(plan_option))
                copy->learn_base();
            copy->check_out_head();
        });
        confinement_.project = copy.value().as_subject().base;
        return copy->as_subject();
    }

    void plan(const std::vector<stage_name>& stages) {
        for (const auto name : stages) {
            const bool is_off = (name == stage_name::analysis && !work_.settings().analysis.is_enabled) ||
                                (name == stage_name::install && kind_ == runs::target_kind::path);
            work_.skip(name, is_off ? "would not run" : "would run where it applies",
                       is_off ? stage_status::skipped : stage_status::planned);
        }
    }

    void examine(const subject& what, const checkout* copy) {
        const auto files = what.list(work_.stop);
        auto suites = capabilities_stage(work_, what, files);
        if (call_.args.has(plan_option)) {
            plan({stage_name::scan, stage_name::dependencies});
            if (copy != nullptr)
                plan({stage_name::inspection});
            plan({stage_name::install});
            test(what, suites, test_requirement::none);
            return plan({stage_name::analysis});
        }
        scan_stage(work_, what, files);
        dependency_stage dependencies(work_, what, files);
        if (copy != nullptr) {
            inspection_stage(work_, what, files, copy->base_revision());
            copy->stand_alone();
        }
        const auto sort_out_known = [&] {
            if (copy != nullptr)
                copy->compare_with_base();
            known_.apply(work_, what);
        };
        sort_out_known();
        const auto question = question_for(work_, what.base);
        if (copy != nullptr && work_.settings().runs_tests) {
            install_stage(call_, work_, what, confinement_, suites, dependencies);
            sort_out_known();
        }
        test(what, suites,
             copy != nullptr && copy->base_has_tests ? test_requirement::to_exist : test_requirement::none);
        analysis_stage(work_, question);
    }

    void test(const subject& what, const std::vector<suite>& suites, test_requirement asked) {
        if (work_.settings().runs_tests)
            return test_runner(call_, work_, what, confinement_).run_stage(suites, asked);
        work_.skip(stage_name::tests, work_.run.tests.reason = "tests.enabled is false");
    }

    const invocation& call_;
    std::string given_;
    runs::target_kind kind_;
    recording work_;
    baseline known_;
    confinement_settings confinement_;
    std::optional<git::repository> caller_;
    std::string commit_;
};

int review_target(const invocation& call) {
    call.args.expect_operands(0, 1);
    const auto given = call.args.operands().empty() ? "." : call.args.operands().front();
    auto kind =
        is_folder(given) && !call.args.has(ref_option) ? runs::target_kind::path : runs::target_kind::ref;
    if (contains(given, "://"))
        kind = runs::target_kind::pull_request;
    return review(call, given, kind).run();
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-review",
                {{"",
                  "[FOLDER | REF | PULL-REQUEST-URL]",
                  "Scan the code, judge its dependencies, run its tests in the sandbox, and store the "
                  "evidence.",
                  with_test_options({ref_option, baseline_option, write_baseline_option}),
                  {"cruft-review .", "cruft-review origin/feature --markdown",
                   "cruft-review https://github.com/OWNER/REPO/pull/42 --json"},
                  review_target}},
                runs::exit_code_for)
        .main(argc, argv);
}
