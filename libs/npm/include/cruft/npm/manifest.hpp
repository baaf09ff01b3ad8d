#pragma once

#include <cruft/core/json_reader.hpp>
#include <cruft/npm/spec.hpp>

#include <map>

namespace cruft::npm {

/// Commands by the event that runs them.
using script_map = std::map<std::string, std::string>;

enum class need { required, optional, peer };

struct declared_dependency {
    wanted_package wanted;
    need level;
    std::uint32_t line;
};

/// An entry of npm's `overrides`, or of its like in yarn or pnpm.
struct replacement {
    wanted_package wanted; ///< Its name may be a selector, such as `a>b` or `a@1`.
    std::string_view manager;
    bool is_nested;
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
    std::vector<replacement> overrides;
    strings workspaces;
    strings patch_files;
    std::string package_manager;
};

/// npm skips what is no string, and old packages hold all sorts.
inline script_map read_scripts(const node& package) {
    script_map scripts;
    if (package["scripts"].is(node_kind::object))
        for (const node script : package["scripts"].members())
            if (!script.text_if_string().empty())
                scripts[std::string(script.key())] = script.string();
    return scripts;
}

/// The names under which npm links the commands of a `bin` field.
inline strings read_bins(const node& field, std::string_view package_name) {
    strings names;
    const auto add = [&](std::string_view given) {
        const auto plain = replace_all(replace_all(given, "\\", "/"), ":", "/");
        if (const auto name = after_last(trim(plain, "/"), "/"); !name.empty())
            names.emplace_back(name);
    };
    if (field.is(node_kind::string))
        add(package_name);
    else if (field.is(node_kind::array))
        for (const node path : field.elements())
            add(path.text_if_string());
    else if (field.is(node_kind::object))
        for (const node entry : field.members())
            add(entry.key());
    return names;
}

/// The part of a manifest that matters for a dependency, read as leniently as npm reads it.
inline manifest read_published_manifest(const node& root) {
    manifest result;
    result.name = root["name"].text_if_string();
    result.version = root["version"].text_if_string();
    result.scripts = read_scripts(root);
    result.bins = read_bins(root["bin"], result.name);
    if (result.bins.empty() && root["directories"].is(node_kind::object))
        result.bins_folder = root["directories"]["bin"].text_if_string();
    if (root["gypfile"].is(node_kind::boolean))
        result.gypfile = root["gypfile"].is_true();
    return result;
}

namespace detail {

inline void read_overrides(const node& field, std::string_view manager, std::vector<replacement>& overrides,
                           bool is_nested = false) {
    if (!field.is(node_kind::object))
        return;
    for (const node entry : field.members()) {
        if (entry.is(node_kind::string))
            overrides.push_back(
                {{std::string(entry.key() == "." ? field.key() : entry.key()), entry.string()},
                 manager,
                 is_nested});
        read_overrides(entry, manager, overrides, true);
    }
}

} // namespace detail

/// A manifest of the project's own, in which a field of the wrong type is an error.
inline manifest read_manifest(const node& root) {
    auto result = read_published_manifest(root);
    for (const node script : root["scripts"].members())
        if (script.is(node_kind::object))
            script.reject("the script \"", script.key(), "\" must be a string");
    for (const auto& [field, level] :
         {std::pair("optionalDependencies", need::optional), std::pair("dependencies", need::required),
          std::pair("devDependencies", need::required), std::pair("peerDependencies", need::peer)}) {
        if (root[field].is(node_kind::array) && root[field].elements().empty())
            continue;
        for (const node entry : root[field].members()) {
            if (!entry.is(node_kind::string))
                entry.reject("the version of \"", entry.key(), "\" must be a string");
            result.dependencies.push_back({{std::string(entry.key()), entry.string()}, level, entry.line()});
        }
    }
    detail::read_overrides(root["overrides"], "npm", result.overrides);
    detail::read_overrides(root["resolutions"], "yarn", result.overrides);
    detail::read_overrides(root["pnpm"]["overrides"], "pnpm", result.overrides);
    const node workspaces = root["workspaces"];
    result.workspaces =
        (workspaces.is(node_kind::object) ? workspaces["packages"] : workspaces).string_list();
    for (const node patch : root["patchedDependencies"].members())
        result.patch_files.push_back(patch.string());
    result.package_manager = before(root["packageManager"].text_if_string(), "@");
    return result;
}

inline std::optional<manifest> load_manifest(const fs::path& folder) {
    const auto file = read_json_if_present(folder / "package.json");
    return file ? std::optional(read_manifest(file->object())) : std::nullopt;
}

} // namespace cruft::npm
