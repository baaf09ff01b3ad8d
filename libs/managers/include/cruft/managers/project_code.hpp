#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/core/text/sha256.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manifest.hpp>

namespace cruft::managers {

/// Lists a file that a manager loads, under `kind`, by its name and hash. So an approval holds for that
/// content alone, whatever its line ends are.
inline void add_code(script_map& code, const std::string& kind, std::string_view name,
                     const std::string& text) {
    const auto hash = sha256().add(replace_all(text, "\r\n", "\n")).hex();
    code[kind] += concat(code[kind].empty() ? "" : ", ", name, " (sha256 ", hash, ')');
}

inline void add_code_file(script_map& code, const std::string& kind, const fs::path& root,
                          std::string_view name) {
    const auto path = normal_path(std::string(name), root);
    if (!name.empty() && is_file(path))
        add_code(code, kind, name, read_file(path));
}

/// The other names under which Node or bun would find a module.
inline strings other_names_of_module(const std::string& name) {
    strings names;
    for (const char* ending :
         {".js", ".cjs", ".mjs", ".json", ".node", ".jsx", ".ts", ".tsx", ".cts", ".mts"})
        names.push_back(name + ending);
    if (is_one_of(after_last(name, "."), {"js", "jsx", "cjs", "mjs"}))
        for (const char* ending : {".ts", ".tsx", ".cts", ".mts"})
            names.push_back(name.substr(0, name.rfind('.')) + ending);
    return names;
}

/// Where no file has exactly that name, all that a loader could take in its place.
inline void add_module(script_map& code, const std::string& kind, const fs::path& root,
                       std::string_view name) {
    const auto path = normal_path(std::string(name), root);
    if (name.empty() || is_file(path))
        return add_code_file(code, kind, root, name);
    for (const auto& other : other_names_of_module(std::string(name)))
        add_code_file(code, kind, root, other);
    if (const auto folder = real_path(path); folder && is_folder(*folder))
        walk_tree(*folder, {[&](const fs::path& inner, entry_kind, int) {
            add_code_file(code, kind, root, concat(name, '/', inner.lexically_relative(*folder)));
            return is_one_of(inner.filename().native(), {".git", "node_modules"}) ? next_step::skip
                                                                                  : next_step::enter;
        }});
}

} // namespace cruft::managers
