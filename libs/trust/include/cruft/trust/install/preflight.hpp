#pragma once

#include <cruft/locked/grant_files.hpp>
#include <cruft/secrets/settings.hpp>
#include <cruft/trust/facts/left_out.hpp>
#include <cruft/trust/install/inspection.hpp>
#include <cruft/trust/install/manager_fence.hpp>
#include <cruft/trust/install/outside_folders.hpp>
#include <cruft/trust/install/plain_names.hpp>
#include <cruft/trust/install/releases_by_address.hpp>
#include <cruft/trust/install/script_rules.hpp>
#include <cruft/trust/judge.hpp>

// Judging an install before any of it runs. It changes nothing in the project and runs no script. Read
// `judge_install` first.
namespace cruft::trust {

struct install_options {
    advisory_sources advisories;
    policy::enforcement enforced;
    std::chrono::seconds min_age = default_min_age;
    bool allows_unchecked = false;
};

struct judged_install {
    graph tree;
    report result;
    file_contents files_before;
    file_contents files_after; ///< Those that must be in place for the manager to install this tree.
    script_decisions decisions;
    mismatched_entries mismatched;
    std::optional<script_rules> rules{}; ///< If the scripts have to pass the script shell.
    bool allows_manager_code = false;
    bool has_taken_young_release = false; ///< One that was not in the lockfile before.
};

namespace detail {

inline std::set<release> releases_in(const lockfile& lock) {
    std::set<release> releases;
    for (const auto& entry : lock.packages)
        if (entry.origin == source::registry)
            releases.insert(entry.as_release());
    return releases;
}

inline std::vector<fs::path> files_with_logins(const judged_install& judged) {
    std::vector<fs::path> files;
    for (const auto* contents : {&judged.files_before, &judged.files_after})
        for (const auto& [path, text] : *contents)
            if (text && secrets::has_url_login(*text))
                add_once(files, path);
    if (!files.empty())
        for (const auto name : manager_traits::every<&manager_traits::traits::address_files>())
            files.push_back(judged.tree.project.root / std::string(name));
    for (const auto& file : sandbox::records_with_logins(judged.tree.project.root))
        add_once(files, file);
    return files;
}

inline script_rules rules_for(const graph& tree, const script_facts& facts, const manager& used_manager,
                              const installer& job, const install_options& options,
                              const advisory_sources& sources) {
    const auto& request = job.request();
    script_rules rules{.entries = script_rules_of(tree, facts, request.lockfile_gives_folders),
                       .runs_tests = request.runs_tests,
                       .needs_approvals = options.enforced.needs_approvals,
                       .confines = options.enforced.confines,
                       .is_locked = options.enforced.chosen == policy::profile::locked,
                       .root = request.project.root,
                       .used_manager = &used_manager,
                       .scripts = job.environment_of_scripts(),
                       .takes_linked_folders =
                           request.builds_linked_folders && !options.enforced.needs_approvals,
                       .advisories = sources,
                       .needs_complete_checks = !options.allows_unchecked,
                       .own_scripts = request.own_scripts,
                       .only_skips = !options.enforced.blocks_anything()};
    rules.deployment = request.deployment;
    if (!request.lockfile_gives_folders && has_git_dependency(tree))
        rules.for_clones = managers::access_to(job.registries(), job.users_registries());
    if (!request.lockfile_gives_folders)
        rules.tree_layout = layout_of(tree);
    return rules;
}

/// The project's code inside its manager cannot be confined, so it runs only when the project's scripts run
/// unconfined too.
inline bool allows_manager_code(const graph& tree, const script_facts& facts, const script_map& code,
                                const install_options& options) {
    return !code.empty() && !options.enforced.confines && grants_of(facts.decisions, tree, root_id).empty() &&
           facts.permission_of(tree, root_id).state_for_all(code) == approval_state::approved;
}

/// Whether one of the project's install scripts does nothing but call a tool such as husky.
inline bool sets_up_hooks(const project& own) {
    const auto is_set_up = [](const auto& script) {
        auto command = without_suffix(trim(script.second), " || true");
        if (manager_traits::has<&manager_traits::traits::commands>(before(command, " ")))
            command = after(command, " ");
        return is_one_of(script.first, {"prepare", "postinstall"}) &&
               sandbox::is_hook_installer(without_suffix(command, " install"));
    };
    return std::ranges::any_of(own.top().scripts, is_set_up) && status_of(own.root / ".git");
}

inline approval_advice advice_for(const manager& used_manager, const install_request& request,
                                  bool confines) {
    approval_advice advice{.manager = std::string(used_manager.name()),
                           .sets_up_hooks = confines && sets_up_hooks(request.project),
                           .is_for_tool = request.target == install_target::tool};
    if (!request.is_in_project())
        advice.option_for = [support = used_manager.as_install_support()](const strings& keys) {
            return support->approving_option(keys);
        };
    else if (used_manager.is_named_by({advice.manager, ""})) // The others keep no list of their own.
        advice.names_manager =
            managers::detect(request.project.root, request.project.top().package_manager).used_manager !=
            &used_manager;
    return advice;
}

/// Resolving anew with a date helps only if the lockfile does not already hold a young release.
inline age_facts with_remedy(age_facts ages, const std::set<release>& locked_before,
                             const manager& used_manager, const approval_advice& advice) {
    const auto option = used_manager.as_install_support()->old_enough_option(ages.time, ages.min_age);
    if (option && std::ranges::none_of(ages.published, [&](const auto& each) {
            return locked_before.contains(each.first) && ages.time - each.second < ages.min_age;
        }))
        ages.next_action = "wait, or " + advice.adding(*option);
    return ages;
}

inline bool has_young_release(const report& result, const std::set<release>& locked_before) {
    return std::ranges::any_of(result.risks, [&](const risk& each) {
        const auto [name, number] = split_name(each.subject);
        return each.kind == risk_kind::young_release &&
               !locked_before.contains({std::string(name), std::string(number)});
    });
}

/// Code that a manager cannot be kept from loading runs unconfined, and before anything is judged.
inline void require_approved_code(const installer& job, const script_decisions& decisions) {
    const auto code = job.can_omit_project_code() ? script_map() : job.project_code();
    if (code.empty())
        return;
    const graph own(job.request().project, {}, std::nullopt);
    if (permission_for(decisions, own, root_id).state_for_all(code) != approval_state::approved)
        throw error(
            failure::blocked,
            "the project runs code of its own inside its package manager, where no sandbox holds it (",
            describe_commands(code), "). Read it, and then allow it with: cruft-trust approve .");
}

/// Whoever has given one of the project's scripts a lasting grant means it to run, confined.
inline void approve_granted_scripts(script_decisions& decisions, const fs::path& root) {
    for (const auto& each : locked::script_grants_in(root))
        for (const auto& [event, text] : each.texts)
            if (!is_manager_code(event))
                decisions.project_file.scripts[each.whose.workspace.value_or(".")][event] = text;
}

/// What a global command leaves as it is. A version says nothing of a package from git or an archive.
inline std::set<package_id> kept_packages(const graph& tree, const install_request& request,
                                          const std::vector<change>& changes) {
    std::set<release> installed;
    for (const auto& modules : request.module_folders())
        for_each_installed(modules, [&](const fs::path& folder) {
            if (const auto content = installed_manifest(folder);
                content && content->name == folder_name(folder))
                installed.insert({content->name, content->version});
        });
    std::set<package_id> kept;
    for (package_id id = 1; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        const auto is_new = [&](const change& step) { return step.name == entry.name && !step.to.empty(); };
        if (entry.origin == source::registry ? installed.contains(entry.as_release())
                                             : std::ranges::none_of(changes, is_new))
            kept.insert(id);
    }
    return kept;
}

inline resolution fenced_resolution(const manager& used_manager, const installer& job,
                                    const lockfile& present, bool confines) {
    manager_fence fence(job, used_manager.name());
    try {
        return job.resolve(present, [&](process::launch command) {
            return confines ? fence.around(std::move(command)) : std::move(command);
        });
    } catch (const packages::resolution_failure&) {
        if (const auto refused = fence.refused(); !refused.empty())
            throw manager_fence::objection(used_manager.name(), refused);
        throw;
    }
}

/// Resolves the command, and gives a report that has no check yet.
inline judged_install resolve_install(const manager& used_manager, const installer& job,
                                      const install_options& options, std::set<release>& locked_before) {
    const auto& request = job.request();
    const auto& root = request.project.root;
    file_contents files;
    for (const auto& path : request.files)
        files[path] = read_if_present(path);
    auto present = job.present_tree(files);
    auto decisions = request.is_in_project() ? load_decisions(root, root, job.scripts(present))
                                             : load_users_decisions(root, request.approvals);
    for (const auto& name : request.typed_builds)
        decisions.allow_scripts.add(name, true);
    if (options.enforced.confines && request.is_in_project())
        approve_granted_scripts(decisions, root);
    if (options.enforced.blocks_anything())
        require_approved_code(job, decisions);
    auto future = fenced_resolution(used_manager, job, present, options.enforced.confines);
    attach_members(present, request.project);
    locked_before = releases_in(present);
    graph tree(std::move(future.project), std::move(future.lock), request.lockfile_name);
    const auto changes = changes_between(present, tree.lock);
    if (options.enforced.chosen == policy::profile::locked &&
        std::ranges::count(tree.lock.packages, source::tarball, &package::origin) != 0)
        take_addresses_for_releases(tree, job.users_registries(), decisions);
    report result{.project_name = tree.project.name(),
                  .root = root,
                  .lockfile = tree.lockfile_name,
                  .enforced = options.enforced,
                  .advice = advice_for(used_manager, request, options.enforced.confines),
                  .install = reported_install{changes}};
    if (request.is_global() && options.enforced.needs_approvals)
        decisions.kept = kept_packages(tree, request, result.install.value().changes);
    return {std::move(tree),         std::move(result),    std::move(files),
            std::move(future.files), std::move(decisions), {}};
}

/// An approval is only as good as the hash of its entry, so those are compared with the registry.
inline void judge_integrity(judged_install& judged, registry::lookup& source) {
    const auto& tree = judged.tree;
    const auto& decisions = judged.decisions;
    // A manager may take a missing address from another's lockfile.
    const auto has_lockfile = [&](std::string_view name) {
        return name != tree.lockfile_name && is_file(tree.project.root / std::string(name));
    };
    const bool has_other_lockfile =
        tree.lock.format.has_folders &&
        std::ranges::any_of(manager_traits::every<&manager_traits::traits::lockfiles>(), has_lockfile);
    auto compared = compare_with_registry(tree, source, [&](package_id id) {
        return judged.result.enforced.blocks_anything() &&
               ((has_other_lockfile && tree[id].resolved.empty()) ||
                permission_for(decisions, tree, id).default_state == approval_state::approved ||
                !grants_of(decisions, tree, id).empty() || overruling_of(decisions, tree, id));
    });
    compared.is_install = true;
    auto integrity = check_integrity(tree, compared);
    judged.result.add(std::move(integrity.check));
    judged.mismatched = std::move(integrity.mismatched);
}

/// What the packages are known for, where they come from, and which commands they bring.
inline void judge_origins(judged_install& judged, const install_request& request, const script_facts& facts,
                          const advisory_sources& sources) {
    const auto& tree = judged.tree;
    auto& result = judged.result;
    if (request.only_removes)
        return result.checks.push_back(
            coverage::skipped(check_name::advisories, tree, "the command only removes"));
    result.add(command_risks(tree, facts, programs_for(request, result.install.value().changes)));
    result.add(spec_risks(tree, facts, request.named, request.is_global()));
    result.add(look_up_advisories(tree, sources, judged.decisions.project_file));
}

inline void judge_ages(judged_install& judged, const std::set<release>& arriving,
                       const install_options& options, registry::lookup& source,
                       const std::set<release>& locked_before, const manager& used_manager) {
    auto& result = judged.result;
    if (options.min_age.count() == 0)
        result.checks.push_back(coverage::skipped(check_name::release_age, judged.tree, "--min-age is 0"));
    else
        result.add(check_release_age(judged.tree, with_remedy(ask_for_ages(arriving, options.min_age, source),
                                                              locked_before, used_manager, result.advice)));
    judged.has_taken_young_release = has_young_release(result, locked_before);
}

} // namespace detail

inline judged_install judge_install(const manager& used_manager, const installer& job,
                                    const install_options& options) {
    const auto& request = job.request();
    std::set<release> locked_before;
    auto judged = detail::resolve_install(used_manager, job, options, locked_before);
    require_plain_names(judged.tree);
    if (options.enforced.confines)
        require_known_folders(judged.tree, request, options.enforced.chosen == policy::profile::locked);
    const auto copies = find_installed(judged.tree, used_manager.copies_outside_modules(request.project));
    const auto& tree = judged.tree;
    const auto& decisions = judged.decisions;
    auto& result = judged.result;

    auto sources = for_project(options.advisories, used_manager, request.project.root);
    sources.private_names.add(job.users_registries(), job.registries());
    sources.network = job.users_registries().network;
    registry::lookup source({job.registries(), request.is_offline});
    const auto is_added = [&](package_id id) { return !locked_before.contains(tree[id].as_release()); };
    const auto added =
        source.manifests_of(releases_where(tree, [&](package_id id) { return !copies[id] && is_added(id); }));
    judged.files_after = job.files_to_install_from(tree, std::move(judged.files_after), added);

    result.packages = list_packages(tree, sources.private_names);
    result.add(check_lockfile(tree, {{},
                                     used_manager.locking_command(),
                                     options.enforced.blocks_anything() && !request.lockfile_gives_folders}));
    detail::judge_integrity(judged, source);

    const auto left_out = left_out_by(request.scope, tree);
    const auto is_new = [&](package_id id) {
        return !request.only_rebuilds && (!left_out[id] || is_added(id));
    };
    detail::judge_ages(judged, new_to_this_tree(tree, copies, is_new), options, source, locked_before,
                       used_manager);

    const auto project_code = job.project_code();
    const auto survey = survey_scripts(tree, copies, project_code, added);
    const script_facts facts{survey,
                             decisions,
                             judged.mismatched,
                             result.advice,
                             is_folder(request.project.root / "node_modules"),
                             install_facts{options.enforced, request.scope, left_out}};
    result.add(check_scripts(tree, facts));
    detail::judge_origins(judged, request, facts, sources);

    if (options.enforced.chosen >= policy::profile::paranoid && !result.is_blocked()) {
        const auto is_to_come = [&](package_id id) { return !request.only_rebuilds && !left_out[id]; };
        if (const auto young = young_among(new_to_this_tree(tree, copies, is_to_come), source);
            !young.empty())
            inspect_releases(young, tree, used_manager, job, result);
    }

    if (options.enforced.blocks_anything() || request.own_scripts)
        judged.rules = detail::rules_for(tree, facts, used_manager, job, options, sources);
    if (judged.rules)
        judged.rules->files_with_logins = detail::files_with_logins(judged);
    judged.allows_manager_code = detail::allows_manager_code(tree, facts, project_code, options);
    return judged;
}

} // namespace cruft::trust
