#pragma once

#include <cruft/core/formats/yaml_reader.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/packages/manifest.hpp>

// pnpm-workspace.yaml, which from 12.15 on may hand settings to other files. Read `read_pnpm_workspace`
// first.
namespace cruft::packages {

inline constexpr const char* pnpm_workspace_name = "pnpm-workspace.yaml";

namespace detail {

/// Specs by name, at any depth. pnpm spells a moved path with `./` only where that marks it as one.
inline json::value specs_seen_from_root(const document_node& specs, const fs::path& folder) {
    if (specs.is(node_kind::object)) {
        json::object moved;
        for (const document_node entry : specs.members())
            moved[entry.key()] = specs_seen_from_root(entry, folder);
        return moved;
    }
    const auto spec = specs.text_if_string();
    const bool is_path = spec.starts_with("file:") || spec.starts_with("link:");
    const auto path = is_path ? after(spec, ":") : without_prefix(spec, "workspace:");
    if (path.empty() || (is_path ? includes(std::string_view("/~$"), path.front()) : !path.starts_with('.')))
        return copy_of(specs);
    const auto moved = (folder / std::string(path)).lexically_normal().native();
    return json::string(
        concat(without_suffix(spec, path), is_path || moved.starts_with("..") ? "" : "./", moved));
}

/// A path in an included file starts at that file.
inline json::value seen_from_root(const document_node& setting, const fs::path& folder) {
    const auto moved = [&](std::string_view path) {
        const auto plain = without_prefix(path, "!");
        return json::string(
            plain.starts_with('~') || plain.starts_with('$')
                ? std::string(path)
                : concat(without_suffix(path, plain), (folder / std::string(plain)).lexically_normal()));
    };
    const auto key = setting.key();
    if (is_one_of(key, {"overrides", "catalog", "catalogs"}))
        return specs_seen_from_root(setting, folder);
    if (!is_one_of(key, {"packages", "pnpmfile", "globalPnpmfile"}) && !key.ends_with("Dir"))
        return copy_of(setting);
    if (!setting.is(node_kind::array))
        return setting.is(node_kind::string) ? moved(setting.text()) : copy_of(setting);
    json::array paths;
    for (const auto& path : setting.string_list())
        paths.emplace_back(moved(path));
    return paths;
}

/// Calls `take` with each setting that an included file may give, and that file's path from the root.
inline void for_each_included_setting(const fs::path& root, const document_node& own, const auto& take) {
    for (const document_node source : object_or_null(own["include"]).members()) {
        const auto file = fs::path(std::string(source.key())).lexically_normal();
        const auto stream =
            source.key().starts_with('.') ? read_yaml_or_empty(root / file) : parse_yaml("", "");
        for (const document_node setting : first_document(stream).members())
            if (!source.is(node_kind::array) || includes(source.string_list(), setting.key()))
                take(setting, file);
    }
}

} // namespace detail

/// Their paths from the root. A source that is a config dependency is none of them.
inline strings files_included_by_pnpm(const fs::path& root) {
    strings files;
    const auto stream = read_yaml_or_empty(root / pnpm_workspace_name);
    for (const document_node source : object_or_null(first_document(stream)["include"]).members())
        if (source.key().starts_with('.'))
            files.push_back(fs::path(std::string(source.key())).lexically_normal().native());
    return files;
}

/// The file, from the root, in which pnpm wants that setting.
inline std::string owner_of_pnpm_setting(const fs::path& root, std::string_view name) {
    const auto stream = read_yaml_or_empty(root / pnpm_workspace_name);
    std::string owner = pnpm_workspace_name;
    for (const document_node source : object_or_null(first_document(stream)["include"]).members())
        if (source.key().starts_with('.') && source.is(node_kind::array) &&
            includes(source.string_list(), name))
            owner = fs::path(std::string(source.key())).lexically_normal().native();
    detail::for_each_included_setting(root, first_document(stream),
                                      [&](const document_node& setting, const fs::path& file) {
                                          if (setting.key() == name)
                                              owner = file.native();
                                      });
    return owner;
}

/// With the settings of the included files. pnpm refuses one that stands in two files.
inline document read_pnpm_workspace(const fs::path& root) {
    auto stream = read_yaml_or_empty(root / pnpm_workspace_name);
    const document_node own = first_document(stream);
    if (!own.is(node_kind::object) || !own["include"])
        return stream;
    auto merged = copy_of(own).as_object();
    detail::for_each_included_setting(root, own, [&](const document_node& setting, const fs::path& file) {
        if (!merged.emplace(setting.key(), detail::seen_from_root(setting, file.parent_path())).second)
            setting.reject("\"", setting.key(), "\" is set both here and in another of pnpm's files");
    });
    return parse_yaml(json_line(merged), concat(root / pnpm_workspace_name, " with what it includes"));
}

} // namespace cruft::packages
