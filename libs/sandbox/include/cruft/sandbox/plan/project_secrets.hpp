#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/core/formats/yaml_reader.hpp>

#include <cruft/git/obeyed_files.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/sandbox/plan/named_keys.hpp>
#include <cruft/sandbox/plan/reflogs.hpp>
#include <cruft/sandbox/plan/remembered_files.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/protection/scope.hpp>
#include <cruft/secrets/paths.hpp>
#include <cruft/secrets/settings.hpp>

// The files of a project that hold secrets, and are shown empty or without them.
namespace cruft::sandbox {

inline bool is_granted_itself(const fs::path& path, const grants& granted) {
    return includes(granted.read, path) || includes(granted.write, path);
}

/// The files of a project whose names `is_wanted` takes, at most `levels` folders down. A folder that cannot
/// be listed, but entered or opened again, may hold one, and is given too.
template <class Predicate>
std::vector<fs::path> files_in_project(const fs::path& project, Predicate is_wanted,
                                       int levels = max_walk_depth) {
    std::vector<fs::path> files;
    walk_tree(project,
              {[&](const fs::path& path, entry_kind kind, int) {
                   const auto name = after_last(path.native(), "/");
                   if ((kind != entry_kind::folder || name == ".git") && is_wanted(name))
                       files.push_back(path);
                   const auto depth =
                       std::ranges::count(std::string_view(path.native()).substr(project.size()), '/');
                   return depth > levels || is_one_of(name, {".git", "node_modules"}) ? next_step::skip
                                                                                      : next_step::enter;
               },
               [&](const fs::path& folder) {
                   if (folder != project && (::access(folder.c_str(), X_OK) == 0 || is_closed(folder)))
                       files.push_back(folder);
               }});
    return files;
}

inline std::vector<fs::path> projects_above(fs::path folder) {
    std::vector<fs::path> found;
    while (folder.has_relative_path())
        if (is_top_of_project(folder = folder.parent_path()))
            found.push_back(folder);
    return found;
}

/// Adds the other names that those files have in a folder.
inline void add_hard_links_in(const fs::path& folder, std::vector<fs::path>& files) {
    auto shared = files;
    std::erase_if(
        shared, [](const fs::path& file) { return !is_file(file) || status_of(file).value().st_nlink == 1; });
    boost::system::error_code gone;
    for (const auto& other :
         shared.empty() ? shared : files_in_project(folder, [](std::string_view) { return true; }))
        if (!is_link(other) && std::ranges::any_of(shared, [&](const fs::path& file) {
                return fs::equivalent(file, other, gone);
            }))
            add_once(files, other);
}

/// By their real paths, and by any other name that they have in the project.
inline std::vector<fs::path> env_files_of(const fs::path& project) {
    const auto is_env_file = [](std::string_view name) {
        return secrets::holds_variables(name) && !secrets::is_env_template(name);
    };
    std::vector<fs::path> files;
    auto named = files_in_project(project, is_env_file);
    for (const auto& folder : projects_above(project))
        std::ranges::copy_if(visible_entries_of(folder), std::back_inserter(named),
                             [&](const fs::path& entry) { return is_env_file(entry.filename().native()); });
    remembered_files targets(remembered_files::users_note("env-files"), project);
    std::ranges::copy(targets.known(), std::back_inserter(named));
    for (const auto& entry : named)
        if (const auto file = real_path(entry);
            file && is_within(*file, project) && (is_file(*file) || !try_entries_of(*file))) {
            add_once(files, *file);
            if (is_link(entry) && is_env_file(entry.filename().native()) &&
                !is_env_file(file->filename().native()))
                targets.add(*file);
        }
    add_hard_links_in(project, files);
    return files;
}

inline bool is_git_config(const fs::path& path) {
    return is_one_of(after_last(path.native(), "/"), {"config", "config.worktree"}) &&
           (contains(path.native(), ".git/") || is_file(path.parent_path() / "HEAD"));
}

/// Also a copy, such as `.npmrc.bak`, `.npmrc~`, `#.npmrc#` or `..npmrc.swp`, but no template.
inline bool is_named_like_token_file(std::string_view name) {
    if (name.ends_with("example") || name.ends_with("sample") || name.ends_with("template"))
        return false;
    name = trim(name.starts_with("..") ? name.substr(1) : name, "#");
    return std::ranges::any_of(
        manager_traits::every<&manager_traits::traits::token_files>(), [&](std::string_view each) {
            return name.starts_with(each) && (name == each || !is_alphanumeric(name[each.size()]));
        });
}

/// By its name: the settings of git or of a package manager.
inline bool may_hold_tokens(const fs::path& path) {
    return is_named_like_token_file(after_last(path.native(), "/")) || path.filename() == ".lfsconfig" ||
           is_git_config(path);
}

inline bool has_tokens(const fs::path& settings) {
    const auto text = read_head(settings, 1U << 18);
    return secrets::without_tokens(text) != text;
}

/// A manager may have copied the address of a registry there from the user's settings, login and all.
inline std::vector<fs::path> records_with_logins(const fs::path& project) {
    std::vector<fs::path> files;
    for (const auto name : manager_traits::every<&manager_traits::traits::registry_records>())
        if (const auto file = project / std::string(name); holds_url_login(file))
            files.push_back(file);
    return files;
}

/// How many folders down a search looks that must not slow a start.
inline constexpr int quick_levels = 2;

struct settings_with_tokens {
    std::vector<fs::path> files{};
    std::vector<fs::path> reflogs{}; ///< Those of the files to which git still has to add.
    std::vector<fs::path> keys{};
    std::vector<fs::path> keys_elsewhere{};    ///< Those outside the project, which need no hiding.
    std::vector<fs::path> stores_of_filters{}; ///< Their keys, which an honest run of git reads too.
    std::vector<fs::path> closed_folders{};    ///< They may hold more.
    strings variables{}; ///< Those that any of the settings name. Some managers fail if one is not set.
};

namespace detail {

/// What a search has come upon so far.
struct token_candidates {
    std::vector<fs::path> files{}, git_folders{};
    named_keys keys{};
};

/// git starts its helpers in `top`.
inline void add_files_of(const git::included_settings& config, const fs::path& top, token_candidates& found) {
    for (const auto& named : config.files)
        if (const auto file = is_file(named) ? real_path(named) : std::nullopt)
            add_once(found.files, *file);
    for (const auto& each : config.settings)
        if (each.kind() == "credential.helper" && contains(each.value, "--file"))
            add_once(found.files,
                     normal_path(git::path_in_setting(trim(after(each.value, "--file"), " =\"'"), top)));
        else if (each.kind() == "http.cookiefile")
            add_once(found.files, normal_path(git::path_in_setting(each.value, top)));
    found.keys.add_from_git(config, top);
}

inline void add_git_configs(const fs::path& folder, const fs::path& top, token_candidates& found) {
    // Any one of these could have been moved away by an earlier run.
    const bool is_git_folder = std::ranges::any_of(std::array{"HEAD", "config", "config.worktree"},
                                                   [&](const char* name) { return is_file(folder / name); });
    if (is_git_folder) {
        add_once(found.git_folders, folder);
        git::included_settings config;
        for (const char* name : {"config", "config.worktree"})
            config.read(folder / name);
        for (const char* copy : {"config.bak", "config.old", "config.orig", "config~"})
            if (is_file(folder / copy))
                add_once(found.files, folder / copy);
        add_files_of(config, top, found);
    }

    const auto holders = is_git_folder ? strings{"modules", "worktrees"} : strings{"."};
    for (const auto& holder : holders)
        for (const auto& inner : visible_entries_of(normal_path(holder, folder)))
            if (!is_link(inner) && is_folder(inner))
                add_git_configs(inner, top, found);
}

/// Also where `.git` is a link or a file that names git's folder.
inline void add_settings_of_repository(const fs::path& dot_git, token_candidates& found) {
    auto folder = git::path_named_in(dot_git, "gitdir:").value_or(dot_git);
    folder = git::path_named_in(folder / "commondir").value_or(folder);
    if (is_file(folder / "config") || (folder == dot_git && !is_link(folder)))
        add_git_configs(folder, dot_git.parent_path(), found);
}

inline void add_included_settings(const fs::path& settings, std::vector<fs::path>& files) try {
    const auto stream = read_yaml_or_empty(settings);
    for (const auto key : manager_traits::every<&manager_traits::traits::maps_of_token_files>())
        for (const document_node entry : first_document(stream)[key].members())
            add_once(files, normal_path(std::string(entry.key()), settings.parent_path()));
} catch (const error&) {
    return; // Its manager cannot read it either.
}

inline void add_named_settings(const fs::path& settings, std::vector<fs::path>& files) {
    if (settings.extension() == ".yaml")
        return add_included_settings(settings, files);
    const auto text = is_file(settings) ? read_head(settings, 1U << 16) : "";
    for (const auto line : split(text, '\n'))
        if (manager_traits::has<&manager_traits::traits::settings_that_name_token_files>(
                trim(before(line, "="))))
            add_once(files,
                     normal_path(std::string(trim(after(line, "="), " \t\r\"'")), settings.parent_path()));
}

/// What the user's own settings and variables name. Of the settings, only those in the project count.
inline token_candidates named_by_user(const fs::path& project) {
    token_candidates found;
    git::included_settings config;
    config.read_users(project);
    add_files_of(config, project, found);
    if (const fs::path home = variable("HOME").value_or(""); home.is_absolute()) {
        for (const auto name : manager_traits::default_manager().token_files) {
            add_named_settings(home / std::string(name), found.files);
            found.keys.add_from_lines(read_head(home / std::string(name), 1U << 16), project);
        }
        found.keys.add_from_lines(read_head(home / ".ssh/config", 1U << 18), project);
    }
    found.keys.add_from_ssh_command(variable("GIT_SSH_COMMAND").value_or(""), project);
    const auto variables = environment::current();
    for (const auto& entry : variables.entries())
        if (const auto setting = manager_traits::setting_of(before(entry, "="));
            setting && manager_traits::has<&manager_traits::traits::settings_that_name_token_files>(*setting))
            found.files.push_back(normal_path(std::string(after(entry, "=")), project));
    std::erase_if(found.files, [&](const fs::path& file) { return !is_within(file, project); });
    return found;
}

/// Whether every run finds that file by its own name, whatever an earlier one has done.
inline bool is_found_quickly(const fs::path& file, const fs::path& project) {
    return contains(file.native(), "/.git/") ||
           (may_hold_tokens(file) &&
            std::ranges::count(file.lexically_relative(project).native(), '/') <= quick_levels);
}

inline token_candidates candidates_in(const request& asked, const std::vector<fs::path>& git_folders,
                                      std::vector<fs::path> known) {
    auto folders = asked.find_layout().workspaces;
    for (auto folder = asked.package; is_within(folder, asked.project) && folder != asked.project;
         folder = folder.parent_path())
        add_once(folders, folder);
    folders.push_back(asked.project);
    std::ranges::copy(projects_above(asked.project), std::back_inserter(folders));
    auto found = named_by_user(asked.project);
    for (const auto& files : {std::move(known), records_with_logins(asked.project)})
        for (const auto& file : files)
            add_once(found.files, file);
    for (const auto& folder : folders)
        for (const auto name : manager_traits::every<&manager_traits::traits::token_files>())
            add_once(found.files, folder / std::string(name));
    for (const auto& path : std::vector(found.files))
        if (path.filename() == ".git" && !(includes(git_folders, path) && is_folder(path)))
            add_settings_of_repository(path, found);
        else if (manager_traits::has<&manager_traits::traits::token_files>(path.filename().native()))
            add_named_settings(path, found.files);
    for (const auto& folder : git_folders) {
        add_git_configs(folder, folder.parent_path(), found);
        add_once(found.files, folder.parent_path() / ".lfsconfig");
    }
    return found;
}

} // namespace detail

/// A grant to read such a file shows its tokens. One to write git's config does not, since hooks are set up
/// that way.
inline settings_with_tokens find_tokens(const request& asked, const std::vector<fs::path>& git_folders) {
    // A whole walk would slow every start, so it is kept for the runs that could send what they find.
    const bool has_way_out = asked.granted.open_network || !asked.granted.hosts.empty() ||
                             !asked.granted.listen.empty() || asked.granted.hides_env_files;
    auto named = files_in_project(
        asked.project,
        [](std::string_view name) {
            return is_one_of(name, {".git", ".lfsconfig"}) || is_named_like_token_file(name);
        },
        has_way_out ? max_walk_depth : quick_levels);
    settings_with_tokens found;
    std::ranges::copy_if(named, std::back_inserter(found.closed_folders), [&](const fs::path& path) {
        return is_closed(path) && !is_granted_itself(path, asked.granted);
    });
    remembered_files remembered(remembered_files::users_note("token-files"), asked.project);
    for (const auto& file : remembered.known())
        add_once(named, file);
    auto candidates = detail::candidates_in(asked, git_folders, std::move(named));
    const auto is_to_be_hidden = [&](const fs::path& file) {
        return !includes(asked.granted.read, file) &&
               (is_git_config(file) || !includes(asked.granted.write, file)) &&
               (is_within(file, asked.project) || is_within_any(file, git_folders));
    };
    for (const auto& path : candidates.files) {
        if (::access(path.c_str(), R_OK) != 0 || !is_file(path))
            continue;
        const auto text = read_file(path);
        std::ranges::copy(secrets::variables_named_in(text), std::back_inserter(found.variables));
        if (!is_git_config(path))
            candidates.keys.add_from_lines(text, path.parent_path());
        const auto file = secrets::without_tokens(text) != text ? real_path(path) : std::nullopt;
        if (file && !detail::is_found_quickly(path, asked.project))
            remembered.add(path);
        if (file && is_to_be_hidden(*file))
            add_once(found.files, *file);
    }
    remembered_files known_keys(remembered_files::users_note("key-files"), asked.project);
    for (const auto& key : candidates.keys.files)
        is_within(key, asked.project) ? known_keys.add(key) : found.keys_elsewhere.push_back(key);
    for (const auto* keys : {&known_keys.known(), &std::as_const(candidates.keys.files)})
        for (const auto& key : *keys)
            if (is_to_be_hidden(key) && !is_link(key) && is_file(key))
                add_once(found.keys, key);
    add_hard_links_in(asked.project, found.files);
    add_hard_links_in(asked.project, found.keys);
    for (const auto& folder : candidates.git_folders)
        if (const auto keys = folder / "git-crypt/keys"; is_folder(keys) && is_to_be_hidden(keys))
            found.stores_of_filters.push_back(keys);
    std::ranges::copy_if(reflogs_with_logins(candidates.git_folders, !has_way_out),
                         std::back_inserter(found.reflogs), is_to_be_hidden);
    found.files.insert(found.files.end(), found.reflogs.begin(), found.reflogs.end());
    return found;
}

} // namespace cruft::sandbox
