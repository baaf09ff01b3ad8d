#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/sandbox/plan/hidden_files.hpp>
#include <cruft/sandbox/plan/ownership.hpp>
#include <cruft/sandbox/plan/toolchain.hpp>
#include <cruft/sandbox/protection/users_paths.hpp>
#include <cruft/sandbox/users_git.hpp>

// Finding the facts about files that a plan is made from. Read `take_survey` first.
namespace cruft::sandbox {

/// The facts about this machine's files that a plan is made from.
struct survey {
    environment variables{};
    fs::path home{};
    fs::path private_folder{}; ///< Holds the run's own `home` and `tmp`.
    toolchain tools{};
    std::vector<fs::path> project_parts{}; ///< What else belongs to the project and may be read.
    fs::path repository{}; ///< The top of the repository, if that is above the project. git must be able to
                           ///< list it.
    std::vector<fs::path> nested_packages{}; ///< Those in an install script's own folder.
    std::vector<fs::path> global_tools{};    ///< Those that would be writable with the project.
    std::vector<fs::path> crufts_own{};      ///< Those of its folders that would be writable by a grant.
    std::vector<fs::path> env_files{};       ///< The project's, if they are to be hidden.
    std::vector<fs::path> env_folders{};     ///< Those in which the user is likely to make another.
    std::vector<fs::path> secrets_in_grants{};
    std::vector<fs::path> linked_credentials{};
    std::optional<fs::path> outer_git_folder{}; ///< The repository's, if it lies outside the project.
    bool uses_rerere = false;                   ///< git records how conflicts were resolved.
    bool has_own_git_rules = false; ///< The repository's config has filters, or names files of patterns.
    std::optional<git::users_rules> git_rules{}; ///< Under `locked` they are asked for when git starts.
    bool is_new_project = false;
    settings_with_tokens tokens{};
    std::optional<foreign_path> foreign{};
};

/// A `.git` file is the project's to write, so the folder that it names must name the project in turn, or
/// hold it.
inline std::vector<fs::path> git_folders_of(const fs::path& project, const fs::path& home) {
    auto top = project;
    while (top.has_relative_path() && !status_of(top / ".git"))
        top = top.parent_path();
    if (is_within(home, top) || is_link(top / ".git"))
        return {};
    if (is_folder(top / ".git"))
        return {top / ".git", top / ".gitignore", top / ".gitattributes"};
    const auto named_in = [](const fs::path& file, std::string_view prefix) {
        return real_path(file.parent_path() /
                         std::string(trim(without_prefix(read_head(file, 4096), prefix))))
            .value_or("");
    };
    const auto folder = named_in(top / ".git", "gitdir:");
    if (folder.parent_path().filename() == "worktrees" && named_in(folder / "gitdir", "") == top / ".git" &&
        !is_within(folder, top))
        return {top / ".git", folder.parent_path().parent_path()};
    const auto names_top = [&](const git::setting& each) {
        return each.kind() == "core.worktree" && normal_path(each.value, folder) == top;
    };
    const bool is_submodule =
        (contains(folder.native(), "/.git/modules/") &&
         is_within(top, std::string(before(folder.native(), "/.git/modules/")))) ||
        (contains(folder.native(), "/modules/") && !is_within(folder, top) &&
         std::ranges::any_of(git::parse_config(read_head(folder / "config", 1U << 16)).settings, names_top));
    return is_submodule ? std::vector{top / ".git", folder} : std::vector<fs::path>();
}

namespace detail {

/// The node_modules and manifests of the project, of its workspaces, and on the way up from the package.
inline std::vector<fs::path> modules_and_manifests(const request& asked) {
    const auto& project = asked.project;
    std::vector<fs::path> parts;
    auto names = manager_traits::default_manager().lockfiles;
    names.insert(names.begin(), {"node_modules", "package.json"});
    const auto add_level = [&](const fs::path& folder) {
        for (const auto name : names)
            if (const auto path = folder / std::string(name); status_of(path))
                add_once(parts, path);
    };
    add_level(project);
    // pnpm 10 keeps its global packages beside node_modules.
    for (const auto name : manager_traits::every<&manager_traits::traits::slot_holders>())
        if (const auto path = project / std::string(name); is_folder(path))
            parts.push_back(path);
    for (const auto& folder : asked.find_layout().workspaces)
        if (real_path(folder) == folder && is_within(folder, project))
            add_level(folder);
    for (auto folder = asked.package.parent_path(); is_within(folder, project) && folder != project;
         folder = folder.parent_path())
        add_level(folder);
    return parts;
}

/// A package that has others inside it must not change them, nor what they would find by a name.
inline std::vector<fs::path> nested_packages_of(const fs::path& package) {
    const auto modules = package / "node_modules";
    const auto entries = entries_of(modules);
    const auto is_package = [](const fs::path& entry) { return !entry.filename().native().starts_with('.'); };
    return std::ranges::any_of(entries, is_package) ? std::vector{modules} : std::vector<fs::path>();
}

/// A version manager's folder may be a repository, and a global package is a project to whoever enters it.
inline std::vector<fs::path> global_tools_around(const fs::path& project, const toolchain& tools) {
    const auto overlaps = [&](const fs::path& path) {
        return is_within(path, project) || is_within(project, path);
    };
    std::vector<fs::path> found;
    std::ranges::copy_if(tools.global_packages, std::back_inserter(found), overlaps);
    for (const auto& listed : process::search_path()) {
        const auto folder = normal_path(listed, "/");
        if (const auto modules = folder.parent_path() / "lib/node_modules";
            overlaps(modules) && is_folder(modules)) {
            found.push_back(folder);
            found.push_back(modules);
        }
    }
    return found;
}

/// A grant of a folder does not say that the credentials in it are meant, nor git's settings and history.
inline std::vector<fs::path> secrets_in(std::vector<fs::path> granted, const request& asked) {
    std::vector<fs::path> found;
    std::erase_if(granted, [](const fs::path& path) {
        return secrets::names_credentials(path.native()) || contains(path.native(), "/node_modules/") ||
               includes(std::array<fs::path, 2>{"node_modules", ".git"}, path.filename());
    });
    if (granted.empty())
        return found;
    const real_credentials users(real_home(), asked.project);
    const auto on_entry = [&](const fs::path& path, entry_kind kind, int) {
        const auto name = path.filename().native();
        if (is_granted_itself(path, asked.granted) || path == asked.package ||
            secrets::is_env_template(name) || name == "node_modules")
            return next_step::skip;
        if (name != ".git" && !(may_hold_tokens(path) && has_tokens(path)) &&
            !secrets::names_credentials(path.native()) && !users.has(path))
            return next_step::enter;
        const auto secret = kind == entry_kind::link ? real_path(path) : path;

        if (secret && (kind != entry_kind::link ||
                       (!is_granted_itself(*secret, asked.granted) && !is_within(asked.package, *secret))))
            found.push_back(*secret);
        return next_step::skip;
    };
    for (const auto& folder : granted) {
        if (!is_folder(folder))
            continue;
        walk_tree(folder, {on_entry, [&](const fs::path& unreadable) { found.push_back(unreadable); }});
        for (const auto& file : hidden_files_of(folder))
            if (is_within(file, folder) && !is_within_any(file, found) &&
                !is_granted_itself(file, asked.granted))
                found.push_back(file);
    }
    for (const auto& folder : granted)
        add_hard_links_in(folder, found);
    return found;
}

/// Of the global packages, only the tool that is run reads its own.
inline void add_secrets_of_toolchain(const request& asked, survey& found) {
    std::ranges::copy_if(found.tools.settings_with_tokens, std::back_inserter(found.secrets_in_grants),
                         [&](const fs::path& file) { return !is_granted_itself(file, asked.granted); });
    for (const auto& package : found.tools.global_packages)
        if (!is_within(asked.project, package) && !is_within(asked.package, package) &&
            !(asked.everyday && is_within(asked.everyday->entry, package)))
            std::ranges::copy_if(visible_entries_of(package), std::back_inserter(found.secrets_in_grants),
                                 [](const fs::path& file) {
                                     const auto name = file.filename().native();
                                     return (secrets::holds_variables(name) ||
                                             (may_hold_tokens(file) && has_tokens(file))) &&
                                            !is_link(file);
                                 });
}

/// A grant of `~/.config` must not let a program give itself further ones.
inline std::vector<fs::path> crufts_own_in_grants(const request& asked) {
    std::vector<fs::path> found;
    for (const auto& listed : asked.granted.write.empty() ? found : crufts_own_paths())
        for (const auto& path : {listed, real_path(listed).value_or(listed)}) {
            const auto is_inside = [&](const fs::path& used) { return is_within(used, path); };
            if (is_within_any(path, asked.granted.write) && !is_inside(asked.project) &&
                std::ranges::none_of(asked.granted.write, is_inside))
                add_once(found, path);
        }
    return found;
}

inline void add_settings_of_runtimes(toolchain& tools) {
    for (const auto& entry : fs::directory_iterator("/etc", fs::directory_options::skip_permission_denied))
        if (is_settings_of_runtime(entry.path()))
            tools.readable.push_back(entry.path());
}

inline void add_env_files(const request& asked, survey& found) {
    std::ranges::copy_if(
        env_files_of(asked.chosen == profile::install_script ? asked.package : asked.project),
        std::back_inserter(found.env_files),
        [&](const fs::path& file) { return !is_granted_itself(file, asked.granted); });
    if (asked.chosen != profile::workspace)
        return;
    found.env_folders = asked.find_layout().workspaces;
    found.env_folders.push_back(asked.project);
}

inline void add_facts_of_git(const request& asked, survey& found) {
    std::erase_if(found.project_parts, is_link); // It could lead anywhere.
    for (const auto& part : found.project_parts)
        if (asked.chosen == profile::workspace && !is_within(part, asked.project) && is_file(part / "HEAD"))
            found.outer_git_folder = part;
    found.uses_rerere = asked.chosen == profile::workspace &&
                        std::ranges::any_of(found.project_parts, [](const fs::path& part) {
                            return is_folder(part / "rr-cache");
                        });
    if (asked.chosen != profile::workspace)
        return;
    found.has_own_git_rules = git::has_own_rules(found.project_parts);
    if (!asked.everyday)
        found.git_rules = found.has_own_git_rules || git::has_global_rules()
                              ? users_git_rules(asked.project, false, found.project_parts)
                              : git::default_rules(asked.project);
}

} // namespace detail

inline survey take_survey(const request& asked, const std::vector<fs::path>& programs) {
    survey found{environment::current()};
    found.home = variable("HOME").value_or("/");
    found.foreign = find_foreign_path(asked, programs);
    if (is_strict(asked.chosen)) {
        if (asked.granted.limits_reads)
            found.tools = find_toolchain(real_home(), "/nonexistent", programs);
        return found;
    }
    found.home = real_home();
    // Tools such as jest make the path of their cache a part of each key in it.
    found.private_folder = asked.everyday ? temporary_folder::usual_path("cruft", temporary_root(),
                                                                         asked.everyday->cache.native())
                                          : temporary_folder::unused_path("cruft", temporary_root());
    found.tools =
        find_toolchain(found.home, asked.is_outside_project() ? "/nonexistent" : asked.project, programs);
    if (!asked.everyday)
        detail::add_settings_of_runtimes(found.tools);
    if (asked.chosen == profile::install_script)
        found.project_parts = detail::modules_and_manifests(asked);
    else if (!asked.is_outside_project())
        found.project_parts = git_folders_of(asked.project, found.home);
    if (asked.chosen == profile::workspace && !found.project_parts.empty() &&
        found.project_parts.front().parent_path() != asked.project)
        found.repository = found.project_parts.front().parent_path();
    if (asked.chosen == profile::install_script) {
        found.nested_packages = detail::nested_packages_of(asked.package);
        auto granted = asked.granted.read;
        granted.insert(granted.end(), asked.granted.write.begin(), asked.granted.write.end());
        found.secrets_in_grants = detail::secrets_in(granted, asked);
        if (asked.granted.hides_env_files) {
            auto own = asked;
            own.project = asked.package;
            own.find_layout = [] { return manager_layout(); };
            found.tokens = find_tokens(own, {});
        }
    } else if (!asked.is_outside_project()) {
        found.tokens = find_tokens(asked, found.project_parts);
    }
    if (asked.chosen == profile::workspace && !asked.is_outside_project()) {
        found.global_tools = detail::global_tools_around(asked.project, found.tools);
        found.linked_credentials = users_credentials_in(asked, found.home);
    }
    found.crufts_own = detail::crufts_own_in_grants(asked);
    found.is_new_project = asked.granted.allows_new_settings && !asked.is_outside_project() &&
                           visible_entries_of(asked.project).empty();
    if (asked.everyday)
        found.secrets_in_grants = detail::secrets_in(asked.everyday->linked_packages, asked);
    detail::add_secrets_of_toolchain(asked, found);
    if (asked.granted.hides_env_files && !asked.is_outside_project())
        detail::add_env_files(asked, found);
    detail::add_facts_of_git(asked, found);
    return found;
}

} // namespace cruft::sandbox
