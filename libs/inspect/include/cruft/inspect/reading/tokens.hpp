#pragma once

#include <cruft/core/text/strings.hpp>

#include <boost/nowide/utf/utf.hpp>

// A quick pass over JavaScript that tells words, strings and brackets apart. It is some fifty times as fast
// as the parser, and chooses what that has to see. Read `split_into_tokens` first.
namespace cruft::inspect {

/// A template is one `piece` for each stretch of text, with its backticks, `${` and `}`.
enum class token_kind : std::uint8_t { word, string, piece, pattern, open, close, sign };

struct token {
    std::uint32_t start;
    std::uint32_t size;
    token_kind kind;

    std::uint32_t end() const { return start + size; }
};

struct token_list {
    std::string_view source;
    std::vector<token> all{};
    bool is_certain = true; ///< False if only a parser could tell, as with JSX or some slashes.

    std::string_view text(std::size_t index) const {
        return index < all.size() ? source.substr(all[index].start, all[index].size) : std::string_view();
    }
    bool is(std::size_t index, token_kind kind) const {
        return index < all.size() && all[index].kind == kind;
    }
};

/// What the text between a string's quotes stands for.
inline std::string unescaped(std::string_view text) {
    std::string plain;
    for (auto at = text.find('\\'); at != std::string_view::npos && at + 1 < text.size();
         at = text.find('\\')) {
        plain += text.substr(0, at);
        const char form = text[at + 1];
        text.remove_prefix(at + 2);
        const bool has_braces = form == 'u' && text.starts_with('{');
        const auto digits = has_braces ? before(text.substr(1, 8), "}") : text.substr(0, form == 'x' ? 2 : 4);
        std::uint32_t code = 0;
        if ((form == 'x' || form == 'u') &&
            std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ec == std::errc()) {
            boost::nowide::utf::utf_traits<char>::encode(std::min(code, 0x10FFFFU),
                                                         std::back_inserter(plain));
            text.remove_prefix(std::min(text.size(), digits.size() + (has_braces ? 2 : 0)));
        } else if (const auto known = std::string_view("nrt").find(form); known != std::string_view::npos) {
            plain += std::string_view("\n\r\t")[known];
        } else if (form != '\n') {
            plain += form;
        }
    }
    return plain += text;
}

namespace detail {

inline constexpr auto word_characters = [] {
    std::array<bool, 256> table{};
    for (std::size_t code = 0; code < table.size(); ++code)
        table.at(code) = is_alphanumeric(static_cast<char>(code)) || code == '_' || code == '$' ||
                         code == '\\' || code > 127;
    return table;
}();

class tokeniser {
public:
    explicit tokeniser(std::string_view source) : list_{source}, text_(source) {
        list_.all.reserve(source.size() / 8);
    }

    token_list run() && {
        at_ = text_.size() - without_bom(text_).size();
        if (text_.substr(at_).starts_with("#!"))
            skip_line();
        while (at_ < text_.size())
            take();
        list_.is_certain &= open_.empty();
        return std::move(list_);
    }

private:
    char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

    void add(std::size_t start, token_kind kind) {
        at_ = std::min(at_, text_.size());
        list_.all.push_back(
            {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(at_ - start), kind});
    }

    void take() {
        const auto start = at_++;
        const char first = text_[start];
        if (first == ' ' || first == '\n' || first == '\t' || first == '\r')
            return;
        if (word_characters[static_cast<unsigned char>(first)]) {
            while (word_characters[static_cast<unsigned char>(peek())])
                ++at_;
            return add(start, token_kind::word);
        }
        switch (first) {
        case '"':
        case '\'':
            return take_string(start);
        case '`':
            return take_piece(start);
        case '/':
            return take_slash(start);
        case '(':
        case '[':
        case '{':
            open_.push_back(static_cast<std::uint32_t>(list_.all.size()));
            return add(start, token_kind::open);
        case ')':
        case ']':
        case '}':
            return take_close(start);
        default:
            return add(start, token_kind::sign);
        }
    }

    /// JavaScript has four line ends.
    void skip_line() {
        auto line = before(text_.substr(at_), "\n");
        for (const char* end : {"\r", "\u2028", "\u2029"})
            line = before(line, end);
        at_ += line.size();
        if (peek() == '\xE2')
            at_ += 3;
    }

    void take_string(std::size_t start) {
        while (at_ < text_.size() && text_[at_] != text_[start] && text_[at_] != '\n')
            at_ += text_[at_] != '\\' ? 1 : (text_.substr(at_ + 1, 2) == "\r\n" ? 3 : 2);
        list_.is_certain &= peek() == text_[start];
        ++at_;
        add(start, token_kind::string);
    }

    void take_piece(std::size_t start) {
        while (at_ < text_.size() && text_[at_] != '`' &&
               !(text_[at_] == '$' && text_.substr(at_ + 1, 1) == "{"))
            at_ += text_[at_] == '\\' ? 2 : 1;
        list_.is_certain &= at_ < text_.size();
        if (peek() == '$')
            open_.push_back(static_cast<std::uint32_t>(list_.all.size()));
        at_ += peek() == '$' ? 2 : 1;
        add(start, token_kind::piece);
    }

    void take_close(std::size_t start) {
        if (open_.empty()) {
            list_.is_certain = false;
            return add(start, token_kind::sign);
        }
        last_opened_ = open_.back();
        open_.pop_back();
        list_.is(last_opened_, token_kind::piece) ? take_piece(start) : add(start, token_kind::close);
    }

    bool may_start_pattern() {
        const auto last = list_.all.size() - 1;
        const auto previous = list_.text(last);
        const auto is_keyword = [&](std::size_t index, std::initializer_list<std::string_view> words) {
            return includes(words, list_.text(index)) && list_.text(index - 1) != ".";
        };
        if (list_.is(last, token_kind::word))
            return is_keyword(last, {"return", "typeof", "case", "in", "of", "void", "delete", "throw", "new",
                                     "else", "do", "yield", "await", "instanceof", "default"});
        if (previous == ")")
            return is_keyword(last_opened_ - 1, {"if", "while", "for", "with"});
        if (is_one_of(previous, {"+", "-"}) && list_.text(last - 1) == previous)
            return false;
        if (previous == "<")
            list_.is_certain = false;
        return list_.all.empty() || list_.is(last, token_kind::sign) || list_.is(last, token_kind::open) ||
               previous == "}" || (list_.is(last, token_kind::piece) && previous.ends_with('{'));
    }

    void take_slash(std::size_t start) {
        if (peek() == '/')
            return skip_line();
        if (peek() == '*') {
            at_ = std::min(text_.find("*/", at_ + 1), text_.size() - 2) + 2;
            return;
        }
        if (!may_start_pattern())
            return add(start, token_kind::sign);
        for (bool is_in_class = false;
             at_ < text_.size() && text_[at_] != '\n' && (is_in_class || text_[at_] != '/');
             at_ += text_[at_] == '\\' ? 2 : 1)
            is_in_class = text_[at_] == '[' || (is_in_class && text_[at_] != ']');
        list_.is_certain &= peek() == '/';
        ++at_;
        add(start, token_kind::pattern);
    }

    token_list list_;
    std::string_view text_;
    std::size_t at_ = 0, last_opened_ = 0;
    std::vector<std::uint32_t> open_;
};

} // namespace detail

/// Comments and blanks give no token. The source must be under 4 GiB.
inline token_list split_into_tokens(std::string_view source) {
    return detail::tokeniser(source).run();
}

} // namespace cruft::inspect
