#pragma once

#include <cruft/npm/manifest.hpp>
#include <cruft/npm/yaml_reader.hpp>

#include <fnmatch.h>

#include <set>
#include <span>

namespace cruft::npm {

/// The root of a project, or one of its workspaces.
struct member {
    std::string place; ///< Relative to the root, for which it is empty.
    manifest content;
};

struct project {
    fs::path root;
    std::vector<member> members; ///< The root comes first.

    const manifest& top() const { return members.front().content; }
    std::string name() const { return top().name.empty() ? root.filename().native() : top().name; }

    const member* member_at(std::string_view place) const {
        const auto found = std::ranges::find(members, place, &member::place);
        return found == members.end() ? nullptr : &*found;
    }
};

namespace detail {

inline strings expand_braces(std::string_view pattern) {
    const auto close = pattern.find('}'), open = pattern.rfind('{', close);
    if (close == std::string_view::npos || open == std::string_view::npos)
        return {std::string(pattern)};
    strings patterns;
    for (const auto choice : split(pattern.substr(open + 1, close - open - 1), ',')) {
        for (auto& each : expand_braces(concat(pattern.substr(0, open), choice, pattern.substr(close + 1))))
            patterns.push_back(std::move(each));
        if (patterns.size() > 1000)
            throw error(failure::bad_input, "the workspace pattern \"", pattern,
                        "\" has more than 1000 alternatives");
    }
    return patterns;
}

inline void match_folders(const fs::path& folder, std::span<const std::string_view> pattern,
                          std::set<fs::path>& found) {
    if (pattern.empty()) {
        if (is_file(folder / "package.json"))
            found.insert(normal_path(folder));
        return;
    }
    const std::string step(pattern.front());
    if (step.find_first_of("*?[") == std::string::npos)
        return match_folders(folder / step, pattern.subspan(1), found);
    if (step == "**")
        match_folders(folder, pattern.subspan(1), found);
    for (const auto& entry : entries_of(folder)) {
        const auto name = entry.filename().native();
        if (name == "node_modules" || ::fnmatch(step.c_str(), name.c_str(), FNM_PERIOD) != 0)
            continue;
        match_folders(entry, step == "**" && !is_link(entry) ? pattern : pattern.subspan(1), found);
    }
}

inline std::set<fs::path> workspace_folders(const fs::path& root, strings patterns) {
    if (auto text = read_if_present(root / "pnpm-workspace.yaml"); text && patterns.empty())
        patterns =
            first_document(parse_yaml(std::move(*text), (root / "pnpm-workspace.yaml").native()))["packages"]
                .string_list();
    std::set<fs::path> folders;
    for (const auto& pattern : patterns) {
        std::set<fs::path> matched;
        for (const auto& plain : expand_braces(without_prefix(pattern, "!")))
            match_folders(root, split(plain, '/'), matched);
        if (pattern.starts_with('!'))
            std::erase_if(folders, [&](const fs::path& folder) { return matched.contains(folder); });
        else
            folders.merge(matched);
    }
    folders.erase(root);
    return folders;
}

} // namespace detail

/// The folder that npm takes for the package: the nearest with a package.json or node_modules, else `start`.
inline fs::path nearest_package(const fs::path& start) {
    for (auto folder = start; folder.has_relative_path(); folder = folder.parent_path())
        if (is_file(folder / "package.json") || is_folder(folder / "node_modules"))
            return folder;
    return start;
}

/// The nearest package, or the project above it that has it as a workspace.
inline fs::path find_root(const fs::path& start) {
    auto package = nearest_package(start);
    for (auto folder = package.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        try {
            const auto above = load_manifest(folder);
            if (above && detail::workspace_folders(folder, above->workspaces).contains(package))
                return folder;
        } catch (const error&) {
            continue; // As for npm, a broken package.json further up is someone else's.
        }
    }
    return package;
}

/// A folder without a package.json is an empty project.
inline project load_project(const fs::path& root) {
    project result{root, {{"", load_manifest(root).value_or(manifest())}}};
    for (const auto& folder : detail::workspace_folders(root, result.top().workspaces))
        result.members.push_back(
            {folder.lexically_relative(root).native(), load_manifest(folder).value_or(manifest())});
    return result;
}

} // namespace cruft::npm
