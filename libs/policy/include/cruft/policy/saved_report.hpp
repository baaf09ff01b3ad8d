#pragma once

#include <cruft/core/formats/document.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/policy/risk.hpp>

namespace cruft::policy {

/// What a gate needs of the JSON that cruft-trust and cruft-inspect print.
struct saved_report {
    std::vector<risk> risks;
    std::vector<check_summary> checks;
};

/// A risk or a check as cruft-policy and cruft-doctor print it, which is with its main fields only.
template <class Item>
struct brief {
    const Item& item;

    static void fields(auto& self, auto field) {
        Item::fields(self.item, [&](std::string_view name, const auto& value) {
            if (!is_one_of(name, {"fixed_in", "via", "location", "checked", "unchecked", "outside"}))
                field(name, value);
        });
    }
};

template <class Item>
std::vector<brief<Item>> in_brief(const std::vector<Item>& items) {
    std::vector<brief<Item>> list;
    for (const auto& each : items)
        list.push_back({each});
    return list;
}

inline bool is_report_of_risks(std::string_view tool) {
    return is_one_of(tool, {"cruft-trust", "cruft-inspect"});
}

/// Anything but a whole report is an error, so that a failed cruft-trust in a pipe cannot pass a gate.
inline saved_report read_report(const document_node& root) {
    if (!is_report_of_risks(root["tool"].text()))
        root.reject("not a report of cruft-trust --json or cruft-inspect --json");
    require_schema_version(root);
    if (const document_node problem = root["error"])
        throw error(from_name<failure>(problem["code"].text()) == failure::unavailable ? failure::unavailable
                                                                                       : failure::bad_input,
                    root["tool"].text(), " gave no report: ", problem["message"].text());
    saved_report report;
    for (const document_node each : root.required("risks").elements()) {
        for (const char* name : {"kind", "subject"})
            each.required(name);
        read_into(each, report.risks.emplace_back());
    }
    for (const document_node each : root.required("checks").elements()) {
        for (const char* name : {"check", "status"})
            each.required(name);
        read_into(each, report.checks.emplace_back());
    }
    if (report.checks.empty())
        root["checks"].reject("the report has no checks");
    return report;
}

/// What in a report keeps it from passing a profile.
inline saved_report objections(profile chosen, saved_report report) {
    std::erase_if(report.risks, [&](const risk& found) { return !blocks(chosen, found); });
    std::erase_if(report.checks, [&](const check_summary& check) {
        return !gap_blocks_under(chosen, check.name) || !leaves_gap(check.status);
    });
    return report;
}

} // namespace cruft::policy
