#pragma once

#include <cruft/secrets/redact.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/trust/judge_advisories.hpp>
#include <cruft/trust/judge_commands.hpp>
#include <cruft/trust/judge_scripts.hpp>

// Judging a project as it stands.
namespace cruft::trust {

struct judge_options {
    advisory_sources advisories;
    policy::terms held{};
    std::optional<std::string> decisions_from{}; ///< For a project that may not speak for itself.
};

struct located_tree {
    tree packages;
    strings other_lockfiles;
};

/// The root of the project around the working directory.
inline fs::path project_root() {
    auto root = npm::find_root(fs::current_path());
    if (!status_of(root / "package.json"))
        throw error(failure::bad_input, "there is no package.json in ", root, "; name a project with -C DIR");
    return root;
}

/// `chosen` is the name of the lockfile to read, if the user gave one.
inline located_tree locate_tree(const std::optional<std::string>& chosen, bool is_closed = false) {
    const auto owner = npm::load_project(project_root(), is_closed);
    auto kinds = npm::lockfiles_of(owner);
    if (chosen)
        std::erase_if(kinds, [&](const npm::lockfile_kind& kind) { return kind.file_name != *chosen; });
    if (chosen && kinds.empty())
        throw error(failure::usage, owner.root, " has no lockfile named \"", *chosen, '"');
    // npm 12 no longer reads a shrinkwrap.
    if (kinds.size() > 1 && kinds[0].manager == kinds[1].manager && kinds[0].manager == "npm" &&
        parse_number<int>(
            before(npm::version_of(shim::real_program("npm").value_or("")).value_or(""), ".")) >= 12)
        kinds.erase(kinds.begin());
    strings others;
    for (const auto& kind : kinds)
        if (kind.manager != kinds.front().manager && kinds.front().manager != owner.top().package_manager)
            others.emplace_back(kind.file_name);
    return {load_tree(owner, kinds.empty() ? std::nullopt : std::optional(kinds.front())), others};
}

inline report begin_report(const tree& packages, const private_scopes& hidden, const policy::terms& held) {
    report result{packages.owner.name(), packages.owner.root, packages.lockfile_name, held};
    for (const auto& entry : std::span(packages.lock.packages).subspan(1))
        if (entry.from != source::registry || !entry.version.empty())
            result.packages.push_back({entry.name, entry.version, entry.from,
                                       entry.from == source::registry && hidden.has(entry.name)});
    std::ranges::sort(result.packages);
    result.packages.erase(std::unique(result.packages.begin(), result.packages.end()), result.packages.end());
    return result;
}

/// Sorts, says each thing once however many copies of a package there are, and takes out credentials,
/// which addresses and scripts can hold.
inline void tidy(report& result) {
    const auto order = [](const risk& found) {
        return std::tuple<risk_kind, int, const std::string&, const std::optional<std::string>&,
                          const std::optional<waiver>&, const std::optional<std::string>&>(
            found.rated.kind, -static_cast<int>(found.rated.grade), found.subject, found.id,
            found.rated.waived, found.approval);
    };
    std::ranges::stable_sort(result.risks, {}, order);
    const auto repeats =
        std::unique(result.risks.begin(), result.risks.end(), [&](const risk& left, const risk& right) {
            return order(left) == order(right) &&
                   (left.reason == right.reason || left.rated.kind == risk_kind::lifecycle_script);
        });
    result.risks.erase(repeats, result.risks.end());
    std::ranges::stable_sort(result.checks, {}, &check::name);

    const secrets::redactor redact;
    for (auto& found : result.risks) {
        if (!found.id)
            found.reason = redact(found.reason);
        found.next_action = redact(found.next_action);
    }
    for (auto& done : result.checks)
        done.reason = redact(done.reason);
    std::set<std::tuple<std::string, std::string, std::string>> listed;
    std::erase_if(result.scripts, [&](const script_fact& fact) {
        return fact.fate == script_fate::listed &&
               !listed.emplace(fact.subject, fact.event, fact.command).second;
    });
    for (auto& fact : result.scripts) {
        fact.command = redact(fact.command);
        fact.next_action = redact(fact.next_action);
    }
    if (result.install)
        for (auto& step : result.install->changes)
            for (auto* versions : {&step.from, &step.to})
                std::ranges::transform(*versions, versions->begin(),
                                       [&](const std::string& text) { return redact(text); });
}

/// Runs nothing.
inline report judge_project(const located_tree& located, const judge_options& options) {
    const auto& packages = located.packages;
    const auto decider = options.decisions_from ? normal_path(*options.decisions_from) : packages.owner.root;
    const auto npm_program = shim::real_program("npm");
    const auto settings = npm::config::load({}, decider, npm_program);
    const auto hidden = find_private_scopes(settings, decider, npm_program);
    const auto given = load_approvals(decider, packages.lock.format);

    auto result = begin_report(packages, hidden, options.held);
    result.checks.push_back(check_lockfile(packages, located.other_lockfiles));
    const auto impostors = judge_sources(packages, result);
    result.checks.push_back(
        {policy::check_name::integrity,
         packages.lockfile_name ? check_status::complete : check_status::skipped, packages.locked_count() - 1,
         0,
         packages.lockfile_name ? "addresses and hashes, as the lockfile has them" : "there is no lockfile"});
    result.checks.push_back(
        {policy::check_name::release_age, check_status::skipped, 0, 0, "only for what an install adds"});
    judge_specs(packages, result);
    const auto survey = survey_scripts(packages, settings.get("extension-file"));
    judge_scripts(packages, {survey, given, impostors}, result);
    judge_commands(packages, {survey, given, impostors}, result);
    judge_advisories(packages, options.advisories, hidden, given.project_file, result);
    tidy(result);
    return result;
}

} // namespace cruft::trust
