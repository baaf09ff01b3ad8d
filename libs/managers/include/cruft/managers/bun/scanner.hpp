#pragma once

#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/managers/project_code.hpp>
#include <cruft/packages/project.hpp>

// The security scanner, which runs inside bun. Read `add_scanner` first.
namespace cruft::managers::bun {

namespace detail {

/// A tsconfig.json, and those that it extends.
inline void add_extended(const fs::path& file, std::vector<fs::path>& files) try {
    const auto real = is_file(file) ? real_path(file) : std::nullopt;
    if (!real || includes(files, *real))
        return;
    files.push_back(*real);
    const auto settings = parse_json(read_file(file), file.native(), json_dialect::with_comments);
    const document_node extended = object_or_null(settings.root())["extends"];
    for (const auto& name :
         extended.is(node_kind::array) ? extended.string_list() : strings{extended.string()}) {
        std::vector places{file.parent_path()};
        for (auto folder = file; folder.has_relative_path() && !name.starts_with('.');)
            places.push_back((folder = folder.parent_path()) / "node_modules");
        for (const auto& place : places)
            for (const char* ending : {"", ".json", "/tsconfig.json"})
                add_extended(normal_path(name + ending, place), files);
    }
} catch (const error&) {
    return; // Its own text still counts.
}

/// All that decides what bun loads for a package's name: what is installed under it, and the settings that
/// can lead it elsewhere.
inline std::string digest_of_package(const fs::path& root, const std::string& name) {
    const auto own = load_manifest(root).value_or(manifest());
    std::set<std::string> parts{own.name == name ? read_file(root / "package.json") : ""};
    for (const auto& each : own.dependencies)
        if (each.wanted.name == name)
            parts.insert(each.wanted.spec);
    const auto add = [&](const fs::path& file, const fs::path& base) {
        if (is_file(file))
            parts.insert(concat(file.lexically_relative(base), ' ', sha256().add(read_file(file)).hex()));
    };
    std::vector<fs::path> settings;
    for (const auto& entry : visible_entries_of(root))
        if (is_one_of(entry.filename().native().substr(0, 8), {"tsconfig", "jsconfig"}))
            add_extended(entry, settings);
    for (const auto& file : settings)
        add(file, root);
    const auto place = root / "node_modules" / name;
    for (const auto& entry : visible_entries_of(place.parent_path()))
        if (entry.stem() == place.filename())
            add(entry, root);
    if (const auto folder = real_path(place); folder && is_folder(*folder))
        walk_tree(*folder, {[&](const fs::path& path, entry_kind, int) {
            add(path, *folder);
            return next_step::enter;
        }});
    return join(strings(parts.begin(), parts.end()), "\n");
}

} // namespace detail

inline void add_scanner(script_map& code, const fs::path& root) {
    const auto file = read_toml_or_empty(root / "bunfig.toml");
    const auto scanner =
        object_or_null(object_or_null(file.root()["install"])["security"])["scanner"].text_if_string();
    add_module(code, "bun-scanner", root, scanner);
    if (!scanner.empty() && !is_file(normal_path(std::string(scanner), root)))
        add_code(code, "bun-scanner", scanner, detail::digest_of_package(root, std::string(scanner)));
}

} // namespace cruft::managers::bun
