#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/sandbox/protection/names.hpp>

// git takes a word that names no remote for a path, as in `git push main` or `git pull origin/main`.
namespace cruft::sandbox {

namespace detail {

inline std::vector<fs::path> named_like_remotes_in(const fs::path& folder) {
    // git needs no more than to pass through it.
    if (const auto status = status_of(folder); status && (status->st_mode & (S_IRUSR | S_IXUSR)) == S_IXUSR)
        ::chmod(folder.c_str(), (status->st_mode & 07777) | S_IRUSR);
    auto entries = visible_entries_of(folder);
    std::erase_if(entries, [](const fs::path& path) {
        const auto name = after_last(path.native(), "/");
        return name == ".git" || contains(without_suffix(name, ".git"), ".") || is_package_folder(name);
    });
    return entries;
}

inline bool leads_git_elsewhere(const fs::path& file) {
    return is_file(file) &&
           starts_with_any(read_head(file, 16), {"gitdir: ", "# v2 git bundle", "# v3 git bundle"});
}

} // namespace detail

/// The files in a working tree's top, or one folder down, that would lead git to a repository or to commits
/// of a program's choice. One that has lain there unchanged since before `start` is the user's.
inline std::vector<fs::path> false_remotes_in(const fs::path& top, time_t start) {
    const auto may_be_new = [&](const fs::path& path) {
        const auto status = link_status_of(path);
        return status && (S_ISLNK(status->st_mode) || status->st_ctime >= start);
    };
    std::vector<fs::path> found;
    if (!link_status_of(top / ".git"))
        return found;
    for (const auto& entry : detail::named_like_remotes_in(top)) {
        if (detail::leads_git_elsewhere(entry) && may_be_new(entry))
            found.push_back(entry);
        if (is_folder(entry) && is_within(real_path(entry).value_or("/"), top))
            for (const auto& inner : detail::named_like_remotes_in(entry))
                if (detail::leads_git_elsewhere(inner) && (may_be_new(inner) || may_be_new(entry)))
                    found.push_back(inner);
    }
    return found;
}

} // namespace cruft::sandbox
