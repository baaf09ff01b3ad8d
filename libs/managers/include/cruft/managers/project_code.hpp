#pragma once

#include <cruft/core/files/files.hpp>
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

} // namespace cruft::managers
