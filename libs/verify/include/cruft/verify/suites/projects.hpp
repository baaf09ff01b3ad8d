#pragma once

#include <cruft/packages/project.hpp>

// The projects in a tree. Those of fixtures and examples are none.
namespace cruft::verify {

/// The folders at or below `target` that have a file of this name. `files` are relative to `base`.
inline std::set<fs::path> folders_with(std::string_view name, const fs::path& base, const fs::path& target,
                                       const strings& files) {
    const auto is_for_samples = [](std::string_view step) {
        return is_one_of(step, {"test", "tests", "__tests__", "fixtures", "__fixtures__", "testdata",
                                "example", "examples", "templates", "node_modules"});
    };
    std::set<fs::path> folders;
    if (status_of(target / std::string(name)))
        folders.insert(target);
    for (const auto& path : files)
        if (const auto folder = after_last(path, "/") == name ? (base / path).parent_path() : target;
            folder != target &&
            std::ranges::none_of(split(folder.lexically_relative(target).native(), '/'), is_for_samples))
            folders.insert(folder);
    return folders;
}

/// Less the workspaces of another, and a package.json that only sets a module's type.
inline std::set<fs::path> javascript_projects(const fs::path& base, const fs::path& target,
                                              const strings& files) {
    auto folders = folders_with("package.json", base, target, files);
    std::erase_if(folders, [&](const fs::path& folder) {
        const auto text = read_head(folder / "package.json", 1U << 20);
        const bool does_something = contains(text, "ependencies\"") || contains(text, "\"scripts\"") ||
                                    contains(text, "\"workspaces\"");
        return folder != target && (!does_something || packages::find_root(folder) != folder);
    });
    return folders;
}

} // namespace cruft::verify
