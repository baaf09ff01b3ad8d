#pragma once

#include <cruft/sandbox/plan/project_secrets.hpp>
#include <cruft/sandbox/plan/real_credentials.hpp>

// What every confined run is kept from in a project. Whatever copies or shows the project's files from
// outside the sandbox asks here.
namespace cruft::sandbox {

/// A repository of dotfiles has them under any name. Settings under their own name are shown without tokens.
inline std::vector<fs::path> users_credentials_in(const request& asked, const fs::path& home) {
    const real_credentials users(home);
    std::vector<fs::path> found;
    std::ranges::copy_if(users.link_targets(), std::back_inserter(found), [&](const fs::path& path) {
        return is_within(path, asked.project) && !is_within(asked.package, path) && path != asked.project &&
               !may_hold_tokens(path) && !is_granted_itself(path, asked.granted);
    });
    return found;
}

enum class search_depth { quick, whole };

/// The files and folders that a run without grants could not read, or only without their tokens.
inline std::vector<fs::path> hidden_files_of(const fs::path& project,
                                             search_depth depth = search_depth::whole) {
    std::vector<fs::path> git_folders;
    if (const auto top = git::top_around(project))
        git_folders.push_back(*top / ".git");
    const request asked{profile::workspace, {.hides_env_files = depth == search_depth::whole}, project};
    const auto tokens = find_tokens(asked, git_folders);
    auto found = users_credentials_in(asked, real_home());
    for (const auto* paths : {&tokens.files, &tokens.keys, &tokens.stores_of_filters})
        found.insert(found.end(), paths->begin(), paths->end());
    return found;
}

} // namespace cruft::sandbox
