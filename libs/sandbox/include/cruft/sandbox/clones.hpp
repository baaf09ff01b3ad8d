#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/manager_traits/traits.hpp>

#include <fnmatch.h>

// A manager packs the clone of a git dependency with the user's rights, and some follow the links in it, or a
// `..` in its `files`.
namespace cruft::sandbox {

/// The outermost one. A folder that holds one of `projects` is no clone, whatever its name.
inline std::optional<fs::path> clone_around(const fs::path& path, const std::vector<fs::path>& projects) {
    std::optional<fs::path> found;
    for (auto folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        const auto names = folder.parent_path().filename() / folder.filename();
        const auto fits = [&](std::string_view pattern) {
            return ::fnmatch(std::string(pattern).c_str(), names.c_str(), FNM_PATHNAME) == 0;
        };
        if (std::ranges::any_of(manager_traits::every<&manager_traits::traits::clone_folders>(), fits) &&
            std::ranges::none_of(projects, [&](const fs::path& each) { return is_within(each, folder); }))
            found = folder;
    }
    return found;
}

/// If every link goes up first and then only down, no chain of them leads out. `.git` may hold a login.
inline bool stays_in_clone(const fs::path& link, const fs::path& text, const fs::path& clone) {
    const auto steps = split(text.native(), '/');
    const auto first_down = std::ranges::find_if(steps, [](std::string_view step) {
        return !is_one_of(step, {"", ".", ".."});
    });
    const auto depth = std::ranges::count(link.native().substr(clone.size() + 1), '/');
    const bool is_near =
        text.is_absolute() ? is_within(text, clone) : std::count(steps.begin(), first_down, "..") <= depth;
    return is_near && std::none_of(first_down, steps.end(), [](std::string_view step) {
               return step == ".." || lowercase(step) == ".git";
           });
}

inline bool is_file_index(const fs::path& path) {
    return contains(path.native(), ".json") && !contains(path.native(), "/node_modules/") &&
           std::ranges::any_of(manager_traits::every<&manager_traits::traits::file_indexes>(),
                               [&](std::string_view each) {
                                   return ::fnmatch(std::string(each).c_str(), path.c_str(), 0) == 0;
                               });
}

/// A file in that index which lies outside its package.
inline std::optional<std::string> stray_file_in(const fs::path& index) {
    if (!is_file(index) || !contains(read_file(index), "../"))
        return std::nullopt;
    const auto content = read_json(index);
    for (const document_node file : content.object()["files"].members())
        if (includes(split(file.key(), '/'), ".."))
            return std::string(file.key());
    return std::nullopt;
}

} // namespace cruft::sandbox
