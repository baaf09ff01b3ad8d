#pragma once

#include <cruft/core/formats/document.hpp>

// The syntax of yarn 1's yarn.lock, which looks like YAML and is not.
namespace cruft::managers::yarn_classic {

/// Lines are `key value`, or `key, key:` with deeper lines below. Each may be in double quotes.
class parser {
public:
    parser(std::string text, std::string name) : builder_(std::move(name), std::move(text)) {}

    document parse() {
        if (trim(builder_.source()).empty())
            builder_.reject(1, "the file is empty");
        if (contains(replace_all(builder_.source(), "\r\n", ""), "\r"))
            builder_.reject(1, "its lines end with CR alone; save it with LF or CRLF");
        builder_.open(node_kind::object, 1);
        for (const auto text : split(builder_.source(), '\n')) {
            ++line_;
            if (!trim(text).empty() && !trim(text).starts_with('#'))
                parse_line(trim(text), text.find_first_not_of(" \t"));
        }
        while (builder_.depth() > 0)
            builder_.close();
        return builder_.finish();
    }

private:
    void parse_line(std::string_view text, std::size_t indent) {
        for (; !open_indents_.empty() && indent <= open_indents_.back(); open_indents_.pop_back())
            builder_.close();
        if (text.ends_with(':')) {
            for (const auto name : names_in(without_suffix(text, ":")))
                unquoted(name, open_indents_.empty() ? " \t\"" : " \t\",:");
            builder_.key(without_suffix(text, ":"), line_);
            builder_.open(node_kind::object, line_);
            open_indents_.push_back(indent);
            return;
        }
        const auto key_end = text.starts_with('"') ? text.find('"', 1) + 1 : text.find_first_of(" \t");
        if (open_indents_.empty() || key_end == 0 || key_end >= text.size())
            builder_.reject(line_, "expected \"name@range:\", or an indented key and value");
        builder_.key(unquoted(text.substr(0, key_end), "\",:"), line_);
        builder_.value(node_kind::string, unquoted(trim(text.substr(key_end)), " \t\","), line_);
    }

    /// Only an entry may have several.
    std::vector<std::string_view> names_in(std::string_view text) const {
        std::vector<std::string_view> names;
        while (open_indents_.empty() && contains(text, ",")) {
            const auto comma = text.find(',', text.starts_with('"') ? text.find('"', 1) : 0);
            if (comma == std::string_view::npos)
                break;
            names.push_back(trim(text.substr(0, comma)));
            text = trim(text.substr(comma + 1));
        }
        names.push_back(text);
        return names;
    }

    /// Yarn does not go by lines. It would read a further field out of a further word, or out of an escape.
    std::string_view unquoted(std::string_view word, std::string_view ends_bare_word) const {
        const bool is_quoted = word.starts_with('"');
        if (is_quoted && (word.size() < 2 || !word.ends_with('"')))
            builder_.reject(line_, "a quote is not closed");
        const auto inner = is_quoted ? word.substr(1, word.size() - 2) : word;
        const auto plain = replace_all(inner, "\\\\", "");
        if (before_any(plain, is_quoted ? "\"\\" : ends_bare_word) != plain)
            builder_.reject(line_, "expected one word, with no escape in it, as yarn writes it");
        return inner;
    }

    document_builder builder_;
    std::vector<std::size_t> open_indents_;
    std::uint32_t line_ = 0;
};

/// The `name@spec` texts that one entry of a yarn.lock answers.
inline strings descriptors_of(const document_node& item) {
    strings descriptors;
    for (const auto part : split(item.key(), ','))
        descriptors.emplace_back(trim(part, " \""));
    return descriptors;
}

} // namespace cruft::managers::yarn_classic
