#pragma once

#include <cruft/secrets/redact.hpp>

#include <bitset>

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
            if (kind == trigger::assignment)
                look_after_name(at);
            else if (kind == trigger::line_end)
                look_at_line(at + 1);
            else if (kind == trigger::prefix && (at == 0 || !is_alphanumeric(text_[at - 1])))
                look_at_word(at);
        }
        return std::move(result_.append(text_.substr(copied_)));
    }

    /// A line of a key whose heading may be out of sight, as in a diff.
    void look_at_line(std::size_t start) {
        const auto rest = text_.substr(start, 200);
        const auto indent = std::min(rest.find_first_not_of(" \t-"), rest.size());
        const auto body = rest.substr(indent, run_of(rest.substr(indent), "+/"));
        const auto next = start + indent + body.size();
        const auto length = body.size() - (body.size() % 2 == 1 && body.starts_with('+') ? 1 : 0);
        if ((length == 64 || length == 70) &&
            (next == text_.size() || text_[next] == '\r' || text_[next] == '\n') &&
            std::ranges::any_of(body, is_upper) && std::ranges::any_of(body, [](char c) { return c >= 'a'; }))
            hide(next - length, length);
    }

private:
    enum class trigger : std::uint8_t { none, prefix, assignment, line_end };

    static std::array<trigger, 256> trigger_table() {
        std::array<trigger, 256> table{};
        for (const auto& format : token_formats)
            table.at(format.prefix.front()) = trigger::prefix;
        table['-'] = table['B'] = trigger::prefix;
        table[':'] = table['='] = trigger::assignment;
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
        if (const auto token = provider_token(rest)) {
            hide(at, token->length);
        } else if (rest.starts_with("-----BEGIN ") && contains(rest.substr(0, 48), "PRIVATE KEY")) {
            hide_key(at + std::min(rest.substr(0, 64).find("-----", 5), std::size_t{64}));
        } else if (rest.starts_with("Bearer ") || rest.starts_with("Basic ")) {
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
            next += length > 0 ? length : body[next] == '\\' ? 2 : 1;
        }
    }

    std::string_view name_before(std::size_t at) const {
        const auto reach = std::min<std::size_t>(at, 80);
        auto lead = text_.substr(at - reach, reach);
        while (!lead.empty() &&
               (lead.back() == ' ' || lead.back() == '"' || lead.back() == '\'' || lead.back() == ']'))
            lead.remove_suffix(1);
        auto start = lead.size();
        while (start > 0 &&
               (is_alphanumeric(lead[start - 1]) || lead[start - 1] == '_' || lead[start - 1] == '-'))
            --start;
        return lead.substr(start);
    }

    void look_after_name(std::size_t at) {
        if (const auto found = url_credentials(text_.substr(at)))
            return hide(at + found->offset, found->length);
        auto name = name_before(at);
        // `password: string = "..."`
        if (const auto lead = text_.substr(0, static_cast<std::size_t>(name.data() - text_.data()));
            is_one_of(name, {"string", "str"}) && lead.ends_with(": "))
            name = name_before(lead.size() - 2);
        if (!is_credential_name(name) || text_.substr(at).starts_with("=="))
            return;
        const auto start = std::min(text_.substr(0, at + 80).find_first_not_of(":=> \t", at), text_.size());
        const auto rest = before_any(text_.substr(start, 4096), "\r\n");
        if (!rest.empty() && includes(std::string_view("\"'`"), rest.front())) {
            const auto value = before(rest.substr(1), rest.substr(0, 1));
            if (value.size() >= 4 && value.size() + 1 < rest.size() && !value.starts_with("${") &&
                !value.starts_with(' '))
                hide(start + 1, value.size());
        } else if (const auto value = before_any(rest, " \t\"'&");
                   is_bare_secret(name, value, start == at + 1 && text_[at] == '=')) {
            hide(start, value.size());
        }
    }

    /// Without quotes it could be code, unless it looks like a variable's setting, or like no name.
    static bool is_bare_secret(std::string_view name, std::string_view value, bool is_tight) {
        if (value.size() < 6 || value.find_first_of("(){}[]<>;,|") != std::string_view::npos ||
            value.starts_with('$') ||
            is_one_of(value, {"string", "undefined", "boolean", "unknown", "number", "object", "required"}) ||
            contains(value, "env."))
            return false;
        if (is_tight && (name.starts_with('_') || name.starts_with("--") ||
                         std::ranges::none_of(name, [](char c) { return c >= 'a'; })))
            return true;
        return std::ranges::any_of(value, is_digit) ||
               (contains(lowercase(name), "passw") && is_made_of(value, "-!") && lowercase(value) == value &&
                value != "password");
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
