#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/formats/document.hpp>

#include <yaml.h>

#include <map>

// Whoever includes this links libyaml.
namespace cruft {

namespace detail {

class yaml_reader {
public:
    explicit yaml_reader(document_builder& builder) : builder_(builder) {
        if (yaml_parser_initialize(&parser_) == 0)
            throw std::bad_alloc();
        const auto source = builder.source();
        yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(source.data()),
                                     source.size());
    }
    yaml_reader(const yaml_reader&) = delete;
    yaml_reader& operator=(const yaml_reader&) = delete;
    ~yaml_reader() {
        yaml_event_delete(&event_);
        yaml_parser_delete(&parser_);
    }

    void read() {
        while (event_.type != YAML_STREAM_END_EVENT) {
            yaml_event_delete(&event_);
            if (yaml_parser_parse(&parser_, &event_) == 0)
                builder_.reject(parser_.problem_mark.line + 1,
                                concat("not valid YAML (",
                                       parser_.problem != nullptr ? parser_.problem : "out of memory", ')'));
            take_event(static_cast<std::uint32_t>(event_.start_mark.line + 1));
        }
    }

private:
    static std::string text_of(const yaml_char_t* text) { return reinterpret_cast<const char*>(text); }

    void take_event(std::uint32_t line) {
        switch (event_.type) {
        case YAML_MAPPING_START_EVENT:
            return open(node_kind::object, event_.data.mapping_start.anchor, line);
        case YAML_SEQUENCE_START_EVENT:
            return open(node_kind::array, event_.data.sequence_start.anchor, line);
        case YAML_STREAM_START_EVENT:
            return open(node_kind::array, nullptr, line);
        case YAML_MAPPING_END_EVENT:
        case YAML_SEQUENCE_END_EVENT:
        case YAML_STREAM_END_EVENT:
            return close();
        case YAML_SCALAR_EVENT:
            return take_scalar(line);
        case YAML_ALIAS_EVENT:
            return take_alias(text_of(event_.data.alias.anchor), line);
        default:
            return;
        }
    }

    void open(node_kind kind, const yaml_char_t* anchor, std::uint32_t line) {
        if (builder_.wants_key())
            builder_.reject(line, "a key must be a string");
        open_.push_back({builder_.position(), anchor != nullptr ? text_of(anchor) : ""});
        builder_.open(kind, line);
    }

    void close() {
        if (open_.back().has_merge_key)
            builder_.merge_member(merge_key);
        builder_.close();
        if (!open_.back().anchor.empty())
            anchors_[open_.back().anchor] = builder_.save(open_.back().position);
        open_.pop_back();
    }

    void take_alias(const std::string& anchor, std::uint32_t line) {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end())
            builder_.reject(line, concat("the YAML alias *", anchor, " has no anchor before it"));
        if (builder_.wants_key())
            builder_.key(found->second.front().text, line);
        else
            builder_.repeat(found->second, line);
    }

    static node_kind kind_of_plain(std::string_view text) {
        if (is_one_of(text, {"", "~", "null", "Null", "NULL"}))
            return node_kind::null;
        return is_one_of(text, {"true", "false", "True", "False", "TRUE", "FALSE"}) ? node_kind::boolean
                                                                                    : node_kind::string;
    }

    void take_scalar(std::uint32_t line) {
        const auto& scalar = event_.data.scalar;
        const auto text = builder_.keep(text_of(scalar.value));
        const bool is_plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
        const auto kind = is_plain ? kind_of_plain(text) : node_kind::string;
        const auto value = kind == node_kind::null ? std::string_view() : text;
        if (scalar.anchor != nullptr)
            anchors_[text_of(scalar.anchor)] = {{.text = value, .kind = kind}};
        if (!builder_.wants_key())
            return builder_.value(kind, value, line);
        open_.back().has_merge_key |= is_plain && text == merge_key;
        builder_.key(text, line);
    }

    static constexpr std::string_view merge_key = "<<";

    struct open_collection {
        std::size_t position;
        std::string anchor;
        bool has_merge_key = false;
    };

    document_builder& builder_;
    yaml_parser_t parser_{};
    yaml_event_t event_{};
    std::vector<open_collection> open_;
    std::map<std::string, document_builder::saved_value> anchors_;
};

} // namespace detail

/// The root is an array of the stream's documents. Numbers are left as strings.
inline document parse_yaml(std::string text, std::string name) {
    document_builder builder(std::move(name), std::move(text));
    detail::yaml_reader(builder).read();
    return builder.finish();
}

/// A file that is missing is an empty stream.
inline document read_yaml_or_empty(const fs::path& path) {
    return parse_yaml(read_if_present(path).value_or(""), path.native());
}

/// The first document of a stream, or null.
inline document_node first_document(const document& stream) {
    const auto documents = stream.root().elements();
    return documents.empty() ? stream.root().missing() : *documents.begin();
}

} // namespace cruft
