#pragma once

#include <cruft/core/json.hpp>
#include <cruft/npm/spec.hpp>
#include <cruft/policy/terms.hpp>
#include <cruft/sandbox/denial.hpp>

namespace cruft::trust {

using policy::check_status;
using policy::risk_kind;
using policy::severity;
using policy::waiver;

struct location {
    std::string path; ///< Relative to the project's root.
    std::uint32_t line = 0;
};

struct risk {
    policy::rating rated;
    std::string subject;
    std::string reason;
    std::string next_action;
    strings via{};
    location where{};
    std::optional<std::string> id{};
    std::optional<std::string> fixed_in{};
    std::optional<std::string> approval{}; ///< The word that `cruft-trust approve` takes for it.
};

struct check {
    policy::check_name name;
    check_status status;
    std::size_t checked;
    std::size_t unchecked;
    std::string reason;
};

/// A check's status follows from its counts.
inline check counted_check(policy::check_name name, std::size_t checked, std::size_t unchecked,
                           std::string reason) {
    const auto status = unchecked == 0 ? check_status::complete
                        : checked == 0 ? check_status::unavailable
                                       : check_status::partial;
    return {name, status, checked, unchecked, std::move(reason)};
}

struct listed_package {
    std::string name;
    std::string version;
    npm::source from;
    bool is_private = false;

    auto operator<=>(const listed_package&) const = default;
};

/// What a command does to one package: adds it, removes it, or replaces versions of it.
struct change {
    std::string name;
    strings from;
    strings to;

    std::string_view kind() const { return from.empty() ? "add" : to.empty() ? "remove" : "change"; }
};

enum class script_fate { listed, ran, skipped, blocked };

constexpr auto names_of(script_fate) {
    return name_list("listed", "ran", "skipped", "blocked");
}

struct script_fact {
    std::string subject;
    std::string event;
    std::string command;
    script_fate fate = script_fate::listed;
    std::optional<int> exit_code{};
    std::optional<std::int64_t> duration_ms{};
    std::optional<sandbox::observations> sandboxed{};
    std::string next_action{}; ///< The command that grants what it was denied.
};

struct install_facts {
    std::vector<change> changes;
    bool is_in_project = true;       ///< Otherwise it is global, or for npx.
    std::optional<int> npm_status{}; ///< Nothing if npm was not started.
    bool blocked_late = false;
};

struct report {
    std::string project_name;
    boost::filesystem::path root;
    std::optional<std::string> lockfile;
    policy::terms held{};
    std::vector<check> checks{};
    std::vector<listed_package> packages{};
    std::vector<risk> risks{};
    std::vector<script_fact> scripts{};
    std::optional<install_facts> install{};

    bool blocks(const risk& found) const { return held.blocks(found.rated); }

    /// In a run that blocks nothing, what `--enforce` would block.
    bool would_block(const risk& found) const {
        return held.blocks_anything() ? blocks(found) : policy::blocks(policy::profile::ci, found.rated);
    }

    bool is_blocked() const {
        return std::ranges::any_of(risks, [&](const risk& found) { return blocks(found); }) ||
               (install && install->blocked_late);
    }

    /// Whether something that this run would block on went unchecked.
    bool hides_blocking_risks() const {
        return std::ranges::any_of(checks, [&](const check& each) {
            return leaves_gap(each.status) && matters_to(held.rung(), each.name);
        });
    }

    bool lacks_advisories() const {
        return std::ranges::any_of(checks, [](const check& each) {
            return each.name == policy::check_name::advisories && leaves_gap(each.status);
        });
    }

    policy::verdict verdict() const {
        if (is_blocked())
            return policy::verdict::blocked;
        if (std::ranges::any_of(checks, policy::leaves_gap, &check::status))
            return policy::verdict::incomplete;
        return risks.empty() ? policy::verdict::clean : policy::verdict::risks;
    }
};

inline json::value to_json(const check& done) {
    return {{"check", name_of(done.name)},
            {"status", name_of(done.status)},
            {"checked", done.checked},
            {"unchecked", done.unchecked},
            {"reason", done.reason}};
}

inline json::value to_json(const listed_package& entry) {
    json::object result{{"name", entry.name}, {"version", entry.version}, {"source", name_of(entry.from)}};
    if (entry.is_private)
        result["private"] = true;
    return result;
}

inline json::value to_json(const change& step) {
    return {{"change", step.kind()},
            {"name", step.name},
            {"from", cruft::to_json(step.from)},
            {"to", cruft::to_json(step.to)}};
}

inline json::array risks_json(const report& result) {
    json::array list;
    for (const auto& found : result.risks) {
        list.push_back({{"kind", name_of(found.rated.kind)},
                        {"subject", found.subject},
                        {"id", cruft::to_json(found.id)},
                        {"severity", name_of(found.rated.grade)},
                        {"action", result.blocks(found) ? "block" : "proceed"},
                        {"waiver", cruft::to_json(found.rated.waived)},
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

inline json::array scripts_json(const report& result) {
    json::array list;
    for (const auto& fact : result.scripts) {
        const auto held =
            fact.fate == script_fate::listed ? policy::level::advisory : policy::level::enforced;
        list.push_back(
            {{"subject", fact.subject},
             {"event", fact.event},
             {"command", fact.command},
             {"level", name_of(held)},
             {"outcome", name_of(fact.fate)},
             {"exit_code", cruft::to_json(fact.exit_code)},
             {"duration_ms", cruft::to_json(fact.duration_ms)},
             {"confined", fact.sandboxed.has_value()},
             {"next_action", fact.next_action.empty() ? json::value() : json::value(fact.next_action)}});
        for (const auto& member :
             sandbox::to_json(fact.sandboxed.value_or(sandbox::observations{.watched = false})))
            list.back().as_object().insert(member);
    }
    return list;
}

inline json::object to_json(const report& result) {
    auto document = json_document("cruft-trust");
    document["project"] = {{"root", result.root.native()}, {"lockfile", cruft::to_json(result.lockfile)}};
    document["enforce"] = result.held.needs_approvals;
    document["confine"] = result.held.confines;
    document["verdict"] = name_of(result.verdict());
    if (const auto& install = result.install) {
        document["changes"] = cruft::to_json(install->changes);
        document["install"] = {{"npm_exit_code", cruft::to_json(install->npm_status)},
                               {"blocked_late", install->blocked_late}};
    }
    document["checks"] = cruft::to_json(result.checks);
    document["packages"] = cruft::to_json(result.packages);
    document["risks"] = risks_json(result);
    document["lifecycle_script_facts"] = scripts_json(result);
    return document;
}

} // namespace cruft::trust
