#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/git/config.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/protection/scope.hpp>
#include <cruft/secrets/paths.hpp>
#include <cruft/secrets/settings.hpp>

// The files of a project that hold secrets, and are shown empty or without them.
namespace cruft::sandbox {

inline bool is_granted_itself(const fs::path& path, const grants& granted) {
    return includes(granted.read, path) || includes(granted.write, path);
}

/// The files of a project whose names `is_wanted` takes, at most `levels` folders down. A folder that can be
/// entered and not listed may hold one, and is given too.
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
                   if (folder != project && ::access(folder.c_str(), X_OK) == 0)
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

/// By their real paths, and by any other name that they have in the project.
inline std::vector<fs::path> env_files_of(const fs::path& project) {
    const auto is_env_file = [](std::string_view name) {
        return (secrets::is_env_file(name) && !secrets::is_env_template(name)) || name == ".envrc" ||
               name.starts_with(".dev.vars");
    };
    std::vector<fs::path> files;
    auto named = files_in_project(project, is_env_file);
    for (const auto& folder : projects_above(project))
        std::ranges::copy_if(visible_entries_of(folder), std::back_inserter(named),
                             [&](const fs::path& entry) { return is_env_file(entry.filename().native()); });
    for (const auto& entry : named)
        if (const auto file = real_path(entry);
            file && is_within(*file, project) && (is_file(*file) || !try_entries_of(*file)))
            add_once(files, *file);
    auto shared = files;
    std::erase_if(
        shared, [](const fs::path& file) { return !is_file(file) || status_of(file).value().st_nlink == 1; });
    boost::system::error_code gone;
    for (const auto& other :
         shared.empty() ? shared : files_in_project(project, [](std::string_view) { return true; }))
        if (!is_link(other) && std::ranges::any_of(shared, [&](const fs::path& file) {
                return fs::equivalent(file, other, gone);
            }))
            add_once(files, other);
    return files;
}

/// Builds copy `.env` files into their output, and must be able to clear it. `folder` is relative.
inline bool is_build_output(std::string_view folder) {
    return std::ranges::any_of(split(folder, '/'), [](std::string_view name) {
        return is_one_of(name, {"dist", "build", "out", ".next", ".nuxt", ".output", ".svelte-kit", ".turbo",
                                ".nx", ".cache", ".wrangler", ".open-next", ".serverless"});
    });
}

inline bool is_git_config(const fs::path& path) {
    return is_one_of(after_last(path.native(), "/"), {"config", "config.worktree"}) &&
           (contains(path.native(), ".git/") || is_file(path.parent_path() / "HEAD"));
}

/// By its name: the settings of git or of a package manager.
inline bool may_hold_tokens(const fs::path& path) {
    return manager_traits::has<&manager_traits::traits::token_files>(after_last(path.native(), "/")) ||
           path.filename() == ".lfsconfig" || is_git_config(path);
}

inline bool has_tokens(const fs::path& settings) {
    const auto text = read_head(settings, 1U << 18);
    return secrets::without_tokens(text) != text;
}

struct settings_with_tokens {
    std::vector<fs::path> files{};
    strings variables{}; ///< Those that any of the settings name. Some managers fail if one is not set.
};

namespace detail {

inline void add_with_includes(const fs::path& config, std::vector<fs::path>& files) {
    const auto file = real_path(config);
    if (!file || includes(files, *file))
        return;
    files.push_back(*file);
    for (const auto& each : git::parse_config(read_head(*file, 1U << 16)).settings) {
        if (is_one_of(each.kind(), {"include.path", "includeif.path"}))
            add_with_includes(config.parent_path() / each.value, files);
        else if (each.kind() == "credential.helper" && contains(each.value, "--file"))
            add_once(files, normal_path(std::string(trim(after(each.value, "--file"), " =\"'")),
                                        config.parent_path().parent_path()));
    }
}

inline void add_git_configs(const fs::path& folder, std::vector<fs::path>& files) {
    // Any one of these could have been moved away by an earlier run.
    const bool is_git_folder = std::ranges::any_of(std::array{"HEAD", "config", "config.worktree"},
                                                   [&](const char* name) { return is_file(folder / name); });
    if (is_git_folder)
        for (const char* name : {"config", "config.worktree"})
            add_with_includes(folder / name, files);
    const auto holders = is_git_folder ? strings{"modules", "worktrees"} : strings{"."};
    for (const auto& holder : holders)
        for (const auto& inner : visible_entries_of(normal_path(holder, folder)))
            if (!is_link(inner) && is_folder(inner))
                add_git_configs(inner, files);
}

inline void add_named_settings(const fs::path& settings, std::vector<fs::path>& files) {
    const auto text = is_file(settings) ? read_head(settings, 1U << 16) : "";
    for (const auto line : split(text, '\n'))
        if (manager_traits::has<&manager_traits::traits::settings_that_name_token_files>(
                trim(before(line, "="))))
            add_once(files,
                     normal_path(std::string(trim(after(line, "="), " \t\r\"'")), settings.parent_path()));
}

inline constexpr int quick_levels = 2;

/// Confined code can make a workspace cease to be one. So the files with tokens that a quick walk would miss
/// are noted.
class deep_token_files {
public:
    explicit deep_token_files(const fs::path& project) : project_(project) {
        const auto text = note_.empty() ? "" : read_head(note_, 1U << 20);
        for (const auto name : split(text, '\0'))
            if (const fs::path file{std::string(name)}; is_within(file, project) && is_file(file))
                add_once(known, file);
    }

