#pragma once

#include <cruft/core/text/strings.hpp>

namespace cruft {

/// One word for sh, bash or zsh, always in quotes.
inline std::string sh_quote(std::string_view text) {
    return concat('\'', replace_all(text, "'", R"('\'')"), '\'');
}

inline std::string fish_quote(std::string_view text) {
    return concat('\'', replace_all(replace_all(text, "\\", R"(\\)"), "'", R"(\')"), '\'');
}

/// One word of a command for a person to paste, quoted only where it has to be.
inline std::string shell_word(std::string_view text) {
    const bool plain = !text.empty() && !text.starts_with('=') && is_made_of(text, "@%+=:,./_-");
    return plain ? std::string(text) : sh_quote(text);
}

inline std::string shell_command(const strings& words) {
    strings quoted;
    for (const auto& word : words)
        quoted.push_back(shell_word(word));
    return join(quoted, " ");
}

} // namespace cruft
