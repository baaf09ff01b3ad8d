#pragma once

#include <cruft/core/document.hpp>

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
        case YAML_SEQUENCE_START_EVENT:
        case YAML_STREAM_START_EVENT:
            if (builder_.wants_key())
                builder_.reject(line, "a key must be a string");
            return builder_.open(
                event_.type == YAML_MAPPING_START_EVENT ? node_kind::object : node_kind::array, line);
        case YAML_MAPPING_END_EVENT:
        case YAML_SEQUENCE_END_EVENT:
        case YAML_STREAM_END_EVENT:
            return builder_.close();
        case YAML_SCALAR_EVENT:
            return take_scalar(line);
        case YAML_ALIAS_EVENT:
            if (const auto found = anchors_.find(text_of(event_.data.alias.anchor)); found != anchors_.end())
                return add(found->second, false, line);
            builder_.reject(line, "a YAML alias may only stand for a string");
        default:
            return;
        }
    }

    void take_scalar(std::uint32_t line) {
        const auto& scalar = event_.data.scalar;
        const auto text = builder_.keep(text_of(scalar.value));
        if (scalar.anchor != nullptr)
            anchors_[text_of(scalar.anchor)] = text;
        add(text, scalar.style == YAML_PLAIN_SCALAR_STYLE, line);
    }

    void add(std::string_view text, bool is_plain, std::uint32_t line) {
        if (builder_.wants_key())
            builder_.key(text, line);
        else if (is_plain && is_one_of(text, {"", "~", "null"}))
            builder_.value(node_kind::null, {}, line);
        else
            builder_.value(is_plain && is_one_of(text, {"true", "false"}) ? node_kind::boolean
                                                                          : node_kind::string,
                           text, line);
    }

    document_builder& builder_;
    yaml_parser_t parser_{};
    yaml_event_t event_{};
    std::map<std::string, std::string_view> anchors_;
};

} // namespace detail

/// The root is an array of the stream's documents. Numbers are left as strings.
inline document parse_yaml(std::string text, std::string name) {
    document_builder builder(std::move(name), std::move(text));
    detail::yaml_reader(builder).read();
    return builder.finish();
}

/// The first document of a stream, or null.
inline node first_document(const document& stream) {
    const auto documents = stream.root().elements();
    return documents.empty() ? stream.root().missing() : *documents.begin();
}

} // namespace cruft
