#pragma once

#include <cruft/npm/resolve.hpp>
#include <cruft/trust/gate.hpp>
#include <cruft/trust/judge.hpp>
#include <cruft/trust/judge_releases.hpp>

// Judging an install before any of it runs.
namespace cruft::trust {

struct install_options {
    judge_options judging;
    std::chrono::seconds least_age = std::chrono::days(3);
};

struct judged_install {
    tree packages;
    report result;
    npm::file_states files_before;
    npm::file_states files_after; ///< Those that must be in place for npm to install this tree.
    gate rules;
};

namespace detail {

inline npm::file_states read_files(const std::vector<fs::path>& paths) {
    npm::file_states files;
    for (const auto& path : paths)
        files[path] = read_if_present(path);
    return files;
}

inline npm::lockfile present_lockfile(const npm::install_request& request, const npm::file_states& files) {
    const auto path = request.owner.root / request.lockfile_name;
    const auto text = request.uses_lockfile() ? files.at(path) : std::nullopt;
    if (!text && request.line.is_clean_install())
        throw error(failure::bad_input, path, " does not exist, and npm ci needs it");
    auto lock = text ? npm::read_package_lock(*text, path.native(), request.owner) : npm::lockfile();
    npm::attach_members(lock, request.owner);
    return lock;
}

/// npm fetches from the configured registry whatever a lockfile says is on the default one.
inline std::vector<package_id> on_foreign_hosts(const tree& packages, const npm::install_request& request) {
    const auto host_of = [](std::string_view url) {
        return lowercase(without_suffix(split_url(url).authority, ":443"));
    };
    std::vector<package_id> foreign;
    for (package_id id = 0; id < packages.locked_count(); ++id) {
        const auto& entry = packages[id];
        if (entry.from != source::registry || entry.resolved.empty() ||
            host_of(entry.resolved) == host_of(request.npm.registry_for(request.settings, entry.name)))
            continue;
        const bool is_redirected =
            host_of(entry.resolved) == host_of(request.npm.default_registry()) &&
            request.settings.get("replace-registry-host").value_or("npmjs") == "npmjs" &&
            request.settings.registry_for(entry.name) == request.settings.get("registry");
        if (!is_redirected)
            foreign.push_back(id);
    }
    return foreign;
}

inline npm::registry_facts ask_about(const std::set<npm::release>& releases,
                                     const npm::install_request& request, const install_options& options) {
    if (!options.judging.advisories.server || request.settings.is_on("offline"))
        return {{}, {}, "offline, so the registry was not asked"};
    return npm::ask_registry(releases, request.settings, [&](const std::string& name) {
        return request.npm.registry_for(request.settings, name);
    });
}

inline approvals approvals_for(const npm::install_request& request) {
    if (!request.is_global())
        return load_approvals(request.owner.root, npm::lockfile_format::npm);
    approvals given;
    for (const auto& list : request.settings.list("allow-scripts"))
        for (const auto key : split(list, ','))
            given.entries.push_back({std::string(trim(key)), true});
    return given;
}

/// What the registry says stands in for a package that is not installed yet.
inline script_survey survey_with_registry(const tree& packages, const npm::install_request& request,
                                          const npm::registry_facts& facts) {
    auto survey = survey_scripts(packages, request.settings.get("extension-file"));
    for (package_id id = 0; id < packages.size() && !facts.published.empty(); ++id) {
        const auto found = facts.published.find(packages[id].as_release());
        if (!survey[id] && packages[id].from == source::registry && found != facts.published.end())
            survey[id] = npm::install_scripts_of(found->second.content, npm::role::dependency, std::nullopt);
    }
    return survey;
}

inline void judge_operands(const npm::install_request& request, report& result) {
    for (const auto& operand : request.line.operands) {
        const auto wanted = npm::wanted_package::parse(operand);
        const auto is_listed = [&](const risk& found) { return found.subject == wanted.label(); };
        if (is_one_of(wanted.real().spec, {"*", "latest"}) && std::ranges::none_of(result.risks, is_listed))
            result.risks.push_back(novelty_of(wanted, {request.owner.name()}, {"package.json"}));
    }
}

} // namespace detail

/// Changes nothing in the project and runs no script.
inline judged_install judge_install(const npm::install_request& request, const install_options& options) {
    auto files = detail::read_files(npm::files_of(request));
    const auto present = detail::present_lockfile(request, files);
    const auto given = detail::approvals_for(request);
    auto future =
        request.line.is_clean_install() ? npm::resolution{request.owner, present, {}} : npm::resolve(request);
    tree packages(std::move(future.owner), std::move(future.tree), request.lockfile_name);

    const auto hidden = find_private_scopes(request.settings, request.owner.root);
    auto result = begin_report(packages, hidden, options.judging.enforce);
    result.install = {changes_between(present, packages.lock)};
    result.checks.push_back(check_lockfile(packages, {}));
    auto impostors = judge_sources(packages, result);

    const bool checks_ages = options.least_age.count() > 0;
    const auto added = added_releases(packages, present),
               foreign = detail::on_foreign_hosts(packages, request);
    auto questions = releases_of(packages, foreign);
    for (const auto id : added)
        if (checks_ages || packages[id].scripts == npm::script_flag::present)
            questions.insert(packages[id].as_release());
    const auto facts = detail::ask_about(questions, request, options);
    judge_foreign_hosts(packages, foreign, facts, impostors, result);
    if (checks_ages)
        judge_ages(packages, added, facts, {options.least_age, now()}, result);
    else
        result.checks.push_back(
            {policy::check_name::release_age, check_status::skipped, 0, 0, "--min-age is 0"});

    const auto survey = detail::survey_with_registry(packages, request, facts);
    const install_scope scope{request.settings.is_on("ignore-scripts"), request.runs_root_scripts(),
                              request.omits("dev"), request.omits("optional"), request.is_global()};
    const script_evidence evidence{survey, given, impostors, scope, options.judging.enforce};
    judge_scripts(packages, evidence, result);
    judge_specs(packages, result);
    detail::judge_operands(request, result);
    judge_advisories(packages, options.judging.advisories, hidden, given.project_file, result);
    tidy(result);

    gate rules{options.judging.enforce ? gate_entries(packages, evidence) : std::vector<gate_entry>(),
               request.line.runs_tests(), request.settings.get("script-shell")};
    return {std::move(packages), std::move(result), std::move(files), std::move(future.files),
            std::move(rules)};
}

} // namespace cruft::trust
