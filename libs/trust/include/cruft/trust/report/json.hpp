#pragma once

#include <cruft/core/json.hpp>
#include <cruft/trust/report/public_report.hpp>

// A report, for a program. doc/schemas/cruft-trust.json describes it.
namespace cruft::trust {

inline json::value to_json(const check_summary& done) {
    return {{"check", name_of(done.name)}, {"status", name_of(done.status)}, {"checked", done.checked},
            {"unchecked", done.unchecked}, {"outside", done.outside},        {"reason", done.reason}};
}

inline json::value to_json(const listed_package& entry) {
    json::object result{{"name", entry.name}, {"version", entry.version}, {"source", name_of(entry.origin)}};
    if (entry.is_private)
        result["private"] = true;
    return result;
}

inline json::value to_json(const change& step) {
    return {{"change", name_of(step.kind())},
            {"name", step.name},
            {"from", cruft::to_json(step.from)},
            {"to", cruft::to_json(step.to)}};
}

inline json::array risks_json(const public_report& shown) {
    const auto& result = *shown;
    json::array list;
    for (const auto& found : result.risks) {
        list.push_back({{"kind", name_of(found.rating.kind)},
                        {"subject", found.subject},
                        {"id", cruft::to_json(found.id)},
                        {"severity", name_of(found.rating.grade)},
                        {"action", result.blocks(found) ? "block" : "proceed"},
                        {"waiver", cruft::to_json(found.rating.waived)},
                        {"reason", found.reason},
                        {"next_action", found.next_action},
                        {"fixed_in", cruft::to_json(found.fixed_in)},
                        {"via", cruft::to_json(found.via)},
                        {"location",
                         {{"path", found.where.path},
                          {"line", found.where.line == 0 ? json::value() : json::value(found.where.line)}}}});
    }
    return list;
}

inline json::array scripts_json(const public_report& shown) {
    const auto& result = *shown;
    json::array list;
    for (const auto& script : result.scripts) {
        const auto level =
            script.outcome == script_outcome::listed ? policy::level::advisory : policy::level::enforced;
        list.push_back(
            {{"subject", script.subject},
             {"event", script.event},
             {"command", script.command},
             {"level", name_of(level)},
             {"outcome", name_of(script.outcome)},
             {"exit_code", cruft::to_json(script.exit_code)},
             {"duration_ms", cruft::to_json(script.duration_ms)},
             {"confined", script.sandboxed.has_value()},
             {"next_action", script.next_action.empty() ? json::value() : json::value(script.next_action)}});
        for (const auto& member :
             sandbox::to_json(script.sandboxed.value_or(sandbox::observations{.watched = false})))
            list.back().as_object().insert(member);
    }
    return list;
}

inline json::object to_json(const public_report& shown) {
    const auto& result = *shown;
    auto document = json_document("cruft-trust");
    document["project"] = {{"root", result.root.native()}, {"lockfile", cruft::to_json(result.lockfile)}};
    document["enforce"] = result.enforced.needs_approvals;
    document["confine"] = result.enforced.confines;
    document["verdict"] = name_of(result.verdict());
    if (const auto& install = result.install) {
        document["changes"] = cruft::to_json(install->changes);
        document["install"] = {{"npm_exit_code", cruft::to_json(install->manager_status)},
                               {"blocked_late", install->blocked_late}};
    }
    document["checks"] = cruft::to_json(result.checks);
    document["packages"] = cruft::to_json(result.packages);
    document["risks"] = risks_json(shown);
    document["lifecycle_script_facts"] = scripts_json(shown);
    return document;
}

} // namespace cruft::trust
