#pragma once

#include <cruft/core/json/write.hpp>

// Reading what `to_json` writes. A value of the wrong type is rejected with its file and line.
namespace cruft {

inline void read_into(const document_node& from, std::string& text) {
    if (!from.is(node_kind::string))
        from.reject(from.key().empty() ? "an element" : concat('"', from.key(), '"'),
                    " must be a string, not ", name_of(from.kind()));
    text = from.text();
}

inline void read_into(const document_node& from, bool& flag) {
    if (!from.is(node_kind::boolean))
        from.reject('"', from.key(), "\" must be true or false, not ", name_of(from.kind()));
    flag = from.is_true();
}

template <std::integral Number>
void read_into(const document_node& from, Number& number) {
    const auto parsed = from.is(node_kind::number) ? parse_number<Number>(from.text()) : std::nullopt;
    if (!parsed)
        from.reject('"', from.key(), "\" must be a whole number from ", std::numeric_limits<Number>::min(),
                    " to ", std::numeric_limits<Number>::max());
    number = *parsed;
}

template <named_enum Enum>
void read_into(const document_node& from, Enum& value) {
    value = from.as<Enum>();
}

template <record Record>
void read_into(const document_node& from, Record& value);

template <class Value>
void read_into(const document_node& from, std::optional<Value>& value);

template <class Value>
void read_into(const document_node& from, std::map<std::string, Value>& values) {
    for (const document_node member : from.members())
        read_into(member, values[std::string(member.key())]);
}

template <class Optional>
void read_into(const document_node& from, omitted_if_absent<Optional>& field) {
    read_into(from, field.value);
}

template <class Value>
void read_into(const document_node& from, std::vector<Value>& values);

template <class... Parts>
void read_into(const document_node& from, coded_field<Parts...>& field) {
    decltype(field.encode(field.value)) stored{};
    read_into(from, stored);
    field.value = field.decode(std::move(stored));
}

template <class Value>
void read_into(const document_node& from, std::vector<Value>& values) {
    values.clear();
    for (const document_node element : from.elements())
        read_into(element, values.emplace_back());
}

template <class Value>
void read_into(const document_node& from, std::optional<Value>& value) {
    value.reset();
    if (from)
        read_into(from, value.emplace());
}

namespace detail {

template <class Value>
inline constexpr bool is_optional = false;
template <class Value>
inline constexpr bool is_optional<std::optional<Value>> = true;
template <class Optional>
inline constexpr bool is_optional<omitted_if_absent<Optional>> = true;

} // namespace detail

/// Only an optional field may be missing, unless the record declares `allows_missing_fields`.
template <record Record>
void read_into(const document_node& from, Record& value) {
    constexpr bool allows_missing_fields = requires {
        requires Record::allows_missing_fields;
    };
    Record::fields(value, [&]<class Field>(std::string_view name, Field&& field) {
        if (from[name] || !(allows_missing_fields || detail::is_optional<std::remove_cvref_t<Field>>))
            read_into(from.required(name), field);
    });
}

template <class Value>
Value read_as(const document_node& from) {
    Value value{};
    read_into(from, value);
    return value;
}

template <class Value>
Value read_or(const document_node& from, Value otherwise) {
    return from ? read_as<Value>(from) : std::move(otherwise);
}

} // namespace cruft
