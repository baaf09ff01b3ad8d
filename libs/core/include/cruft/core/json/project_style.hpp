#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/json/write.hpp>

namespace cruft {

/// The text for a file in a project's `.cruft`, indented like the project's package.json. The project's
/// formatter would fail on another layout, and could not mend it from a sandbox.
inline std::string json_in_style_of_project(json::value value, const fs::path& file) {
    const auto folder = file.parent_path();
    const auto head =
        folder.filename() == ".cruft" ? read_head(folder.parent_path() / "package.json", 256) : "";
    const auto before_key = before(head, "\""), indent = after_last(before_key, "\n");
    const bool is_indented = !indent.empty() && trim(indent, " \t").empty();
    return indented_json(std::move(value), is_indented ? indent : "  ");
}

} // namespace cruft
