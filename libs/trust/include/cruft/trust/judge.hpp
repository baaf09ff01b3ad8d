#pragma once

#include <cruft/trust/checks/commands.hpp>
#include <cruft/trust/checks/specs.hpp>
#include <cruft/trust/facts/gather.hpp>
#include <cruft/trust/report/report.hpp>

// Judging a project as it stands. It runs nothing of the project's. Read `judge_project` first.
namespace cruft::trust {

inline constexpr std::chrono::seconds default_least_age = std::chrono::days(3);

struct judge_options {
    advisory_sources advisories{};
    policy::enforcement enforced{};
    bool is_offline = true;
    std::optional<std::string> decisions_from{}; ///< For a project that may not speak for itself.
    std::optional<std::chrono::seconds> least_age{};
    std::optional<std::set<release>> base_releases{}; ///< What is not new. Without it, what is installed.
};

struct opened_project {
    managers::detected_manager manager;
    graph tree;
    std::optional<std::string> chosen_lockfile{}; ///< By the user.
    installed_copies copies = find_installed(tree, manager.used->copies_outside_modules(tree.owner));
};

/// The root of the project around the working directory.
inline fs::path project_root() {
    auto root = find_root(fs::current_path());
    if (!status_of(root / "package.json"))
        throw error(failure::bad_input, "there is no package.json in ", root, "; name a project with -C DIR");
    return root;
}

/// `chosen` is the name of the lockfile to read, if the user gave one.
inline opened_project open_project(const std::optional<std::string>& chosen, bool is_closed = false) {
    const auto owner = load_project(project_root(), is_closed);
    const auto found = managers::detect(owner.root, owner.top().package_manager, chosen);
    return {found, managers::load_graph(owner, found), chosen};
}

namespace detail {

inline check_result judge_ages(const opened_project& opened, const judge_options& options,
                               registry::lookup& source) {
    const auto& tree = opened.tree;
    const auto least_age = options.least_age.value_or(default_least_age);
    if (!options.least_age && !options.base_releases)
        return {coverage::skipped(check_name::release_age, tree,
                                  "only in an install, or with --min-age or --base-report")};
    if (least_age.count() == 0)
        return {coverage::skipped(check_name::release_age, tree, "--min-age is 0")};
    if (const auto& base = options.base_releases) {
        const auto is_new = [&](package_id id) { return !base->contains(tree[id].as_release()); };
        return check_release_age(tree, ask_for_ages(releases_where(tree, is_new), least_age, source));
    }
    return check_release_age(
        tree, ask_for_ages(new_to_this_tree(tree, opened.copies, [](package_id) { return true; }), least_age,
                           source));
}

} // namespace detail

inline report judge_project(const opened_project& opened, const judge_options& options) {
    const auto& tree = opened.tree;
    const auto& used = *opened.manager.used;
    const auto settings_root =
        options.decisions_from ? normal_path(*options.decisions_from) : tree.owner.root;
    const auto given = load_decisions(settings_root, tree.owner.root, used.scripts(settings_root, tree.lock));
    const auto sources = for_project(options.advisories, used, settings_root);
    registry::lookup source({used.registries(settings_root), options.is_offline});

    report result{.project_name = tree.owner.name(),
                  .root = tree.owner.root,
                  .lockfile = tree.lockfile_name,
                  .enforced = options.enforced,
                  .advice = {.manager = std::string(used.name()), .lockfile = opened.chosen_lockfile},
                  .packages = list_packages(tree, sources.withheld)};
    result.add(check_lockfile(tree, {opened.manager.other_lockfiles, used.locking_command()}));
    auto integrity = check_integrity(tree, compare_with_registry(tree, source));
    result.add(std::move(integrity.check));
    result.add(detail::judge_ages(opened, options, source));
    result.add(spec_risks(tree));
    const auto survey = survey_scripts(tree, opened.copies, used.project_code(tree.owner.root));
    const script_facts facts{survey, given, integrity.mismatched, result.advice,
                             is_folder(tree.owner.root / "node_modules")};
    result.add(check_scripts(tree, facts));
    result.add(command_risks(tree, facts, is_system_program));
    result.add(look_up_advisories(tree, sources, given.project_file));
    result.add(look_up_strays(tree, opened.copies, sources, given.project_file));
    return result;
}

} // namespace cruft::trust
