#pragma once

#include <cruft/core/text/strings.hpp>

#include <optional>

// Reading git's settings without starting git, which would cost more than a whole sandbox.
namespace cruft::git {

struct setting {
    std::string section; ///< In lower case, as is `name`.
    std::string subsection;
    std::string name;
    std::string value;
    bool has_value = true; ///< A bare name means true, and an empty value false.

    bool operator==(const setting&) const = default;

    /// Without the subsection, as in `remote.url`.
    std::string kind() const { return concat(section, '.', name); }
};

struct config_file {
    std::vector<setting> settings;
    bool is_whole = true; ///< False if git would stop at a syntax error after these.
};

namespace detail {

class config_parser {
public:
    explicit config_parser(std::string_view text) : text_(replace_all(without_bom(text), "\r\n", "\n")) {}

    config_file parse() {
        while (at_ < text_.size() && file_.is_whole) {
            const char c = peek();
            if (is_blank(c) || c == '\n')
                ++at_;
            else if (c == '#' || c == ';')
                skip_line();
            else
                file_.is_whole = c == '[' ? read_heading() : read_setting();
        }
        return std::move(file_);
    }

private:
    static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
    char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
    void skip_line() { at_ = std::min(text_.find('\n', at_), text_.size()); }

    char take() {
        const char c = peek();
        ++at_;
        return c;
    }

    std::string read_name(std::string_view punctuation) {
        std::string name;
        while (is_alphanumeric(peek()) || includes(punctuation, peek()))
            name += take();
        return lowercase(name);
    }

    bool read_heading() {
        take();
        const auto name = read_name("-.");
        heading_ = {std::string(before(name, ".")), std::string(after(name, "."))};
        if (!is_blank(peek()))
            return take() == ']' && !name.empty();
        while (is_blank(peek()))
            take();
        if (take() != '"')
            return false;
        heading_.subsection += contains(name, ".") ? "." : "";
        for (char c = take(); c != '"'; c = take()) {
            c = c == '\\' ? take() : c;
            if (c == '\n')
                return false;
            heading_.subsection += c;
        }
        return take() == ']';
    }

    bool read_setting() {
        auto next = heading_;
        next.name = read_name("-");
        if (next.name.empty() || is_digit(next.name.front()) || next.name.front() == '-')
            return false;
        while (peek() == ' ' || peek() == '\t')
            take();
        const char separator = take();
        const auto value = separator == '=' ? read_value() : std::optional<std::string>("");
        if (!value || (separator != '=' && separator != '\n'))
            return false;
        next.value = *value;
        next.has_value = separator == '=';
        file_.settings.push_back(std::move(next));
        return true;
    }

    std::optional<std::string> read_value() {
        std::string value, blanks;
        bool is_quoted = false;
        for (char c = take(); c != '\n'; c = take()) {
            if (!is_quoted && is_blank(c)) {
                blanks += value.empty() ? "" : " ";
                continue;
            }
            if (!is_quoted && (c == '#' || c == ';')) {
                skip_line();
                continue;
            }
            value += std::exchange(blanks, "");
            if (c == '"')
                is_quoted = !is_quoted;
            else if (c != '\\')
                value += c;
            else if (!append_escaped(value, take()))
                return std::nullopt;
        }
        return is_quoted ? std::nullopt : std::optional(value);
    }

    static bool append_escaped(std::string& value, char c) {
        constexpr std::string_view letters = "ntb\\\"", meanings = "\n\t\b\\\"";
        if (includes(letters, c))
            value += meanings[letters.find(c)];
        return includes(letters, c) || c == '\n';
    }

    std::string text_;
    std::size_t at_ = 0;
    setting heading_;
    config_file file_;
};

} // namespace detail

inline config_file parse_config(std::string_view text) {
    return detail::config_parser(text).parse();
}

} // namespace cruft::git
