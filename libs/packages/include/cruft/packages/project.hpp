#pragma once

#include <cruft/core/formats/yaml_reader.hpp>
#include <cruft/packages/manifest.hpp>
#include <cruft/packages/pnpm_workspace.hpp>

#include <fnmatch.h>

#include <set>
#include <span>

namespace cruft::packages {

/// The root of a project, or one of its workspaces.
struct member {
    std::string folder; ///< Relative to the root, for which it is empty.
    manifest content;
};

struct project {
    fs::path root;
    std::vector<member> members; ///< The root comes first.

    std::map<std::string, std::string> catalogs{}; ///< Specs by `catalog:NAME PACKAGE`.
    bool is_untrusted = false; ///< A stranger's, which must not have anything outside it read.
    std::vector<package_extension> extensions{};

    bool may_read(const fs::path& path) const {
        return !is_untrusted || is_within(real_path(path).value_or(root), root);
    }

    /// The spec that a `catalog:` stands for; any other is itself.
    std::string spec_of(std::string_view name, std::string_view spec) const {
        if (!spec.starts_with("catalog:"))
            return std::string(spec);
        const auto found = catalogs.find(concat(spec == "catalog:" ? "catalog:default" : spec, ' ', name));
        return found == catalogs.end() ? std::string(spec) : found->second;
    }

    const manifest& top() const { return members.front().content; }
    std::string name() const { return top().name.empty() ? root.filename().native() : top().name; }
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

inline int glob_flags([[maybe_unused]] const std::string& step) {
#ifdef FNM_EXTMATCH
    return FNM_PERIOD | FNM_EXTMATCH;
#else
    if (contains(step, "("))
        throw error(failure::bad_input, "the workspace pattern \"", step,
                    "\" needs extended globs, which this system lacks");
    return FNM_PERIOD;
#endif
}

inline void match_folders(const fs::path& folder, std::span<const std::string_view> pattern,
                          std::set<fs::path>& found) {
    if (pattern.empty()) {
        if (is_file(folder / "package.json") || is_file(folder / "package.yaml") ||
            is_file(folder / "package.json5"))
            found.insert(normal_path(folder));
        return;
    }
    const std::string step(pattern.front());
    if (step.find_first_of("*?[(") == std::string::npos)
        return match_folders(folder / step, pattern.subspan(1), found);
    if (step == "**")
        match_folders(folder, pattern.subspan(1), found);
    for (const auto& entry : entries_of(folder)) {
        const auto name = entry.filename().native();
        if (name == "node_modules" || ::fnmatch(step.c_str(), name.c_str(), glob_flags(step)) != 0)
            continue;
        match_folders(entry, step == "**" && !is_link(entry) ? pattern : pattern.subspan(1), found);
    }
}

inline void read_catalogs(const document_node& settings, packages::project& project) {
    for (const document_node entry : object_or_null(settings["catalog"]).members())
        project.catalogs[concat("catalog:default ", entry.key())] = entry.text_if_string();
    for (const document_node catalog : object_or_null(settings["catalogs"]).members())
        for (const document_node entry : object_or_null(catalog).members())
            project.catalogs[concat("catalog:", catalog.key(), ' ', entry.key())] = entry.text_if_string();
}

inline void read_extensions(const document_node& settings, packages::project& project) {
    for (const document_node entry : object_or_null(settings["packageExtensions"]).members()) {
        const auto [name, spec] = split_name(entry.key());
        auto& added =
            project.extensions.emplace_back(package_extension{{std::string(name), std::string(spec)}, {}});
        for (const char* field : {"dependencies", "optionalDependencies"})
            std::ranges::move(read_dependencies(object_or_null(entry)[field], dependency_kind::required),
                              std::back_inserter(added.dependencies));
    }
}

/// pnpm also takes a manifest in two other syntaxes. Of JSON5, only what is JSON with comments can be read.
inline manifest load_workspace(const fs::path& folder) {
    if (auto content = load_manifest(folder))
        return std::move(*content);
    if (const auto path = folder / "package.json5"; is_file(path))
        return read_manifest(
            parse_json(read_file(path), path.native(), json_dialect::with_comments).object());
    return read_manifest(first_document(read_yaml_or_empty(folder / "package.yaml")));
}

/// Each package manager keeps catalogs in a place of its own, and pnpm its overrides too.
inline void read_shared_specs(packages::project& project) {
    if (const auto file = read_package_file(project.root)) {
        read_catalogs(file->object(), project);
        read_extensions(object_or_null(file->object()["pnpm"]), project);
        if (file->object()["workspaces"].is(node_kind::object))
            read_catalogs(file->object()["workspaces"], project);
    }
    for (const auto& stream :
         {read_pnpm_workspace(project.root), read_yaml_or_empty(project.root / ".yarnrc.yml")}) {
        read_catalogs(first_document(stream), project);
        read_extensions(first_document(stream), project);
        read_overrides(first_document(stream)["overrides"], override_field::workspace_overrides,
                       project.members.front().content.overrides);
    }
}

} // namespace detail

/// With no patterns, by those of pnpm-workspace.yaml.
inline std::set<fs::path> workspace_folders(const fs::path& root, strings patterns) {
    const bool takes_other_syntaxes = patterns.empty();
    if (patterns.empty())
        patterns = first_document(read_pnpm_workspace(root))["packages"].string_list();
    std::set<fs::path> folders;
    for (const auto& pattern : patterns) {
        std::set<fs::path> matched;
        for (const auto& plain : detail::expand_braces(without_prefix(pattern, "!")))
            detail::match_folders(root, split(plain, '/'), matched);
        if (pattern.starts_with('!'))
            std::erase_if(folders, [&](const fs::path& folder) { return matched.contains(folder); });
        else
            folders.merge(matched);
    }
    folders.erase(root);
    if (!takes_other_syntaxes)
        std::erase_if(folders, [](const fs::path& folder) { return !is_file(folder / "package.json"); });
    return folders;
}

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
            if (above && workspace_folders(folder, above->workspaces).contains(package))
                return folder;
        } catch (const error&) {
            continue; // As for npm, a broken package.json further up is someone else's.
        }
    }
    return package;
}

/// A folder without a package.json is an empty project.
inline packages::project load_project(const fs::path& root, bool is_untrusted = false) {
    packages::project result{root, {{"", load_manifest(root).value_or(manifest())}}, {}, is_untrusted};
    for (const auto& folder : workspace_folders(root, result.top().workspaces)) {
        if (!result.may_read(folder))
            throw error(failure::bad_input, "a workspace lies outside the project");
        result.members.push_back({folder.lexically_relative(root).native(), detail::load_workspace(folder)});
    }
    detail::read_shared_specs(result);
    return result;
}

} // namespace cruft::packages
