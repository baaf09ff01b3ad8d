#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/formats/document.hpp>

#include <boost/json/basic_parser_impl.hpp>

#include <cstring>

namespace cruft {

namespace detail {

/// Turns Boost.JSON's events into a document. Unescaped text arrives as slices of the source, which gives
/// lines.
class json_events {
public:
    using status = boost::system::error_code;
    using view = boost::json::string_view;
    static constexpr std::size_t max_object_size = SIZE_MAX, max_array_size = SIZE_MAX;
    static constexpr std::size_t max_key_size = SIZE_MAX, max_string_size = SIZE_MAX;

    explicit json_events(document_builder* builder) : builder_(*builder), source_(builder->source()) {}

    /// Offsets only grow, so the source is searched for line ends once in all.
    std::uint32_t line_at(std::size_t offset) {
        while (line_end_ < offset) {
            line_end_ = source_.find('\n', line_end_ + 1);
            ++line_;
        }
        return line_;
    }

    bool on_object_begin(status&) { return open(node_kind::object); }
    bool on_array_begin(status&) { return open(node_kind::array); }
    bool on_object_end(std::size_t, status&) { return close(); }
    bool on_array_end(std::size_t, status&) { return close(); }
    bool on_key_part(view part, std::size_t, status&) { return gather(part); }
    bool on_string_part(view part, std::size_t, status&) { return gather(part); }
    bool on_number_part(view part, status&) { return gather(part); }
    bool on_string(view text, std::size_t, status&) { return add(node_kind::string, whole(text)); }
    bool on_int64(std::int64_t, view text, status&) { return add(node_kind::number, whole(text)); }
    bool on_uint64(std::uint64_t, view text, status&) { return add(node_kind::number, whole(text)); }
    bool on_double(double, view text, status&) { return add(node_kind::number, whole(text)); }
    bool on_bool(bool value, status&) { return add(node_kind::boolean, value ? "true" : "false"); }
    bool on_null(status&) { return add(node_kind::null, {}); }
    static bool on_document_begin(status&) { return true; }
    static bool on_document_end(status&) { return true; }
    static bool on_comment_part(view, status&) { return true; }
    static bool on_comment(view, status&) { return true; }

    bool on_key(view text, std::size_t, status&) {
        const auto name = whole(text);
        builder_.key(name, line_);
        return true;
    }

private:
    bool locate(std::string_view text) {
        const std::less<> is_before;
        if (is_before(text.data(), source_.data()) ||
            !is_before(text.data(), source_.data() + source_.size()))
            return false;
        line_at(static_cast<std::size_t>(text.data() - source_.data()));
        return true;
    }

    bool gather(std::string_view part) {
        locate(part);
        pending_ += part;
        return true;
    }

    std::string_view whole(std::string_view last_part) {
        if (locate(last_part) && pending_.empty())
            return last_part;
        return builder_.keep(std::exchange(pending_, {}).append(last_part));
    }

    bool add(node_kind kind, std::string_view text) {
        builder_.value(kind, text, line_);
        return true;
    }

    bool open(node_kind kind) {
        builder_.open(kind, line_);
        return true;
    }

    bool close() {
        builder_.close();
        return true;
    }

    document_builder& builder_;
    std::string_view source_;
    std::string pending_;
    std::size_t line_end_ = source_.find('\n');
    std::uint32_t line_ = 1;
};

} // namespace detail

/// JavaScript's strings may hold half of a surrogate pair, as when an emoji was cut, and Boost.JSON's may
/// not. Each such escape becomes that of U+FFFD, which is as long.
inline std::string without_lone_surrogates(std::string text) {
    constexpr std::size_t escape_size = 6;
    const auto is_surrogate_at = [&](std::size_t at, std::string_view third_digits) {
        return at + escape_size <= text.size() && text[at] == '\\' && text[at + 1] == 'u' &&
               (text[at + 2] == 'd' || text[at + 2] == 'D') && includes(third_digits, text[at + 3]);
    };
    for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
        if (is_surrogate_at(at, "89abAB") && is_surrogate_at(at + escape_size, "cdefCDEF"))
            at += escape_size;
        else if (is_surrogate_at(at, "89abcdefABCDEF") && is_made_of(text.substr(at + 4, 2), ""))
            text.replace(at + 2, 4, "fffd");
    }
    return text;
}

enum class json_dialect { strict, with_comments };

/// `name` is what errors call the text. A BOM is skipped.
inline document parse_json(std::string text, std::string name, json_dialect dialect = json_dialect::strict) {
    document_builder builder(std::move(name), without_lone_surrogates(std::move(text)));
    const auto source = builder.source();
    boost::json::parse_options options;
    options.max_depth = max_nesting + 1;
    options.allow_invalid_utf8 = true; // npm reads a Latin-1 author's name too.
    options.allow_comments = options.allow_trailing_commas = dialect == json_dialect::with_comments;
    boost::json::basic_parser<detail::json_events> parser(options, &builder);
    boost::system::error_code status;
    // Boost 1.81 gives a wild count for some errors at the very end.
    const auto used = std::min(parser.write_some(false, source.data(), source.size(), status), source.size());
    if (status || used < source.size())
        builder.reject(parser.handler().line_at(used),
                       concat("not valid JSON (", status ? status.message() : "text after the end", " at \"",
                              before_any(source.substr(used, 20), "\r\n"), "\")"));
    return builder.finish();
}

inline document read_json(const fs::path& path) {
    return parse_json(read_file(path), path.native());
}

inline document read_named_json(const std::string& name) {
    return parse_json(read_named(name), name == "-" ? "standard input" : name);
}

/// A file that is missing is an empty object.
inline document read_json_or_empty(const fs::path& path) {
    return parse_json(read_if_present(path).value_or("{}"), path.native());
}

inline std::optional<document> read_json_if_present(const fs::path& path) {
    auto text = read_if_present(path);
    return text ? std::optional(parse_json(std::move(*text), path.native())) : std::nullopt;
}

} // namespace cruft
