#pragma once

#include <cruft/git/obeyed_files.hpp>

// The further working trees that belong to a repository.
namespace cruft::git {

struct working_tree {
    fs::path top;
    fs::path git_folder;
};

namespace detail {

/// `submodule deinit` drops core.worktree and keeps the other settings, which count again after an `update`.
inline std::vector<fs::path> places_of_submodule(const working_tree& parent, const fs::path& folder) {
    std::vector<fs::path> places;
    for (const auto& each : parse_config(read_file(folder / "config")).settings)
        if (each.kind() == "core.worktree")
            places.push_back(normal_path(each.value, folder));
    if (!places.empty())
        return places;
    const auto name = folder.lexically_relative(parent.git_folder / "modules").native();
    included_settings listed;
    listed.read(parent.top / ".gitmodules");
    for (const auto& each : listed.settings)
        if (each.kind() == "submodule.path" && each.subsection == name)
            places.push_back(normal_path(each.value, parent.top));
    return places.empty() ? std::vector{parent.top / name} : places;
}

inline void add_submodules(const working_tree& parent, const fs::path& folder,
                           std::vector<working_tree>& found) {
    if (is_link(folder))
        return;
    if (!is_file(folder / "config")) {
        for (const auto& inner : entries_of(folder))
            add_submodules(parent, inner, found);
        return;
    }
    const auto places = places_of_submodule(parent, folder);
    for (const auto& top : places)
        found.push_back({top, folder});
    add_submodules({places.back(), folder}, folder / "modules", found);
}

} // namespace detail

/// At any depth, and whether or not they are checked out.
inline std::vector<working_tree> submodules_of(const working_tree& parent) {
    std::vector<working_tree> found;
    detail::add_submodules(parent, parent.git_folder / "modules", found);
    return found;
}

/// Where .gitmodules puts submodules, also those that have never been fetched.
inline std::vector<fs::path> places_in_gitmodules(const fs::path& top) {
    std::vector<fs::path> places;
    included_settings listed;
    listed.read(top / ".gitmodules");
    for (const auto& each : listed.settings)
        if (each.kind() == "submodule.path")
            places.push_back(normal_path(each.value, top));
    return places;
}

/// The main and the linked working trees of a repository, whose shared folder is `common`.
inline std::vector<working_tree> worktrees_of(const fs::path& common) {
    std::vector<working_tree> found;
    if (common.filename() == ".git")
        found.push_back({common.parent_path(), common});
    for (const auto& folder : visible_entries_of(common / "worktrees"))
        if (const auto dot_git = path_named_in(folder / "gitdir"))
            found.push_back({dot_git->parent_path(), folder});
    return found;
}

} // namespace cruft::git
