#pragma once

#include <cruft/core/document.hpp>
#include <cruft/policy/risk.hpp>

namespace cruft::policy {

/// A risk as a saved report of cruft-trust gives it.
struct reported_risk {
    rating rated;
    std::string subject;
    std::string id;
    std::string reason;
    std::string next_action;
    std::string path;
    std::uint32_t line;
};

struct reported_check {
    check_name name;
    check_status status;
    std::string reason;
};

struct saved_report {
    std::vector<reported_risk> risks;
    std::vector<reported_check> checks;
};

inline json::value to_json(const reported_risk& risk) {
    return {{"kind", name_of(risk.rated.kind)},
            {"subject", risk.subject},
            {"id", risk.id.empty() ? json::value() : json::value(risk.id)},
            {"severity", name_of(risk.rated.grade)},
            {"waiver", cruft::to_json(risk.rated.waived)},
            {"reason", risk.reason},
            {"next_action", risk.next_action}};
}

inline json::value to_json(const reported_check& check) {
    return {{"check", name_of(check.name)}, {"status", name_of(check.status)}, {"reason", check.reason}};
}

/// Anything but a whole report is an error, so that a failed cruft-trust in a pipe cannot pass a gate.
inline saved_report read_report(const node& root) {
    if (root["tool"].text() != "cruft-trust")
        root.reject("not a report of cruft-trust --json");
    require_schema_version(root);
    if (const node problem = root["error"])
        throw error(from_name<failure>(problem["code"].text()) == failure::unavailable ? failure::unavailable
                                                                                       : failure::bad_input,
                    "cruft-trust gave no report: ", problem["message"].text());
    saved_report report;
    for (const node risk : root.required("risks").elements()) {
        const rating rated{risk.required("kind").as<risk_kind>(),
                           risk["severity"] ? risk["severity"].as<severity>() : severity::unknown,
                           risk["waiver"] ? std::optional(risk["waiver"].as<waiver>()) : std::nullopt};
        report.risks.push_back({rated, risk.required("subject").string(), risk["id"].string(),
                                risk["reason"].string(), risk["next_action"].string(),
                                risk["location"]["path"].string(),
                                parse_number<std::uint32_t>(risk["location"]["line"].text()).value_or(0)});
    }
    for (const node check : root.required("checks").elements())
        report.checks.push_back({check.required("check").as<check_name>(),
                                 check.required("status").as<check_status>(), check["reason"].string()});
    if (report.checks.empty())
        root["checks"].reject("the report has no checks");
    return report;
}

/// What in a report keeps it from passing a profile.
inline saved_report objections(profile gate, saved_report report) {
    std::erase_if(report.risks, [&](const reported_risk& risk) { return !blocks(gate, risk.rated); });
    std::erase_if(report.checks, [&](const reported_check& check) {
        return !matters_to(gate, check.name) || !leaves_gap(check.status);
    });
    return report;
}

} // namespace cruft::policy
