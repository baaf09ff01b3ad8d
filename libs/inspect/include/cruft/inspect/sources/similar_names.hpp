#pragma once

#include <cruft/core/text/suggest.hpp>
#include <cruft/packages/spec.hpp>

#include <span>

// Names that are one slip from a popular one. The list is npm-high-impact's, by Titus Wormer, under the MIT
// licence.
namespace cruft::inspect {

/// One on each line, the most downloaded first.
inline constexpr const char* popular_names =
#include <cruft/generated/popular-names.inc>
    ;

/// Nothing for a name that is popular itself. Short names differ by a letter all the time, and only a scope's
/// owner can publish in it.
inline std::optional<std::string> popular_name_like(std::string_view name) {
    constexpr std::size_t shortest = 5, most_popular = 6000;
    static const auto all = split(popular_names, '\n');
    if (includes(all, name))
        return std::nullopt;
    const auto without_signs = [](std::string text) {
        std::erase_if(text, [](char c) { return !is_alphanumeric(c); });
        return text;
    };
    const auto plain = without_signs(std::string(name));
    for (const auto other : std::span(all).first(std::min(all.size(), most_popular))) {
        const auto apart = std::max(name.size(), other.size()) - std::min(name.size(), other.size());
        if (other.size() < shortest || apart > 2 ||
            (name.starts_with('@') && packages::scope_of(name) == packages::scope_of(other)))
            continue;
        if (without_signs(std::string(other)) == plain || (apart <= 1 && edit_distance(name, other) == 1))
            return std::string(other);
    }
    return std::nullopt;
}

} // namespace cruft::inspect
