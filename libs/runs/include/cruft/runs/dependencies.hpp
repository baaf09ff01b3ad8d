#pragma once

#include <cruft/policy/saved_report.hpp>
#include <cruft/runs/fingerprint.hpp>
#include <cruft/runs/run.hpp>

// A report of cruft-trust or cruft-inspect, in a run's terms.
namespace cruft::runs {

/// A risk that the project has waived is no finding. An unrated advisory counts as high.
inline std::vector<finding> findings_of(const policy::saved_report& report, const std::string& folder = {},
                                        const std::string& tool = "cruft-trust") {
    std::vector<finding> found;
    std::map<std::string, int> repeats;
    for (const auto& risk : report.risks) {
        if (risk.waived)
            continue;
        const std::string kind(name_of(risk.kind));
        const auto path = folder + (risk.where.path.empty() ? "package.json" : risk.where.path);
        // A script's reason is its text, and another text is another risk.
        auto content = concat(kind, ' ', risk.subject, ' ', risk.id.value_or(risk.reason));
        content += concat(' ', repeats[content]++);
        const auto line = std::max(risk.where.line, 1U);
        found.push_back({.fingerprint = fingerprint_of(path, content),
                         .rule_id = kind,
                         .kind = category::dependency,
                         .grade = from_name<severity>(name_of(risk.severity)).value_or(severity::high),
                         .certainty = confidence::high,
                         .message = concat(risk.subject, risk.id ? " " + *risk.id : "", ": ", risk.reason),
                         .path = path,
                         .start_line = line,
                         .end_line = line,
                         .end_column = 2,
                         .action = risk.next_action,
                         .source = tool,
                         .content_hash = content,
                         .package = risk.subject});
    }
    return found;
}

inline stage stage_of(const policy::saved_report& report, stage_name name = stage_name::dependencies) {
    strings gaps;
    auto status = stage_status::completed;
    for (const auto& check : report.checks) {
        if (!leaves_gap(check.status))
            continue;
        gaps.push_back(concat(name_of(check.name), ' ', name_of(check.status), ": ", check.reason));
        // Some registries give no times, and that must not hold up every review.
        if (!policy::gap_blocks_under(policy::profile::ci, check.name))
            continue;
        const bool is_blind =
            check.name == policy::check_name::advisories && check.status == policy::check_status::unavailable;
        status = std::max(status, is_blind ? stage_status::unavailable : stage_status::partial);
    }
    strings waived;
    for (const auto& risk : report.risks)
        if (risk.waived)
            waived.push_back(concat(name_of(risk.kind), " of ", risk.subject, ": ", name_of(*risk.waived)));
    gaps.insert(gaps.begin(), concat(counted(report.risks.size(), "risk"),
                                     waived.empty() ? ""
                                                    : concat(", ", waived.size(), " of them waived (",
                                                             join_some(waived), ')')));
    return {name, status, join(gaps, "; ")};
}

inline run run_of_report(const document_node& root) {
    const auto tool = root["tool"].string();
    const bool is_inspection = tool == "cruft-inspect";
    const auto report = policy::read_report(root);
    run result{
        .tool = tool,
        .request = {.target = root["project"]["root"].string(), .is_sandboxed = false},
        .repository = {root["project"]["root"].string()},
        .stages = {stage_of(report, is_inspection ? stage_name::inspection : stage_name::dependencies)},
        .findings = findings_of(report, "", tool)};
    if (is_inspection)
        read_into(root["releases"], result.changed_packages);
    arrange(result.findings);
    result.status = status_of(result);
    return result;
}

} // namespace cruft::runs
