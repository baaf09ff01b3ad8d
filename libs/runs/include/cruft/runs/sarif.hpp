#pragma once

#include <cruft/core/text/url.hpp>
#include <cruft/runs/terminal.hpp>

// SARIF 2.1.0, with what GitHub's code scanning asks for.
namespace cruft::runs {

inline constexpr std::size_t max_sarif_results = 25'000;

namespace detail {

inline std::string_view sarif_level(severity grade) {
    if (grade >= severity::high)
        return "error";
    return grade == severity::medium ? "warning" : "note";
}

/// Brackets would make a link, and braces a placeholder.
inline json::object sarif_message(std::string_view bytes) {
    std::string text;
    for (const char c : printable(bytes)) {
        if (c == '[' || c == ']')
            text += '\\';
        else if (c == '{' || c == '}')
            text += c;
        text += c;
    }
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
                 ? concat("Each result says what to do. ", gravest.source, " gives the whole report.")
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
    json::object result{
        {"ruleId", each.rule_id},
        {"ruleIndex", rule_index},
        {"level", sarif_level(each.grade)},
        {"message", sarif_message(trim(concat(
                        each.message, each.message.ends_with('.') || each.action.empty() ? " " : ". Next: ",
                        each.action)))},
        {"locations", json::array{json::object{{"physicalLocation", place}}}},
        {"partialFingerprints", {{"cruft/v1", each.fingerprint}}}};
    if (each.state)
        result["baselineState"] = each.counts() ? "new" : "unchanged";
    return result;
}

/// Whether the results may stand for the target. A gap does not change that, and GitHub rejects a run that
/// says otherwise. But it closes every alert that a successful run lacks, so one must have seen its target.
inline bool is_successful(const run& done) {
    const auto lacks_target = [](const stage& each) {
        return each.name == stage_name::context && each.leaves_gap();
    };
    return !includes(std::array{run_status::failed, run_status::cancelled, run_status::planned},
                     done.status) &&
           std::ranges::none_of(done.stages, lacks_target);
}

inline json::object sarif_invocation(const run& done) {
    const bool has_succeeded = is_successful(done);
    json::array notes;
    const auto note = [&](const char* level, const std::string& text) {
        notes.push_back({{"level", level}, {"message", sarif_message(text)}});
    };
    if (done.findings.size() > max_sarif_results)
        note("warning", concat("Only the gravest ", max_sarif_results, " of ", done.findings.size(),
                               " findings are listed."));
    const bool tests_need_note =
        includes(std::array{test_status::failed, test_status::no_summary}, done.tests.status);
    for (const auto& each : done.stages) {
        // In SARIF, a notification of the level "error" means that the run has failed.
        if (each.leaves_gap())
            note(has_succeeded ? "warning" : "error",
                 concat(name_of(each.name), ' ', name_of(each.status), ": ", each.reason));
        else if (each.name == stage_name::tests && tests_need_note)
            note("warning", concat("tests ", describe(done.tests.status), ": ", each.reason));
    }
    for (const auto& each : done.changed_packages.value_or(std::vector<policy::inspected_release>()))
        note("note", concat("Changed package ", each.heading(), ": ", each.outcome()));
    if (done.scan)
        for (const auto& each : done.scan->left_out)
            if (each.reason == omission::too_large)
                note("warning", "Too large to scan: " + each.path);
    return {{"executionSuccessful", has_succeeded}, {"toolExecutionNotifications", std::move(notes)}};
}

} // namespace detail

/// What was not checked, and failed tests, are notifications.
inline json::object to_sarif(const run& done, std::string_view tool_version) {
    json::array rules, results;
    std::map<std::string, std::size_t> indices;
    for (const auto& group : by_rule(done.findings)) {
        indices[group.front()->rule_id] = rules.size();
        rules.push_back(detail::sarif_rule(**std::ranges::max_element(group, {}, &finding::grade)));
    }
    for (const auto& each : std::span(done.findings).first(std::min(done.findings.size(), max_sarif_results)))
        results.push_back(detail::sarif_result(each, indices[each.rule_id]));

    json::object only{
        {"tool", {{"driver", {{"name", done.tool}, {"version", tool_version}, {"rules", std::move(rules)}}}}},
        {"columnKind", "unicodeCodePoints"},
        {"invocations", json::array(1, detail::sarif_invocation(done))},
        {"results", std::move(results)}};
    json::array all;
    all.emplace_back(std::move(only));
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", std::move(all)}};
}

} // namespace cruft::runs
