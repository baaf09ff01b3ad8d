#pragma once

#include <cruft/verify/command.hpp>

namespace cruft::verify {

struct judged_dependencies {
    policy::saved_report report;
    std::string text;
    std::vector<runs::finding> findings;
};

/// Asks cruft-trust. Approvals are the caller's, whatever a ref says. Nothing if there is no npm project.
inline std::optional<judged_dependencies> judge_dependencies(const recording& work, const subject& what) {
    if (!status_of(what.target / "package.json"))
        return std::nullopt;
    strings argv{"cruft-trust", "--json"};
    if (work.run.request.kind != runs::target_kind::path)
        argv.push_back(concat("--decisions-from=", work.project.root));
    auto answer = process::collect({process::sibling("cruft-trust"), argv, {}, what.target},
                                   {.timeout = std::chrono::minutes(10), .stop = &work.stop});
    const auto parsed = parse_json(answer.output.head, "cruft-trust's report");
    judged_dependencies judged{policy::read_report(parsed.object()), std::move(answer.output.head)};
    const fs::path root = parsed.object()["project"]["root"].string();
    judged.findings = runs::findings_of(
        judged.report, root == what.base ? "" : concat(root.lexically_relative(what.base), '/'));
    return judged;
}

inline void dependency_stage(recording& work, const subject& what) {
    work.in_stage(stage_name::dependencies, [&](runs::stage& stage) {
        try {
            auto judged = judge_dependencies(work, what);
            stage = judged ? runs::stage_of(judged->report)
                           : runs::stage{stage.name, stage_status::skipped,
                                         "there is no package.json; only npm's packages are judged"};
            if (!judged)
                return;
            // cruft-trust has redacted it by form, which done twice would break the JSON.
            const auto id = work.add_artifact(stage, evidence_kind::dependency_report, "cruft-trust --json",
                                              "dependencies.json", work.redact.by_value(judged->text));
            for (auto& each : judged->findings) {
                each.message = work.redact.by_value(each.message);
                each.evidence = {id};
                work.run.findings.push_back(std::move(each));
            }
        } catch (const error& problem) {
            stage = {stage.name, stage_status::unavailable, problem.what()};
        }
    });
}

} // namespace cruft::verify
