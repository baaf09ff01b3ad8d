#pragma once

#include <cruft/core/environment.hpp>

#include <map>

namespace cruft {

using shell_variables = std::map<std::string, std::string, std::less<>>;

/// Splits a script into words, without their quotes. It runs nothing, and knows no grammar: a variable stands
/// for its exported value, or else for the last one that was assigned to it further up.
class shell_words {
public:
    shell_words(std::string_view script, shell_variables& assigned) : rest_(script), assigned_(assigned) {}

    std::optional<std::string> next() {
        for (skip_separators(); rest_.starts_with('#'); skip_separators())
            rest_ = after(rest_, "\n");
        if (rest_.empty())
            return std::nullopt;
        std::string word;
        for (char quote = 0; !rest_.empty() && rest_.front() != '\n' && (quote != 0 || !is_separator());) {
            const char letter = take(1).front();
            if (letter == quote || (quote == 0 && (letter == '"' || letter == '\'')))
                quote = quote == 0 ? letter : '\0';
            else if (letter == '\\' && quote != '\'')
                word += trim(take(1), "\n");
            else if (letter == '$' && quote != '\'')
                word += take_variable();
            else if (letter == '~' && (word.empty() || word.ends_with('=')))
                word += value_of("HOME").value_or("");
            else
                word += letter;
        }
        return word;
    }

private:
    bool is_separator() const { return includes(std::string_view(" \t\r\n;&|()"), rest_.front()); }

    void skip_separators() {
        while (!rest_.empty() && (is_separator() || rest_.starts_with("\\\n")))
            take(1);
    }

    std::string_view take(std::size_t count) {
        const auto taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::optional<std::string> value_of(std::string_view name) const {
        const auto found = assigned_.find(name);
        const auto exported = variable(std::string(name).c_str());
        return exported || found == assigned_.end() ? exported : found->second;
    }

    /// One that is not known stays a `$`, which no path has.
    std::string take_variable() {
        const bool has_braces = rest_.starts_with('{');
        take(has_braces ? 1 : 0);
        const auto is_in_name = [](char letter) { return is_alphanumeric(letter) || letter == '_'; };
        const auto value = value_of(
            take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_in_name) - rest_.begin())));
        const auto change = has_braces ? before_any(rest_, "}\n") : "";
        take(has_braces ? change.size() + 1 : 0);
        const auto fallback = without_prefix(change, ":");
        if (value || !(fallback.starts_with('-') || fallback.starts_with('=')))
            return value.value_or("$");
        // As in ${A:-${B}/c}, whose inner braces end first.
        const auto inner = replace_all(fallback.substr(1), "{", "");
        auto word = shell_words(inner, assigned_).next().value_or("");
        if (contains(fallback, "{")) {
            word += before_any(rest_, "}\n");
            take(before_any(rest_, "}\n").size() + 1);
        }
        return word;
    }

    std::string_view rest_;
    shell_variables& assigned_;
};

} // namespace cruft
