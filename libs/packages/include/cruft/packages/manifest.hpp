#pragma once

#include <cruft/core/json/read.hpp>
#include <cruft/packages/spec.hpp>

#include <map>

namespace cruft::packages {

/// Commands by the event that runs them.
using script_map = std::map<std::string, std::string>;

enum class dependency_kind { required, optional, peer };

struct declared_dependency {
    wanted_package wanted;
    dependency_kind level;
    std::uint32_t line;
    bool is_optional_peer = false;
};

/// The fields that replace a dependency's spec throughout a project. Each manager obeys some of them.
enum class override_field { overrides, resolutions, pnpm_overrides, workspace_overrides };

struct dependency_override {
    wanted_package wanted; ///< Its name may be a selector, such as `a>b` or `a@1`.
    override_field field;
    std::string parent{}; ///< The selector of the object that it is nested in.
};

/// Dependencies that a project adds to a package of someone else's.
struct package_extension {
    wanted_package extended;
    std::vector<declared_dependency> dependencies;
};

/// What cruft reads from a package.json.
struct manifest {
    std::string name;
    std::string version;
    script_map scripts;
    std::optional<bool> gypfile;
    strings bins;            ///< The names of its commands.
    std::string bins_folder; ///< `directories.bin`, each file of which is a command if `bin` names none.
    std::vector<declared_dependency> dependencies;
    std::vector<dependency_override> overrides;
    strings workspaces;
    strings patch_files;
    bool bundles_dependencies = false;
    wanted_package package_manager; ///< From `packageManager`, with its version as the spec.
};

/// Managers pass over a field of another type, such as the `[]` that a tool wrote for an empty object.
inline document_node object_or_null(const document_node& field) {
    return field.is(node_kind::object) ? field : field.missing();
}

/// npm skips what is no string, and old packages hold all sorts.
inline script_map read_scripts(const document_node& package) {
    script_map scripts;
    if (package["scripts"].is(node_kind::object))
        for (const document_node script : package["scripts"].members())
            if (!script.text_if_string().empty())
                scripts[std::string(script.key())] = script.string();
    return scripts;
}

/// The names under which npm links the commands of a `bin` field.
inline strings read_bins(const document_node& field, std::string_view package_name) {
    strings names;
    const auto add = [&](std::string_view given) {
        const auto plain = replace_all(replace_all(given, "\\", "/"), ":", "/");
        if (const auto name = after_last(trim(plain, "/"), "/"); !name.empty())
            names.emplace_back(name);
    };
    if (field.is(node_kind::string))
        add(package_name);
    else if (field.is(node_kind::array))
        for (const document_node path : field.elements())
            add(path.text_if_string());
    else if (field.is(node_kind::object))
        for (const document_node entry : field.members())
            add(entry.key());
    return names;
}

/// The part of a manifest that matters for a dependency, read as leniently as npm reads it.
inline manifest read_published_manifest(const document_node& root) {
    manifest result;
    result.name = root["name"].text_if_string();
    result.version = root["version"].text_if_string();
    result.scripts = read_scripts(root);
    result.bins = read_bins(root["bin"], result.name);
    if (result.bins.empty() && root["directories"].is(node_kind::object))
        result.bins_folder = root["directories"]["bin"].text_if_string();
    for (const char* field : {"bundleDependencies", "bundledDependencies"})
        result.bundles_dependencies |= root[field] && !root[field].is_false();
    if (root["gypfile"].is(node_kind::boolean))
        result.gypfile = root["gypfile"].is_true();
    return result;
}

namespace detail {

inline void read_overrides(const document_node& object, override_field field,
                           std::vector<dependency_override>& overrides, std::string_view parent = {}) {
    for (const document_node entry : object_or_null(object).members()) {
        const bool is_own = entry.key() == ".";
        if (entry.is(node_kind::string))
            overrides.push_back({{std::string(is_own ? object.key() : entry.key()), entry.string()},
                                 field,
                                 std::string(is_own ? "" : parent)});
        read_overrides(entry, field, overrides, entry.key());
    }
}

/// npm also takes a list of `name@range` texts, or one text with blanks or commas between them.
inline std::vector<declared_dependency> read_dependencies(const document_node& field, dependency_kind level) {
    std::vector<declared_dependency> dependencies;
    strings listed;
    if (field.is(node_kind::array))
        for (const document_node element : field.elements())
            listed.emplace_back(element.text_if_string());
    const auto words = replace_all(field.text_if_string(), ",", " ");
    for (const auto word : split(words, ' '))
        listed.emplace_back(word);
    for (const auto& text : listed)
        if (const auto [name, spec] = split_name(trim(text)); !name.empty())
            dependencies.push_back({{std::string(name), std::string(spec)}, level, field.line()});
    for (const document_node entry : object_or_null(field).members()) {
        if (!entry.is(node_kind::string))
            entry.reject("the version of \"", entry.key(), "\" must be a string");
        dependencies.push_back({{std::string(entry.key()), entry.string()}, level, entry.line()});
    }
    return dependencies;
}

} // namespace detail

/// A manifest of the project's own. Only what would stop its manager too is an error.
inline manifest read_manifest(const document_node& root) {
    auto result = read_published_manifest(root);
    for (const auto& [field, level] : {std::pair("optionalDependencies", dependency_kind::optional),
                                       std::pair("dependencies", dependency_kind::required),
                                       std::pair("devDependencies", dependency_kind::required),
                                       std::pair("peerDependencies", dependency_kind::peer)})
        std::ranges::move(detail::read_dependencies(root[field], level),
                          std::back_inserter(result.dependencies));
    for (auto& each : result.dependencies)
        each.is_optional_peer =
            each.level == dependency_kind::peer &&
            object_or_null(object_or_null(root["peerDependenciesMeta"])[each.wanted.name])["optional"]
                .is_true();
    detail::read_overrides(root["overrides"], override_field::overrides, result.overrides);
    detail::read_overrides(root["resolutions"], override_field::resolutions, result.overrides);
    detail::read_overrides(object_or_null(root["pnpm"])["overrides"], override_field::pnpm_overrides,
                           result.overrides);
    if (const document_node workspaces = root["workspaces"]; workspaces && !workspaces.is_false())
        result.workspaces =
            (workspaces.is(node_kind::object) ? workspaces["packages"] : workspaces).string_list();
    for (const document_node patch : object_or_null(root["patchedDependencies"]).members())
        result.patch_files.emplace_back(patch.text_if_string());
    const auto [manager, manager_version] = split_name(root["packageManager"].text_if_string());
    result.package_manager = {std::string(manager), std::string(manager_version)};
    return result;
}

/// Of a project or a workspace. Only bun takes comments there.
inline std::optional<document> read_package_file(const fs::path& folder) {
    const auto path = folder / "package.json";
    const auto text = read_if_present(path);
    if (!text)
        return std::nullopt;
    try {
        return parse_json(*text, path.native());
    } catch (const error&) {
        for (auto above = folder; above.has_relative_path(); above = above.parent_path())
            if (is_file(above / "bun.lock"))
                return parse_json(*text, path.native(), json_dialect::with_comments);
        throw;
    }
}

inline document read_package_file_or_empty(const fs::path& folder) {
    auto file = read_package_file(folder);
    return file ? std::move(*file) : parse_json("{}", "package.json");
}

inline std::optional<manifest> load_manifest(const fs::path& folder) {
    const auto file = read_package_file(folder);
    return file ? std::optional(read_manifest(file->object())) : std::nullopt;
}

} // namespace cruft::packages
