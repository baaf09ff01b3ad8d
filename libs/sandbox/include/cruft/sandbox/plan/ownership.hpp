#pragma once

#include <cruft/sandbox/plan/request.hpp>

#include <set>

// Root in a container often works on a checkout that another user owns, which it can use only by its
// capabilities. This finds out whether a run is of that kind.
namespace cruft::sandbox {

struct foreign_path {
    fs::path path;
    uid_t owner;
};

namespace detail {

/// A folder on the way to `path` that only its owner and group may pass.
inline std::optional<foreign_path> closed_folder_above(fs::path path, std::set<fs::path, by_text>& seen) {
    while (path.has_relative_path() && seen.insert(path.parent_path()).second) {
        path = path.parent_path();
        if (const auto status = status_of(path);
            status && status->st_uid != 0 && (status->st_mode & S_IXOTH) == 0)
            return foreign_path{path, status->st_uid};
    }
    return std::nullopt;
}

} // namespace detail

/// If this is root, something that the run is meant to use and that belongs to another user.
inline std::optional<foreign_path> find_foreign_path(const request& asked,
                                                     const std::vector<fs::path>& programs) {
    if (::geteuid() != 0)
        return std::nullopt;
    std::vector<fs::path> used{asked.project, asked.package, real_path(".").value_or("")};
    for (const auto* granted : {&asked.granted.write, &asked.granted.read})
        used.insert(used.end(), granted->begin(), granted->end());
    // An install that the owner made earlier lies in a checkout of root's.
    if (!asked.project.empty() && !is_link(asked.project / "node_modules"))
        used.push_back(asked.project / "node_modules");
    for (const auto& path : used)
        if (const auto status = status_of(path); status && status->st_uid != 0)
            return foreign_path{path, status->st_uid};
    for (const auto& program : programs)
        used.push_back(real_path(program).value_or(program));
    std::set<fs::path, by_text> seen;
    for (const auto& path : used)
        if (auto closed = detail::closed_folder_above(path, seen))
            return closed;
    return std::nullopt;
}

} // namespace cruft::sandbox
