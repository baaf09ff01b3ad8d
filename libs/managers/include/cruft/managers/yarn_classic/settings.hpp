#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/formats/yaml_reader.hpp>
#include <cruft/packages/project.hpp>

namespace cruft::managers::yarn_classic {

/// The lines of a folder's .yarnrc are `key value`, each maybe in quotes.
inline std::vector<std::pair<std::string, std::string>> settings_in(const fs::path& folder) {
    std::vector<std::pair<std::string, std::string>> settings;
    const auto text = read_head(folder / ".yarnrc", 1U << 18);
    for (const auto line : split(without_bom(text), '\n')) {
        const auto first = before_any(trim(line), " \t");
        settings.emplace_back(trim(without_suffix(first, ":"), "\""),
                              trim(trim(line).substr(first.size()), " \t\""));
    }
    return settings;
}

/// The root, and the folders above it whose settings yarn obeys too. The home folder's are the user's own.
inline std::vector<fs::path> folders_with_settings(const fs::path& root) {
    std::vector<fs::path> folders{root};
    for (auto folder = root; folder.has_relative_path();)
        if ((folder = folder.parent_path()) != real_home())
            folders.push_back(folder);
    return folders;
}

/// Those, and the workspaces, in which a command may be typed.
inline std::vector<fs::path> folders_with_code(const fs::path& root) {
    auto folders = folders_with_settings(root);
    for (const auto& member : packages::load_project(root).members)
        add_once(folders, normal_path(member.folder, root));
    return folders;
}

/// A path that settings in `folder` name, as seen from `root`.
inline std::string seen_from(const fs::path& root, const fs::path& folder, std::string_view path) {
    return folder == root || path.empty()
               ? std::string(path)
               : normal_path(std::string(path), folder).lexically_relative(root).native();
}

/// Each text below a key of that name. yarn 4 lets any value, and the whole file, stand in `{onConflict,
/// value}`.
inline strings texts_of_setting(const document_node& settings, std::string_view name, bool is_below = false) {
    strings texts;
    if (!settings.is(node_kind::object)) {
        if (is_below && (settings.is(node_kind::string) || settings.is(node_kind::number)))
            texts.emplace_back(settings.text());
        else if (is_below && settings.is_true())
            texts.emplace_back("true");
        return texts;
    }
    for (const document_node entry : settings.members())
        if (entry.key() == name || entry.key() == "value")
            std::ranges::copy(texts_of_setting(entry, name, is_below || entry.key() == name),
                              std::back_inserter(texts));
    return texts;
}

/// The programs that yarn 1 hands over to. The last one counts.
inline strings yarn_paths_in(const fs::path& root) {
    strings paths;
    for (const auto& [key, value] : settings_in(root)) {
        const auto line = concat(key, ' ', value);
        if (is_one_of(key, {"yarn-path", "yarnPath"}) && !value.empty() && !contains(value, "\\"))
            paths.push_back(value);
        else if (!key.starts_with('#') &&
                 (contains(key, "\\") || contains(line, "yarn-path") || contains(line, "yarnPath")))
            paths.emplace_back(".yarnrc"); // Only yarn can tell what such a line means.
    }
    const auto stream = read_yaml_or_empty(root / ".yarnrc.yml");
    std::ranges::copy(texts_of_setting(first_document(stream), "yarnPath"), std::back_inserter(paths));
    return paths;
}

} // namespace cruft::managers::yarn_classic
