#pragma once

#include <cruft/secrets/redact.hpp>

// Redaction for source files and diffs. Unlike a log's, it spares code such as `token = next()`, and keeps
// every line where it is.
namespace cruft::secrets {

namespace detail {

class file_redactor {
public:
    explicit file_redactor(std::string_view text) : text_(text) {}

    std::string run() {
        static const auto triggers = trigger_table();
        for (std::size_t at = 0; at < text_.size(); at = std::max(at + 1, copied_)) {
            const auto kind = triggers[static_cast<unsigned char>(text_[at])];
            if (kind == trigger::none)
                continue;
            if (kind == trigger::assignment)
                look_after_name(at);
            else if (kind == trigger::line_end)
                look_at_line(at + 1);
            else if (at == 0 || !is_alphanumeric(text_[at - 1]))
                look_at_word(at);
        }
        return std::move(result_.append(text_.substr(copied_)));
    }

    void look_at_line(std::size_t start) {
        const auto rest = text_.substr(start, 200);
        if (rest.empty())
            return;
        for (const std::string_view keyword : {"#define ", "ENV ", "ARG "})
            if (rest.front() == keyword.front() && rest.starts_with(keyword))
                if (const auto name = before(rest.substr(keyword.size()), " ");
                    is_made_of(name, "_") && is_credential_name(name))
                    return look_at_value(name, start + keyword.size() + name.size() + 1, true);
        // Yarn 1 has only a blank between a name and its value.
        if (const auto key = before(rest, " ");
            includes(std::string_view("\"/_"), rest.front()) && rest.substr(key.size()).starts_with(" \""))
            if (const auto name = after_last(trim(key, "\""), ":");
                name.starts_with('_') && is_made_of(name, "_") && is_credential_name(name))
                return look_at_value(name, start + key.size() + 1, true);
        const auto indent = static_cast<std::size_t>(
            std::ranges::find_if(rest, [](char c) { return c != ' ' && c != '\t' && c != '-'; }) -
            rest.begin());
        const auto body = rest.substr(indent, run_of(rest.substr(indent), "+/="));
        const auto following = rest.substr(indent + body.size());
        if (body.size() > 1 &&
            (following.empty() || following.front() == '\r' || following.front() == '\n') &&
            is_line_of_key(body, following))
            hide(start + indent, body.size());
    }

    /// Its heading may be out of sight, as in what `tail` prints. The last is short, and known by what
    /// follows.
    static bool is_line_of_key(std::string_view body, std::string_view following) {
        if (const auto next = before(after(following, "\n"), "\n");
            contains(next, "-----END ") && contains(next, "PRIVATE KEY"))
            return true;
        const bool has_usual_length =
            includes(std::array<std::size_t, 6>{64, 65, 70, 71, 76, 77}, body.size());
        return (has_usual_length || (body.size() >= 44 && std::ranges::any_of(body, is_digit) &&
                                     std::ranges::count(body, '/') < 3)) &&
               !contains(trim(body, "="), "=") && std::ranges::any_of(body, is_upper) &&
               std::ranges::any_of(body, [](char c) { return c >= 'a'; });
    }

private:
    enum class trigger : std::uint8_t { none, prefix, assignment, line_end };

    static std::array<trigger, 256> trigger_table() {
        std::array<trigger, 256> table{};
        for (const auto& format : token_formats)
            table.at(format.prefix.front()) = trigger::prefix;
        table['-'] = table['B'] = trigger::prefix;
        table[':'] = table['='] = table['|'] = table['?'] = table['>'] = table[','] = trigger::assignment;
        table['\n'] = trigger::line_end;
        return table;
    }

    void hide(std::size_t start, std::size_t length) {
        if (start < copied_ || length == 0)
            return;
        result_.append(text_.substr(copied_, start - copied_)).append(redacted);
        copied_ = start + length;
    }

    void look_at_word(std::size_t at) {
        const auto rest = text_.substr(at);
        if (rest.size() < 12)
            return;
        if (const auto token = provider_token(rest)) {
            hide(at, token->length);
        } else if (rest.front() == '-' && rest.starts_with("-----BEGIN ") &&
                   contains(rest.substr(0, 48), "PRIVATE KEY")) {
            hide_key(at + std::min(rest.substr(0, 64).find("-----", 5), std::size_t{64}));
        } else if (rest.front() == 'B' && (rest.starts_with("Bearer ") || rest.starts_with("Basic "))) {
            const auto value = after(rest, " ");
            if (const auto length = run_of(value, "._~+/=-");
                length >= 16 && std::ranges::any_of(value.substr(0, length), is_digit))
                hide(at + rest.size() - value.size(), length);
        }
    }