    void add(const fs::path& file) {
        if (note_.empty() || !is_within(file, project_) || includes(known, file) ||
            contains(file.native(), "/.git/") ||
            std::ranges::count(file.lexically_relative(project_).native(), '/') <= quick_levels)
            return;
        try {
            make_folders(note_.parent_path());
            journal(note_).append(file.native() + '\0');
        } catch (const error&) {
            return; // The file is hidden in this run all the same.
        }
    }

    std::vector<fs::path> known;

private:
    fs::path project_;
    /// A service may have no home.
    fs::path note_ =
        variable("HOME").value_or("").starts_with('/') ? state_folder() / "token-files" : fs::path();
};

} // namespace detail

/// A grant to read such a file shows its tokens. One to write git's config does not, since hooks are set up
/// that way.
inline settings_with_tokens find_tokens(const request& asked, const std::vector<fs::path>& git_folders) {
    auto folders = asked.find_layout().workspaces;
    for (auto folder = asked.package; is_within(folder, asked.project) && folder != asked.project;
         folder = folder.parent_path())
        add_once(folders, folder);
    folders.push_back(asked.project);
    std::ranges::copy(projects_above(asked.project), std::back_inserter(folders));
    // A whole walk would slow every start, so it is kept for the runs that could send what they find.
    const bool has_way_out = asked.granted.open_network || !asked.granted.hosts.empty() ||
                             !asked.granted.listen.empty() || asked.granted.hides_env_files;
    auto candidates = files_in_project(
        asked.project,
        [](std::string_view name) {
            return is_one_of(name, {".git", ".lfsconfig"}) ||
                   manager_traits::has<&manager_traits::traits::token_files>(name);
        },
        has_way_out ? max_walk_depth : detail::quick_levels);
    detail::deep_token_files deep(asked.project);
    for (const auto& file : deep.known)
        add_once(candidates, file);
    for (const auto& folder : folders)
        for (const auto name : manager_traits::every<&manager_traits::traits::token_files>())
            add_once(candidates, folder / std::string(name));
    for (const auto& path : std::vector(candidates))
        if (path.filename() == ".git" && !is_link(path) && !includes(git_folders, path))
            detail::add_git_configs(path, candidates);
        else if (manager_traits::has<&manager_traits::traits::token_files>(path.filename().native()))
            detail::add_named_settings(path, candidates);
    for (const auto& folder : git_folders) {
        detail::add_git_configs(folder, candidates);
        add_once(candidates, folder.parent_path() / ".lfsconfig");
    }
    settings_with_tokens found;
    for (const auto& path : candidates) {
        if (::access(path.c_str(), R_OK) != 0 || !is_file(path))
            continue;
        const auto text = read_file(path);
        std::ranges::copy(secrets::variables_named_in(text), std::back_inserter(found.variables));
        const auto file = secrets::without_tokens(text) != text ? real_path(path) : std::nullopt;
        if (file)
            deep.add(path);
        if (file && !includes(asked.granted.read, *file) &&
            (is_git_config(*file) || !includes(asked.granted.write, *file)) &&
            (is_within(*file, asked.project) || is_within_any(*file, git_folders)))
            add_once(found.files, *file);
    }
    return found;
}

/// Those that any run in that project would have hidden.
inline std::vector<fs::path> all_token_files(const fs::path& project) {
    std::vector<fs::path> git_folders;
    if (const auto top = git::top_around(project))
        git_folders.push_back(*top / ".git");
    return find_tokens({profile::workspace, {.hides_env_files = true}, project}, git_folders).files;
}

} // namespace cruft::sandbox
