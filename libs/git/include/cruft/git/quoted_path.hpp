#pragma once

#include <cruft/core/text/strings.hpp>

namespace cruft::git {

/// Reads the name that `text` starts with, which git has quoted as C does: `"gr\303\274n.txt"`. Nothing if it
/// is not well formed.
inline std::optional<std::string> unquote_path(std::string_view text) {
    constexpr std::string_view letters = "abfnrtv\"\\", meanings = "\a\b\f\n\r\t\v\"\\";
    if (!text.starts_with('"'))
        return std::nullopt;
    std::string name;
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == '"')
            return name;
        if (text[at] != '\\') {
            name += text[at];
            continue;
        }
        const auto escape = text.substr(at + 1, 3);
        if (escape.size() == 3 && escape.find_first_not_of("01234567") == std::string_view::npos &&
            escape[0] < '4') {
            name += static_cast<char>((escape[0] - '0') * 64 + (escape[1] - '0') * 8 + (escape[2] - '0'));
            at += 3;
        } else if (!escape.empty() && includes(letters, escape[0])) {
            name += meanings[letters.find(escape[0])];
            ++at;
        } else {
            break;
        }
    }
    return std::nullopt;
}

} // namespace cruft::git
