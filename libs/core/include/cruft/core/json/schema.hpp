#pragma once

#include <cruft/core/json/record.hpp>

namespace cruft {

/// The JSON Schema of what `read_into` takes for a type.
template <class Value>
json::object schema_of() {
    if constexpr (detail::is_optional<Value>) {
        return schema_of<typename Value::value_type>();
    } else if constexpr (named_enum<Value>) {
        return {{"type", "string"},
                {"enum", std::apply([](auto... names) { return json::array{names...}; }, names_of(Value{}))}};
    } else if constexpr (record<Value>) {
        json::object properties;
        json::array required;
        const Value sample{};
        Value::fields(sample, [&]<class Field>(std::string_view name, const Field&) {
            properties[name] = schema_of<Field>();
            if (!detail::is_optional<Field>)
                required.emplace_back(name);
        });
        return {{"type", "object"}, {"properties", properties}, {"required", required}};
    } else if constexpr (std::same_as<Value, strings>) {
        return {{"type", "array"}, {"items", schema_of<std::string>()}};
    } else if constexpr (std::same_as<Value, std::uint32_t>) {
        return {{"type", "integer"}, {"minimum", 1}, {"maximum", UINT32_MAX}};
    } else {
        static_assert(std::same_as<Value, bool> || std::same_as<Value, std::string>);
        return {{"type", std::same_as<Value, bool> ? "boolean" : "string"}};
    }
}

} // namespace cruft
