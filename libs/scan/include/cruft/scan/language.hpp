#pragma once

#include <cruft/core/text/names.hpp>

namespace cruft::scan {

enum class language { javascript, typescript, tsx, python, go };

constexpr auto names_of(language) {
    return name_list("javascript", "typescript", "tsx", "python", "go");
}

/// What rules are written for: those for JavaScript hold for TypeScript.
constexpr language family_of(language which) {
    return which <= language::tsx ? language::javascript : which;
}

/// By its ending, or else by its `#!` line.
inline std::optional<language> language_of(std::string_view path, std::string_view text = {}) {
    const auto ending = lowercase(after_last(after_last(path, "/"), "."));
    const auto interpreter = text.starts_with("#!") ? before(text.substr(0, 128), "\n") : "";
    if (is_one_of(ending, {"ts", "mts", "cts"}))
        return language::typescript;
    if (is_one_of(ending, {"tsx", "go"}))
        return from_name<language>(ending);
    if (is_one_of(ending, {"js", "mjs", "cjs", "jsx"}) || contains(interpreter, "node"))
        return language::javascript;
    if (is_one_of(ending, {"py", "pyw"}) || contains(interpreter, "python"))
        return language::python;
    return std::nullopt;
}

} // namespace cruft::scan
