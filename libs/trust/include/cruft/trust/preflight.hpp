#pragma once

#include <cruft/npm/resolve.hpp>
#include <cruft/trust/gate.hpp>
#include <cruft/trust/judge.hpp>
#include <cruft/trust/judge_by_registry.hpp>

// Judging an install before any of it runs.
namespace cruft::trust {

struct install_options {
    judge_options judging;
    std::chrono::seconds least_age = std::chrono::days(3);
    bool allows_unchecked = false;
};

struct judged_install {
    tree packages;
    report result;
    npm::file_states files_before;
    npm::file_states files_after; ///< Those that must be in place for npm to install this tree.
    gate rules;
    approvals given;
    std::set<package_id> impostors;
};

namespace detail {

inline npm::file_states read_files(const std::vector<fs::path>& paths) {
    npm::file_states files;
    for (const auto& path : paths)
        files[path] = read_if_present(path);
    return files;
}

/// Global packages have no lockfile, and are taken at their word.
inline npm::lockfile global_packages(const npm::install_request& request) {
    npm::lockfile lock;
    const auto modules = request.owner.root / "node_modules";
    npm::for_each_installed(modules, [&](const fs::path& folder) {
        const auto is_named = [&](const std::string& operand) {
            const auto name = npm::wanted_package::parse(operand).name;
            return !name.empty() && is_within(folder, modules / name);
        };
        if (const auto content =
                request.line.keeps_tree() || std::ranges::any_of(request.line.operands, is_named)
                    ? npm::installed_manifest(folder)
                    : std::nullopt)
            lock.add({.name = npm::folder_name(folder),
                      .version = content->version,
                      .place = folder.lexically_relative(request.owner.root).native()});
    });
    return lock;
}

inline npm::lockfile present_lockfile(const npm::install_request& request, const npm::file_states& files) {
    auto path = request.owner.root / request.lockfile_name;
    auto text = request.uses_lockfile() ? files.at(path) : std::nullopt;
    if (!text && request.line.is_clean_install())
        throw error(failure::bad_input, path, " does not exist, and npm ci needs it");
    if (text && contains(*text, "\n<<<<<<<"))
        throw error(failure::bad_input, path, ':', std::ranges::count(before(*text, "\n<<<<<<<"), '\n') + 2,
                    ": merge conflict markers; npm mends them, and runs nothing, with: npm install "
                    "--package-lock-only --ignore-scripts");
    // A rebuild is of what is installed, which npm has its own record of.
    if (const auto record = request.owner.root / "node_modules/.package-lock.json";
        !text && request.line.keeps_tree() && !request.is_global())
        text = read_if_present(path = record);
    auto lock = text                  ? npm::read_package_lock(*text, path.native(), request.owner)
                : request.is_global() ? global_packages(request)
                                      : npm::lockfile();
    npm::attach_members(lock, request.owner);
    return lock;
}

inline approvals approvals_for(const npm::install_request& request) {
    if (request.is_in_project())
        return load_approvals(request.owner.root, npm::lockfile_format::npm);
    approvals given{.user_grants = load_user_grants(outside_projects),
                    .user_overruled = load_user_overrulings()};
    for (const auto& list : request.settings.users_own().list("allow-scripts"))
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
    for (const auto& operand : request.line.adds_packages() ? request.line.operands : strings()) {
        const auto wanted = npm::wanted_package::parse(operand);
        const auto is_listed = [&](const risk& found) { return found.subject == wanted.label(); };
        if (is_one_of(wanted.real().spec, {"*", "latest"}) && std::ranges::none_of(result.risks, is_listed))
            result.risks.push_back(novelty_of(wanted, {request.owner.name()}, {"package.json"}));
    }
}

/// With `--workspace`, or in one, npm installs only what those workspaces need.
inline std::set<package_id> outside_chosen_workspaces(const tree& packages,
                                                      const npm::install_request& request) {
    auto chosen = request.settings.list("workspace");
    if (chosen.empty() && request.start != request.owner.root)
        chosen.push_back(request.start.native());
    std::set<package_id> left_out;
    std::vector<package_id> pending;
    for (package_id id = 1;
         id < packages.size() && !chosen.empty() && !request.settings.is_on("include-workspace-root"); ++id) {
        left_out.insert(id);
        const auto is_meant = [&](const std::string& word) {
            return word == packages[id].name ||
                   is_within(request.owner.root / packages[id].place, normal_path(word));
        };
        if (packages.member_of(id) != nullptr && std::ranges::any_of(chosen, is_meant))
            pending.push_back(id);
    }
    while (!pending.empty()) {
        const auto id = pending.back();
        pending.pop_back();
        for (const auto& link :
             left_out.erase(id) != 0 ? packages[id].dependencies : std::vector<npm::edge>())
            pending.push_back(link.target);
    }
    return left_out;
}

inline gate gate_for(const tree& packages, const npm::install_request& request,
                     const script_evidence& evidence) {
    const auto& settings = request.settings;
    const auto shell = npm::safe_script_shell(settings);
    gate rules{gate_entries(packages, evidence),
               request.line.runs_tests(),
               evidence.held.needs_approvals,
               evidence.held.confines,
               request.owner.root,
               npm::package_folder_of(request.npm.program()).value_or(""),
               shell.value_or("/bin/sh"),
               npm::unguarded_variables(settings)};
    rules.variables["npm_config_script_shell"] = shell;
    rules.variables["npm_command"] = name_of(request.line.action);
    if (std::ranges::none_of(rules.entries,
                             [&](const gate_entry& each) { return rules.is_confined(&each); }) &&
        !rules.confines)
        return rules;
    rules.takes_linked_folders = request.line.action == npm::verb::link && !rules.needs_approvals;
    // A project's .npmrc can copy any variable into a setting, and npm hands settings on to scripts.
    for (const auto& name : settings.filled_in_by_project())
        rules.variables["npm_config_" + replace_all(lowercase(name), "-", "_")] = std::nullopt;
    const auto proxy = settings.users_own().get("https-proxy") ? settings.users_own().get("https-proxy")
                                                               : settings.users_own().get("proxy");
    if (proxy && *proxy != "false")
        rules.variables["https_proxy"] = rules.variables["http_proxy"] = proxy;
    return rules;
}

} // namespace detail

/// Changes nothing in the project and runs no script.
inline judged_install judge_install(const npm::install_request& request, const install_options& options) {
    const auto& held = options.judging.held;
    auto files = detail::read_files(npm::files_of(request));
    const auto present = detail::present_lockfile(request, files);
    const auto given = detail::approvals_for(request);
    auto future =
        request.line.keeps_tree() ? npm::resolution{request.owner, present, {}} : npm::resolve(request);
    tree packages(std::move(future.owner), std::move(future.tree), request.lockfile_name);

    const auto hidden = find_private_scopes(request.settings, request.owner.root, request.npm.program());
    auto result = begin_report(packages, hidden, held);
    result.install = {changes_between(present, packages.lock), request.is_in_project()};
    result.checks.push_back(check_lockfile(packages, {}));
    auto impostors = judge_sources(packages, result);
    const auto facts = judge_by_registry(packages, added_releases(packages, present), request,
                                         options.least_age, given, impostors, result);

    const auto survey = detail::survey_with_registry(packages, request, facts);
    const install_scope scope{request.settings.is_on("ignore-scripts"),
                              request.runs_root_scripts(),
                              request.omits("dev"),
                              request.omits("optional"),
                              !request.is_in_project(),
                              detail::outside_chosen_workspaces(packages, request)};
    const script_evidence evidence{survey, given, impostors, scope, held};
    judge_scripts(packages, evidence, result);
    judge_commands(packages, evidence, result);
    judge_specs(packages, result);
    detail::judge_operands(request, result);
    judge_advisories(packages, options.judging.advisories, hidden, given.project_file, result);
    tidy(result);

    auto rules = held.blocks_anything() ? detail::gate_for(packages, request, evidence) : gate();
    const auto& own_scripts = survey.front().value().commands;
    const auto extension = own_scripts.find(extension_event);
    rules.advisories = options.judging.advisories;
    rules.needs_complete_checks = !options.allows_unchecked;
    rules.allows_extension =
        extension != own_scripts.end() && !held.confines && grants_of(given, packages, 0).empty() &&
        permission_in(evidence, packages, 0).on(extension_event, extension->second) == stance::approved;
    return {std::move(packages),     std::move(result), std::move(files),
            std::move(future.files), std::move(rules),  given,
            std::move(impostors)};
}

} // namespace cruft::trust
