#pragma once

#include <cruft/sandbox/toolchain.hpp>

namespace cruft::sandbox {

/// The facts about this machine's files that a plan is made from.
struct surroundings {
    environment variables{};
    fs::path home{};
    fs::path private_folder{}; ///< Holds the run's own `home` and `tmp`.
    toolchain tools{};
    std::vector<fs::path> project_parts{}; ///< What else belongs to the project and may be read.
    fs::path repository{};     ///< The top of the repository, if that is above the project. git lists it.
    bool has_git_file = false; ///< As a worktree has. It names the folder that holds the hooks.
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
    const bool is_submodule = contains(folder.native(), "/.git/modules/") &&
                              is_within(top, std::string(before(folder.native(), "/.git/modules/")));
    return is_submodule ? std::vector{top / ".git", folder} : std::vector<fs::path>();
}

namespace detail {

/// The node_modules and manifests of the project, of its workspaces, and on the way up from the package.
inline std::vector<fs::path> modules_and_manifests(const request& asked) {
    const auto& project = asked.project;
    std::vector<fs::path> parts;
    const auto add_level = [&](const fs::path& folder) {
        for (const char* name : {"node_modules", "package.json", "package-lock.json", "npm-shrinkwrap.json"})
            if (status_of(folder / name))
                add_once(parts, folder / name);
    };
    add_level(project);
    for (const auto& folder : asked.workspaces)
        if (real_path(folder) == folder && is_within(folder, project))
            add_level(folder);
    for (auto folder = asked.package.parent_path(); is_within(folder, project) && folder != project;
         folder = folder.parent_path())
        add_level(folder);
    return parts;
}

} // namespace detail

inline surroundings survey(const request& asked, const std::vector<fs::path>& programs) {
    surroundings found{environment::current()};
    found.home = variable("HOME").value_or("/");
    if (is_strict(asked.chosen)) {
        if (asked.granted.limits_reads)
            found.tools = find_toolchain(real_home(), "/nonexistent", programs);
        return found;
    }
    found.home = real_home();
    found.private_folder = fs::canonical(fs::temp_directory_path()) / fs::unique_path("cruft-%%%%%%%%%%");
    found.tools = find_toolchain(found.home, asked.project, programs);
    found.project_parts = asked.chosen == profile::workspace ? git_folders_of(asked.project, found.home)
                                                             : detail::modules_and_manifests(asked);
    if (asked.chosen == profile::workspace && !found.project_parts.empty() &&
        found.project_parts.front().parent_path() != asked.project)
        found.repository = found.project_parts.front().parent_path();
    found.has_git_file = is_file(asked.project / ".git");
    std::erase_if(found.project_parts, is_link); // It could lead anywhere.
    for (const auto& entry : entries_of("/etc"))
        if (const auto name = entry.filename().native();
            name.starts_with("python") || name.starts_with("java-"))
            found.tools.readable.push_back(entry);
    return found;
}

} // namespace cruft::sandbox
