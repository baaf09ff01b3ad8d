#pragma once

#include <cruft/core/formats/yaml_reader.hpp>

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

/// The programs that yarn 1 hands over to. The last one counts.
inline strings yarn_paths_in(const fs::path& root) {
    strings paths;
    for (const auto& [key, value] : settings_in(root))
        if (key == "yarn-path")
            paths.push_back(value);
    const auto stream = read_yaml_or_empty(root / ".yarnrc.yml");
    if (const auto path = first_document(stream)["yarnPath"].text_if_string(); !path.empty())
        paths.emplace_back(path);
    return paths;
}

} // namespace cruft::managers::yarn_classic