    /// Each run of base64 up to the key's end. A heading that code merely mentions has no long one after it.
    void hide_key(std::size_t at) {
        const auto body = before(text_.substr(std::min(at, text_.size()), 20'000), "-----END");
        bool has_begun = false;
        for (std::size_t next = 0; next < body.size() && (has_begun || next < 200);) {
            const auto length = run_of(body.substr(next), "+/=");
            has_begun = has_begun || length >= 40;
            if (has_begun && length > 1)
                hide(at + next, length);
            const std::size_t character = body[next] == '\\' ? 2 : 1;
            next += length > 0 ? length : character;
        }
    }

    std::string_view name_before(std::size_t at) const {
        const auto reach = std::min<std::size_t>(at, 80);
        auto lead = text_.substr(at - reach, reach);
        while (!lead.empty() && (lead.back() == ' ' || lead.back() == '\t' || lead.back() == '"' ||
                                 lead.back() == '\'' || lead.back() == ']'))
            lead.remove_suffix(1);
        auto start = lead.size();
        while (start > 0 &&
               (is_alphanumeric(lead[start - 1]) || lead[start - 1] == '_' || lead[start - 1] == '-'))
            --start;
        return lead.substr(start);
    }

    void look_after_name(std::size_t at) {
        const auto rest = text_.substr(at);
        if (const auto found = rest.size() > 1 && rest[1] == '/' ? url_credentials(rest) : std::nullopt)
            return hide(at + found->offset, found->length);
        // A comma counts after a variable's name in quotes, as in `getenv("TOKEN", "...")`.
        if (rest.front() == ',' && (at < 2 || !is_quote(text_[at - 1]) || !is_upper(text_[at - 2])))
            return;
        auto name = name_before(at);
        const auto lead = text_.substr(0, static_cast<std::size_t>(name.data() - text_.data()));
        // `password: string = "..."`
        if (is_one_of(name, {"string", "str"}) && lead.ends_with(": "))
            name = name_before(lead.size() - 2);
        if (!is_credential_name(name) || rest.starts_with("=="))
            return;
        if (rest.front() == '>') {
            const auto value = before_any(rest.substr(1, 200), "<\n {");
            return hide(at + 1, lead.ends_with('<') && rest.substr(1 + value.size()).starts_with("</")
                                    ? value.size()
                                    : 0);
        }
        // YAML's value on the next line.
        if (const auto line = before(rest.substr(0, 8), "\n");
            is_one_of(trim(line), {": >", ": >-", ": |", ": |-"}))
            return look_at_value(
                name, std::min(text_.find_first_not_of(" \n", at + line.size()), text_.size()), false);
        const auto start =
            std::min(text_.substr(0, at + 80).find_first_not_of(":=>|?, \t\r\nb", at), text_.size());
        if (start < text_.size() && is_quote(text_[start]) && (rest.front() != '?' || rest.starts_with("??")))
            return look_at_value(name, start, false);
        if (rest.front() == ':' || rest.front() == '=') {
            const auto bare =
                std::min(text_.substr(0, at + 80).find_first_not_of(":=> \t", at), text_.size());
            if (const auto scheme = before(text_.substr(bare, 7), " ");
                is_one_of(scheme, {"basic", "bearer"}))
                return look_at_value(name, bare + scheme.size() + 1, false);
            look_at_value(name, bare,
                          bare == at + 1 && rest.front() == '=' &&
                              (lead.ends_with(';') || is_variables_name(name)));
        }
    }

    static bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }

    static bool is_variables_name(std::string_view name) {
        return name.starts_with('_') || name.starts_with("--") ||
               std::ranges::none_of(name, [](char c) { return c >= 'a'; });
    }

    /// `is_setting` says that what follows is no code, even without quotes.
    void look_at_value(std::string_view name, std::size_t start, bool is_setting) {
        const auto rest = before_any(text_.substr(std::min(start, text_.size()), 4096), "\r\n");
        if (rest.empty() || !is_quote(rest.front())) {
            const auto value = before_any(rest, is_setting ? " \t\"'&;" : " \t\"'&");
            const auto following = trim(rest.substr(value.size()));
            if (value.size() >= 6 && value.find_first_of("(){}[]<>;,|") == std::string_view::npos &&
                !value.starts_with('$') && !contains(value, "env.") &&
                (is_setting ||
                 ((following.empty() || text_[start - 1] == '=' || following.starts_with("//") ||
                   includes(std::string_view("#;\"'&"), following.front())) &&
                  is_no_identifier(name, value))))
                hide(start, value.size());
            return;
        }
        std::size_t end = 1;
        while (end < rest.size() && rest[end] != rest.front())
            end += rest[end] == '\\' ? 2 : 1;
        // Not every format knows escapes.
        end = end < rest.size() ? end : rest.find(rest.front(), 1);
        if (end < rest.size() && is_literal_secret(name, rest.substr(1, end - 1)))
            hide(start + 1, end - 1);
    }

    static bool is_password_name(std::string_view name) {
        return contains(lowercase(name), "pass") || contains(lowercase(name), "secret");
    }

    /// Not a template, the code between two strings, or an option such as `credentials: "include"`.
    static bool is_literal_secret(std::string_view name, std::string_view value) {
        const bool is_template = contains(after(value, "${"), "}") || contains(after(value, "{{"), "}}");
        if (value.size() < 4 || is_template || value.starts_with(' ') || value.starts_with(", "))
            return false;
        if (is_password_name(name) || is_variables_name(name) || lowercase(name).ends_with("key"))
            return !is_one_of(lowercase(value), {"password", "secret"});
        return std::ranges::any_of(value, is_digit) || (value.size() >= 12 && !contains(value, " "));
    }

    static bool is_no_identifier(std::string_view name, std::string_view value) {
        if (is_made_of(value, "_.") &&
            is_credential_name(is_password_name(name) ? value : trim(value, "0123456789")))
            return false;
        return std::ranges::any_of(value, is_digit) ||
               (is_password_name(name) && is_made_of(value, "-!") && lowercase(value) == value &&
                !is_one_of(value,
                           {"string", "undefined", "boolean", "unknown", "number", "object", "required"}));
    }

    std::string_view text_;
    std::string result_;
    std::size_t copied_ = 0;
};

} // namespace detail

inline std::string redact_source(std::string_view text) {
    detail::file_redactor redactor(text);
    redactor.look_at_line(0);
    return redactor.run();
}

} // namespace cruft::secrets
