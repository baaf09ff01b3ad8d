#pragma once

#include <cruft/core/environment.hpp>

namespace cruft::managers {

/// For NODE_OPTIONS, with a blank before it.
inline std::string preloading_option(const fs::path& file) {
    return concat(" --require=\"", replace_all(replace_all(file.native(), "\\", "\\\\"), "\"", "\\\""), '"');
}

inline void preload_into_node(environment& variables, const fs::path& file) {
    const auto option = preloading_option(file);
    variables.set("NODE_OPTIONS",
                  replace_all(variables.get("NODE_OPTIONS").value_or(""), option, "") + option);
}

} // namespace cruft::managers
