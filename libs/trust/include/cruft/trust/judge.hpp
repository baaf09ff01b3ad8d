#pragma once

#include <cruft/trust/checks/commands.hpp>
#include <cruft/trust/checks/specs.hpp>
#include <cruft/trust/facts/gather.hpp>
#include <cruft/trust/facts/machine_programs.hpp>
#include <cruft/trust/report/report.hpp>

// Judging a project as it stands. It runs nothing of the project's. Read `judge_project` first.
namespace cruft::trust {

inline constexpr std::chrono::seconds default_min_age = std::chrono::days(3);

struct judge_options {
    advisory_sources advisories{};
    policy::enforcement enforced{};
    bool is_offline = true;
    std::optional<std::string>
        decisions_from{}; ///< The folder whose approvals count, for a stranger's project.
    std::optional<std::chrono::seconds> min_age{};
    std::optional<std::set<release>>
        base_releases{}; ///< Releases whose age is not checked. By default, the installed ones.
};

struct opened_project {
    managers::detected_manager manager;
    graph tree;
    std::optional<std::string> chosen_lockfile{}; ///< By the user.
    installed_copies copies =
        find_installed(tree, manager.used_manager->copies_outside_modules(tree.project));
};

/// The root of the project around the working directory.
inline fs::path project_root() {
    auto root = find_root(fs::current_path());
    if (!status_of(root / "package.json"))
        throw error(failure::bad_input, "there is no package.json in ", root, "; name a project with -C DIR");
    return root;
}

inline opened_project open_project_of(const std::string& manager_name) {
    const auto project = load_project(project_root());
    const auto found = managers::manager_named(project.root, manager_name);
    return {found, managers::load_graph(project, found)};
}

/// `chosen` is the name of the lockfile to read, if the user gave one.
inline opened_project open_project(const std::optional<std::string>& chosen, bool is_untrusted = false) {
    const auto project = load_project(project_root(), is_untrusted);
    const auto found = managers::detect(project.root, project.top().package_manager, chosen);
    return {found, managers::load_graph(project, found), chosen};
}

namespace detail {

inline check_result judge_ages(const opened_project& opened, const judge_options& options,
                               registry::lookup& source) {
    const auto& tree = opened.tree;
    const auto min_age = options.min_age.value_or(default_min_age);
    if (!options.min_age && !options.base_releases)
        return {coverage::skipped(check_name::release_age, tree,
                                  "only in an install, or with --min-age or --base-report")};
    if (min_age.count() == 0)
        return {coverage::skipped(check_name::release_age, tree, "--min-age is 0")};
    if (const auto& base = options.base_releases) {
        const auto is_new = [&](package_id id) { return !base->contains(tree[id].as_release()); };
        return check_release_age(tree, ask_for_ages(releases_where(tree, is_new), min_age, source));
    }
    return check_release_age(
        tree, ask_for_ages(new_to_this_tree(tree, opened.copies, [](package_id) { return true; }), min_age,
                           source));
}

} // namespace detail

inline report judge_project(const opened_project& opened, const judge_options& options) {
    const auto& tree = opened.tree;
    const auto& used_manager = *opened.manager.used_manager;
    const auto settings_root =
        options.decisions_from ? normal_path(*options.decisions_from) : tree.project.root;
    const auto decisions =
        load_decisions(settings_root, tree.project.root, used_manager.scripts(settings_root, tree.lock));
    const auto sources = for_project(options.advisories, used_manager, settings_root);
    registry::lookup source({used_manager.registries(settings_root), options.is_offline});

    report result{.project_name = tree.project.name(),
                  .root = tree.project.root,
                  .lockfile = tree.lockfile_name,
                  .enforced = options.enforced,
                  .advice = {.manager = std::string(used_manager.name()), .lockfile = opened.chosen_lockfile},
                  .packages = list_packages(tree, sources.private_names)};
    result.add(check_lockfile(tree, {opened.manager.other_lockfiles, used_manager.locking_command()}));
    auto integrity = check_integrity(tree, compare_with_registry(tree, source));
    result.add(std::move(integrity.check));
    result.add(detail::judge_ages(opened, options, source));
    const auto survey = survey_scripts(tree, opened.copies, used_manager.project_code(tree.project.root));
    const script_facts facts{survey, decisions, integrity.mismatched, result.advice,
                             is_folder(tree.project.root / "node_modules")};
    result.add(check_scripts(tree, facts));
    result.add(spec_risks(tree, facts));
    result.add(command_risks(tree, facts, {is_system_program}));
    result.add(look_up_advisories(tree, sources, decisions.project_file));
    result.add(look_up_strays(tree, opened.copies, sources, decisions.project_file));
    return result;
}

} // namespace cruft::trust
