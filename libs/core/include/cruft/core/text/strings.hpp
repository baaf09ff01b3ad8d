#pragma once

#include <array>
#include <boost/nowide/utf/convert.hpp>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cruft {

using strings = std::vector<std::string>;

namespace detail {

/// A string, character, integer or path, as text.
class text_piece {
public:
    template <class Part>
    explicit text_piece(const Part& part) {
        if constexpr (std::same_as<Part, char>) {
            own_[0] = part;
            text_ = {own_.data(), 1};
        } else if constexpr (std::integral<Part>)
            text_ = {own_.data(), std::to_chars(own_.data(), own_.data() + own_.size(), +part).ptr};
        else if constexpr (requires { part.native(); })
            text_ = part.native();
        else
            text_ = part;
    }

    text_piece(const text_piece&) = delete;
    text_piece& operator=(const text_piece&) = delete;

    std::string_view text() const { return text_; }

private:
    std::array<char, 24> own_; // NOLINT: filled where it is used
    std::string_view text_;
};

/// Out of line, since a copy in each of a thousand messages would make up much of the build's time.
[[gnu::noinline]] inline std::string joined(std::initializer_list<text_piece> pieces) {
    std::size_t size = 0;
    for (const auto& piece : pieces)
        size += piece.text().size();
    std::string text;
    text.reserve(size);
    for (const auto& piece : pieces)
        text += piece.text();
    return text;
}

} // namespace detail

/// Strings, characters, integers and paths, one after the other.
template <class... Parts>
std::string concat(const Parts&... parts) {
    return detail::joined({detail::text_piece(parts)...});
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
    std::string text;
    std::string_view pending;
    for (const auto& part : parts) {
        text += pending;
        text += detail::text_piece(part).text();
        pending = separator;
    }
    return text;
}

/// The first `most` parts, and a count of the rest.
inline std::string join_some(const strings& parts, std::size_t most = 3) {
    if (parts.size() <= most)
        return join(parts, ", ");
    const strings shown(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(most));
    return concat(join(shown, ", "), " and ", parts.size() - most, " more");
}

/// Keeps empty fields, so that joining them gives the text back.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> fields;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        fields.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    fields.push_back(text);
    return fields;
}

/// What stands before the first `separator`, or all of the text.
inline std::string_view before(std::string_view text, std::string_view separator) {
    return text.substr(0, text.find(separator));
}

/// What stands after the first `separator`, or nothing.
inline std::string_view after(std::string_view text, std::string_view separator) {
    const auto at = text.find(separator);
    return at == std::string_view::npos ? std::string_view() : text.substr(at + separator.size());
}

/// What stands after the last `separator`, or all of the text.
inline std::string_view after_last(std::string_view text, std::string_view separator) {
    // Not rfind, which calls memcmp at every position.
    const auto found = std::search(text.rbegin(), text.rend(), separator.rbegin(), separator.rend());
    return text.substr(static_cast<std::size_t>(text.rend() - found));
}

/// What stands before the first of any of `characters`, or all of the text.
inline std::string_view before_any(std::string_view text, std::string_view characters) {
    // Not find_first_of, which calls memchr at every position.
    for (const char c : characters)
        text = text.substr(0, text.find(c));
    return text;
}

inline std::string_view without_prefix(std::string_view text, std::string_view prefix) {
    return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

inline std::string_view without_suffix(std::string_view text, std::string_view suffix) {
    return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

inline std::string_view without_bom(std::string_view text) {
    return without_prefix(text, "\xEF\xBB\xBF");
}

inline std::string_view trim(std::string_view text, std::string_view blanks = " \t\r\n") {
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

template <class Range, class Value>
bool includes(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return includes(words, word);
}

template <class Value>
void add_once(std::vector<Value>& values, const Value& value) {
    if (!includes(values, value))
        values.push_back(value);
}

inline std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

constexpr bool is_alphanumeric(char c) {
    return is_digit(c) || is_upper(c) || (c >= 'a' && c <= 'z');
}

/// Whether the text holds nothing but letters, digits and characters of `punctuation`.
inline bool is_made_of(std::string_view text, std::string_view punctuation) {
    return std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || includes(punctuation, c); });
}

inline std::string lowercase(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

/// The number that the whole text spells.
template <std::integral Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return number;
}

inline std::string hex_digits(unsigned char byte, std::string_view digits = "0123456789abcdef") {
    return {digits[byte >> 4U], digits[byte & 15U]};
}

/// "1 package", "2 packages".
inline std::string counted(std::size_t count, std::string_view noun) {
    return concat(count, ' ', noun, count == 1 ? "" : "s");
}

inline bool is_ascii(std::string_view bytes) {
    std::uint64_t all = 0, eight = 0;
    for (; bytes.size() >= sizeof eight; bytes.remove_prefix(sizeof eight), all |= eight)
        std::memcpy(&eight, bytes.data(), sizeof eight);
    return (all & 0x8080'8080'8080'8080) == 0 &&
           std::ranges::none_of(bytes, [](char c) { return (c & 0x80) != 0; });
}

/// Replaces bytes that are not UTF-8 with U+FFFD.
inline std::string valid_utf8(std::string_view bytes) {
    namespace utf = boost::nowide::utf;
    std::string text;
    text.reserve(bytes.size());
    // Not convert_string, which swallows the byte after a broken sequence.
    for (auto next = bytes.begin(); next != bytes.end();) {
        const auto start = next;
        const auto code = utf::utf_traits<char>::decode(next, bytes.end());
        if (code == utf::illegal || code == utf::incomplete) {
            text += "\xEF\xBF\xBD";
            next = start + 1;
        } else {
            text.append(start, next);
        }
    }
    return text;
}

/// At most that many. The compilers of Debian 12 do not agree on `std::views::take`.
template <class Items>
auto first_of(const Items& items, std::size_t most) {
    return std::span(items).first(std::min(items.size(), most));
}

inline bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> beginnings) {
    return std::ranges::any_of(beginnings, [&](std::string_view each) { return name.starts_with(each); });
}

} // namespace cruft
