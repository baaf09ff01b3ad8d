#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/formats/document.hpp>
#include <cruft/core/formats/toml_reader.hpp>

// toml++ asserts things that bad input makes false, and goes on to report the error if it is let. With NDEBUG
// it would have the compiler assume them.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

namespace cruft {

namespace detail {

/// No setting that cruft reads from TOML is a number or a date, so those are left null.
inline void add_toml(const toml::node& value, document_builder& builder) {
    const auto line = value.source().begin.line;
    if (const auto* table = value.as_table()) {
        builder.open(node_kind::object, line);
        for (const auto& [key, member] : *table) {
            builder.key(builder.keep(std::string(key.str())), member.source().begin.line);
            add_toml(member, builder);
        }
        builder.close();
    } else if (const auto* array = value.as_array()) {
        builder.open(node_kind::array, line);
        for (const auto& element : *array)
            add_toml(element, builder);
        builder.close();
    } else if (const auto* text = value.as_string()) {
        builder.value(node_kind::string, builder.keep(text->get()), line);
    } else if (const auto* flag = value.as_boolean()) {
        builder.value(node_kind::boolean, flag->get() ? "true" : "false", line);
    } else {
        builder.value(node_kind::null, {}, line);
    }
}

} // namespace detail

CRUFT_DECL document read_toml_or_empty(const fs::path& path) {
    document_builder builder(path.native(), read_if_present(path).value_or(""));
    // Each dot of a key nests a table, and toml++ recurses through those without a limit.
    constexpr std::ptrdiff_t most_dots = 5000;
    if (std::ranges::count(builder.source(), '.') > most_dots)
        builder.reject(1, concat("it has more dots than the limit of ", most_dots));
    try {
        detail::add_toml(toml::parse(builder.source()), builder);
    } catch (const toml::parse_error& problem) {
        builder.reject(problem.source().begin.line, concat("not valid TOML (", problem.description(), ')'));
    }
    return builder.finish();
}

} // namespace cruft
