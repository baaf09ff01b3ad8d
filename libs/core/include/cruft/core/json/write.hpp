#pragma once

#include <cruft/core/formats/document.hpp>
#include <cruft/core/text/base64.hpp>
#include <cruft/core/text/names.hpp>
#include <cruft/core/text/strings.hpp>

#include <boost/filesystem/path.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <map>

// Writing JSON. Reading is in read.hpp.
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

/// A struct that names its fields once, in `fields(self, field)`, for writing and for reading. One that is
/// only written may name computed values too. No struct has a `to_json` of its own.
template <class Record>
concept record = requires(Record& value, detail::no_visit visit) {
    Record::fields(value, visit);
};

/// A field that is stored in another form than it has in memory.
template <class Value, class Encode, class Decode>
struct coded_field {
    Value& value;
    Encode encode;
    Decode decode;
};

template <class Value, class Encode, class Decode>
coded_field<Value, Encode, Decode> coded(Value& value, Encode encode, Decode decode) {
    return {value, encode, decode};
}

/// For a path or a file's text, which are bytes, while JSON's strings are not.
template <class Bytes>
auto in_base64(Bytes& bytes) {
    return coded(
        bytes, [](const auto& plain) { return to_base64(concat(plain)); }, from_base64);
}

/// An optional field that is left out, and not null, when it has no value.
template <class Optional>
struct omitted_if_absent {
    Optional& value;
};

template <class Optional>
omitted_if_absent(Optional&) -> omitted_if_absent<Optional>;

/// Members of a record that its JSON groups in an object. `list` takes a `field`, as `fields` does.
template <class List>
struct nested {
    List list;
    static void fields(auto& self, auto field) { self.list(field); }
};

template <class List>
nested(List) -> nested<List>;

inline json::value to_json(const char* text) {
    return json::string(text);
}

inline json::value to_json(std::nullptr_t) {
    return nullptr;
}

template <record Record>
json::value to_json(const Record& value);

template <class Value>
json::value to_json(const std::optional<Value>& value);

template <class Value>
json::value to_json(const std::map<std::string, Value>& values);

template <class Value>
json::value to_json(const std::vector<Value>& values);

template <class... Parts>
json::value to_json(const coded_field<Parts...>& field) {
    return to_json(field.encode(field.value));
}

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

namespace detail {

struct field_writer {
    json::object& object;

    void operator()(std::string_view name, const auto& field) const { object[name] = to_json(field); }

    template <class Optional>
    void operator()(std::string_view name, const omitted_if_absent<Optional>& field) const {
        if (field.value)
            object[name] = to_json(*field.value);
    }
};

} // namespace detail

template <record Record>
json::value to_json(const Record& value) {
    json::object object;
    Record::fields(value, detail::field_writer{object});
    return object;
}

/// The start of every document that a tool prints or logs.
inline json::object json_document(std::string_view tool) {
    return {{"schema_version", schema_version}, {"tool", tool}};
}

template <record Record>
json::object json_document(std::string_view tool, const Record& content) {
    auto document = json_document(tool);
    Record::fields(content, detail::field_writer{document});
    return document;
}

/// For a field that is null and not empty when there is nothing to say.
template <class Value>
std::optional<Value> unless_empty(const Value& value) {
    return value == Value() ? std::nullopt : std::optional(value);
}

/// The same for one that is read too.
template <class Value>
auto null_if_empty(Value& value) {
    using plain = std::remove_const_t<Value>;
    return coded(value, unless_empty<plain>,
                 [](std::optional<plain> stored) { return stored.value_or(plain()); });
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

/// A list of plain values that fits behind `column`, as Prettier lays it out. A formatter in a sandbox could
/// not mend cruft's files, and would fail a commit over them.
inline std::optional<std::string> short_list(const json::value& value, std::size_t column) {
    constexpr std::size_t line_width = 80;
    if (!value.is_array() || !std::ranges::all_of(value.get_array(), &json::value::is_primitive))
        return std::nullopt;
    strings elements;
    for (const auto& each : value.get_array())
        elements.push_back(json::serialize(each));
    auto text = concat('[', join(elements, ", "), ']');
    return column + text.size() <= line_width ? std::optional(std::move(text)) : std::nullopt;
}

inline void append_indented(std::string& text, const json::value& value, const std::string& indent,
                            std::string_view step) {
    const auto inner = concat(indent, step);
    const char* separator = "";
    if (const auto list = short_list(value, after_last(text, "\n").size())) {
        text += *list;
    } else if (const auto* object = value.if_object(); object != nullptr && !object->empty()) {
        text += '{';
        for (const auto& member : *object) {
            text += concat(std::exchange(separator, ","), '\n', inner, json::serialize(member.key()), ": ");
            append_indented(text, member.value(), inner, step);
        }
        text += concat('\n', indent, '}');
    } else if (const auto* array = value.if_array(); array != nullptr && !array->empty()) {
        text += '[';
        for (const auto& element : *array) {
            text += concat(std::exchange(separator, ","), '\n', inner);
            append_indented(text, element, inner, step);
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
inline std::string indented_json(json::value value, std::string_view step = "  ") {
    detail::repair_strings(value);
    std::string text;
    detail::append_indented(text, value, "", step);
    return text + '\n';
}

} // namespace cruft
