#pragma once

#include <cruft/core/url.hpp>
#include <cruft/runs/terminal.hpp>

// SARIF 2.1.0, with what GitHub's code scanning asks for.
namespace cruft::runs {

inline constexpr std::size_t max_sarif_results = 25'000;

namespace detail {

inline std::string_view sarif_level(severity grade) {
    return grade >= severity::high ? "error" : grade == severity::medium ? "warning" : "note";
}

/// Brackets would make a link, and braces a placeholder.
inline json::object sarif_message(std::string_view bytes) {
    std::string text;
    for (const char c : printable(bytes))
        text += c == '[' || c == ']' ? concat('\\', c) : c == '{' || c == '}' ? concat(c, c) : concat(c);
    return {{"text", text}};
}

inline json::object sarif_rule(const finding& gravest) {
    const std::string title(facts_of(gravest.kind).title);
    const bool is_dependency = gravest.kind == category::dependency;
    constexpr std::array scores{"3.0", "5.5", "8.0", "9.5"};
    return {
        {"id", gravest.rule_id},
        {"shortDescription", sarif_message(is_dependency ? concat(title, ": ", gravest.rule_id) : title)},
        {"fullDescription",
         sarif_message(concat(title, ", as ", gravest.source, " reports it under ", gravest.rule_id, '.'))},
        {"help",
         sarif_message(
             is_dependency
                 ? "Each result says what to do. cruft-trust gives the whole report."
                 : concat("Each result says what to do. If one is intended, put the comment \"cruft-ignore ",
                          gravest.rule_id, "\" on its line."))},
        {"defaultConfiguration", {{"level", sarif_level(gravest.grade)}}},
        {"properties",
         {{"tags", json::array{"security", name_of(gravest.kind)}},
          {"security-severity", scores.at(static_cast<std::size_t>(gravest.grade))}}}};
}

inline json::object sarif_result(const finding& each, std::size_t rule_index) {
    const json::object place{
        {"artifactLocation", {{"uri", percent_encoded_path(each.path)}, {"uriBaseId", "%SRCROOT%"}}},
        {"region",
         {{"startLine", each.start_line},
          {"startColumn", each.start_column},
          {"endLine", each.end_line},
          {"endColumn", each.end_column}}}};
    json::object result{{"ruleId", each.rule_id},
                        {"ruleIndex", rule_index},
                        {"level", sarif_level(each.grade)},
                        {"message", sarif_message(trim(concat(each.message, ' ', each.action)))},
                        {"locations", json::array{json::object{{"physicalLocation", place}}}},
                        {"partialFingerprints", {{"cruft/v1", each.fingerprint}}}};
    if (each.state)
        result["baselineState"] = each.counts() ? "new" : "unchanged";
    return result;
}

} // namespace detail

/// What was not checked, and failed tests, are notifications.
inline json::object to_sarif(const run& done, std::string_view tool_version) {
    json::array rules, results, notes;
    std::map<std::string, std::size_t> indices;
    for (const auto& group : by_rule(done.findings)) {
        indices[group.front()->rule_id] = rules.size();
        rules.push_back(detail::sarif_rule(**std::ranges::max_element(group, {}, &finding::grade)));
    }
    for (const auto& each : std::span(done.findings).first(std::min(done.findings.size(), max_sarif_results)))
        results.push_back(detail::sarif_result(each, indices[each.rule_id]));
    const auto note = [&](const std::string& text) {
        notes.push_back({{"level", "error"}, {"message", detail::sarif_message(text)}});
    };
    if (results.size() < done.findings.size())
        note(concat("Only the gravest ", results.size(), " of ", done.findings.size(),
                    " findings are listed."));
    for (const auto& each : done.stages)
        if (each.leaves_gap() || (each.name == stage_name::tests && done.tests.status == test_status::failed))
            note(concat(name_of(each.name), ' ', name_of(each.status), ": ", each.reason));
    for (const auto& each : done.scan ? done.scan->left_out : std::vector<skipped>())
        if (each.reason == omission::too_large)
            notes.push_back({{"level", "warning"},
                             {"message", detail::sarif_message("Too large to scan: " + each.path)}});
    const bool is_whole =
        done.status != run_status::planned && std::ranges::none_of(done.stages, &stage::leaves_gap);
    json::object only{
        {"tool", {{"driver", {{"name", done.tool}, {"version", tool_version}, {"rules", std::move(rules)}}}}},
        {"columnKind", "unicodeCodePoints"},
        {"invocations", json::array{json::object{{"executionSuccessful", is_whole},
                                                 {"toolExecutionNotifications", std::move(notes)}}}},
        {"results", std::move(results)}};
    json::array all;
    all.emplace_back(std::move(only));
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", std::move(all)}};
}

} // namespace cruft::runs
