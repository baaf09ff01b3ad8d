#pragma once

#include <cruft/core/json/schema.hpp>
#include <cruft/runs/config.hpp>

// The JSON Schema of the settings, from their types.
namespace cruft::init {

inline json::object settings_schema() {
    json::object sections;
    const runs::config defaults;
    runs::config::each_setting(defaults, [&]<class Value>(std::string_view name, const Value& value,
                                                          std::string_view help) {
        auto entry = schema_of<Value>();
        if (detail::is_optional<Value>)
            entry = {{"oneOf", json::array{entry, json::object{{"type", "null"}}}}};
        entry["description"] = help;
        entry["default"] = to_json(value);
        auto& section =
            sections
                .emplace(before(name, "."), json::object{{"type", "object"}, {"properties", json::object()}})
                .first->value();
        section.at("properties").as_object()[after(name, ".")] = entry;
    });
    return {{"$schema", "http://json-schema.org/draft-07/schema#"},
            {"title", "cruft's settings for verification"},
            {"type", "object"},
            {"properties", sections}};
}

inline json::object default_settings() {
    json::object file{{"$schema", "./config.schema.json"}};
    const runs::config defaults;
    runs::config::each_setting(defaults, [&](std::string_view name, const auto& value, std::string_view) {
        file.emplace(before(name, "."), json::object()).first->value().as_object()[after(name, ".")] =
            to_json(value);
    });
    return file;
}

} // namespace cruft::init
