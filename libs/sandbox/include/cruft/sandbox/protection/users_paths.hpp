#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/process/locate.hpp>

// What the user's shell, tools and cruft itself obey in every project. Any of it can lie in one project, as
// in a repository of dotfiles.
namespace cruft::sandbox {

namespace detail {

inline void add_dotfiles(const fs::path& project, std::vector<fs::path>& paths) {
    const auto home = real_home(), settings = settings_folder().parent_path();
    for (const auto& own :
         {settings_folder(), state_folder(), cache_folder(), home / ".cruft", home / ".cruft/bin",
          settings_folder() / "grants.json", settings_folder() / "trust.json", settings / "husky/init.sh"})
        paths.push_back(own);
    const bool holds_settings = is_within(real_path(settings).value_or(settings), project);
    for (const auto& folder :
         {home, settings, settings_folder(), settings / "fish", settings / "fish/conf.d", home / ".ssh"})
        walk_tree(real_path(folder).value_or(""), {[&](const fs::path& path, entry_kind kind, int) {
                      const auto name = path.filename().native();
                      if (folder == home
                              ? kind == entry_kind::link && name.starts_with('.')
                              : kind == entry_kind::link || (holds_settings && kind == entry_kind::folder &&
                                                             !is_one_of(name, {".git", "node_modules"})))
                          paths.push_back(path);
                      return next_step::skip;
                  }});
}

/// The commands of packages have rules of their own.
inline void add_folders_on_path(const fs::path& project, std::vector<fs::path>& paths) {
    for (const auto& listed : process::search_path()) {
        const auto folder = normal_path(listed, project);
        if (contains(listed.native(), "node_modules/"))
            continue;
        paths.push_back(folder);
        if (folder == project) {
            for (const auto name : manager_traits::every<&manager_traits::traits::commands>())
                paths.push_back(folder / std::string(name));
            for (const char* name : {"git", "node"})
                paths.push_back(folder / name);
        } else if (is_within(folder, real_home()) && !is_within(folder, project)) {
            for (const auto& command : visible_entries_of(folder))
                if (is_link(command) && !contains(fs::read_symlink(command).native(), "node_modules/") &&
                    !manager_traits::linked_folder_of(command))
                    paths.push_back(command);
        }
    }
}

} // namespace detail

/// Absolute. They need not exist, and may be links.
inline std::vector<fs::path> users_obeyed_paths(const fs::path& project) {
    std::vector<fs::path> paths;
    if (variable("HOME").value_or("").starts_with('/'))
        detail::add_dotfiles(project, paths);
    detail::add_folders_on_path(project, paths);
    return paths;
}

} // namespace cruft::sandbox
