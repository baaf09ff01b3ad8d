#pragma once

#include <cruft/core/document.hpp>
#include <cruft/core/names.hpp>
#include <cruft/core/text.hpp>

#include <boost/filesystem/path.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <map>

// Writing JSON. Reading is in json_reader.hpp.
namespace cruft {

namespace json = boost::json;

inline json::value to_json(std::string_view text) {
    return json::string(text);
}

inline json::value to_json(const std::string& text) {
    return json::string(text);
}

inline json::value to_json(const boost::filesystem::path& path) {
    return json::string(path.native());
}

template <std::integral Number>
json::value to_json(Number number) {
    return number;
}

template <named_enum Enum>
json::value to_json(Enum value) {
    return json::string(name_of(value));
}

namespace detail {

struct no_visit {
    void operator()(std::string_view, const auto&) const {}
};

} // namespace detail

/// A struct that names its fields once, in `fields(self, visit)`, for writing and for reading.
template <class Record>
concept record = requires(Record& value, detail::no_visit visit) {
    Record::fields(value, visit);
};

template <record Record>
json::value to_json(const Record& value);

template <class Value>
json::value to_json(const std::optional<Value>& value);

template <class Value>
json::value to_json(const std::vector<Value>& values) {
    json::array array;
    array.reserve(values.size());
    for (const auto& value : values)
        array.push_back(to_json(value));
    return array;
}

template <class Value>
json::value to_json(const std::map<std::string, Value>& values) {
    json::object object;
    for (const auto& [key, value] : values)
        object[valid_utf8(key)] = to_json(value);
    return object;
}

template <class Value>
json::value to_json(const std::optional<Value>& value) {
    return value ? json::value(to_json(*value)) : json::value();
}

template <record Record>
json::value to_json(const Record& value) {
    json::object object;
    Record::fields(value,
                   [&](std::string_view name, const auto& field) { object[name] = cruft::to_json(field); });
    return object;
}

/// The start of every document that a tool prints or logs.
inline json::object json_document(std::string_view tool) {
    return {{"schema_version", schema_version}, {"tool", tool}};
}

namespace detail {

/// Boost.JSON leaves strings unchecked, but arguments and paths are bytes.
inline void repair_strings(json::value& value) {
    if (auto* text = value.if_string()) {
        if (!is_ascii(*text))
            *text = valid_utf8(*text);
    } else if (auto* array = value.if_array()) {
        std::ranges::for_each(*array, repair_strings);
    } else if (auto* object = value.if_object()) {
        for (auto& member : *object)
            repair_strings(member.value());
    }
}

inline void append_indented(std::string& text, const json::value& value, const std::string& indent) {
    const auto inner = indent + "  ";
    const char* separator = "";
    if (const auto* object = value.if_object(); object != nullptr && !object->empty()) {
        text += '{';
        for (const auto& member : *object) {
            text += concat(std::exchange(separator, ","), '\n', inner, json::serialize(member.key()), ": ");
            append_indented(text, member.value(), inner);
        }
        text += concat('\n', indent, '}');
    } else if (const auto* array = value.if_array(); array != nullptr && !array->empty()) {
        text += '[';
        for (const auto& element : *array) {
            text += concat(std::exchange(separator, ","), '\n', inner);
            append_indented(text, element, inner);
        }
        text += concat('\n', indent, ']');
    } else {
        text += json::serialize(value);
    }
}

} // namespace detail

/// One line of valid UTF-8, with its newline.
inline std::string json_line(json::value value) {
    detail::repair_strings(value);
    return json::serialize(value) + '\n';
}

/// For files that people read and diff.
inline std::string indented_json(json::value value) {
    detail::repair_strings(value);
    std::string text;
    detail::append_indented(text, value, "");
    return text + '\n';
}

} // namespace cruft
