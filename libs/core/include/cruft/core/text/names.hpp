#pragma once

#include <cruft/core/text/strings.hpp>

#include <array>
#include <optional>
#include <string_view>

// An enumeration gets its printed names from a `names_of(Enum)` beside it, in the order of its values.
namespace cruft {

template <class... Names>
constexpr auto name_list(Names... names) {
    return std::array<std::string_view, sizeof...(Names)>{names...};
}

template <class Enum>
concept named_enum = requires(Enum value) {
    names_of(value);
};

template <named_enum Enum>
constexpr std::string_view name_of(Enum value) {
    return names_of(value).at(static_cast<std::size_t>(value));
}

template <named_enum Enum>
constexpr auto values_of() {
    std::array<Enum, names_of(Enum{}).size()> values{};
    for (std::size_t i = 0; i < values.size(); ++i)
        values.at(i) = static_cast<Enum>(i);
    return values;
}

template <named_enum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
    for (const Enum value : values_of<Enum>())
        if (name_of(value) == name)
            return value;
    return std::nullopt;
}

} // namespace cruft
