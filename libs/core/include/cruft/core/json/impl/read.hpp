#pragma once

#include <cruft/core/json/read.hpp>

#include <boost/json/basic_parser_impl.hpp>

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

CRUFT_DECL document parse_json(std::string text, std::string name, json_dialect dialect) {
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

} // namespace cruft
