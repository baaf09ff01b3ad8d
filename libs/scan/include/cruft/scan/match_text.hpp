#pragma once

#include <cruft/scan/rules.hpp>

namespace cruft::scan {

/// Where in a file's text a rule holds.
struct hit {
    const rule* by;
    std::size_t start;
    std::size_t end;
    std::string meaning{}; ///< What the names in it stand for, which can change while its text does not.
};

struct text_matches {
    std::vector<hit> hits;
    std::vector<const rule*> need_syntax; ///< Those whose keyword is there, in the order of the rules.
};

namespace detail {

inline bool is_in_comment_line(std::string_view text, std::size_t at) {
    const auto reach = std::min<std::size_t>(at, 200);
    const auto line = trim(after_last(text.substr(at - reach, reach), "\n"));
    return line.starts_with('#') || line.starts_with("//");
}

/// A match of `length` at a keyword, with the beginning of the name that the keyword is part of.
inline std::string_view with_whole_name(std::string_view text, std::size_t at, std::size_t length) {
    constexpr std::size_t longest_name = 80;
    auto start = at;
    while (start > 0 && at - start < longest_name && is_made_of(text.substr(start - 1, 1), "_-"))
        --start;
    return text.substr(start, at - start + length);
}

} // namespace detail

/// One pass over the whole text, so that no match is lost at the edge of a chunk.
inline text_matches match_text(const rule_set& set, std::string_view path, std::string_view text,
                               std::optional<language> written_in) {
    text_matches found;
    // For each rule, the offset below which its keywords need no second look.
    std::vector<std::optional<std::size_t>> settled(set.rules.size());
    set.keywords.find_in(text, [&](std::size_t index, std::size_t at) {
        const auto& each = set.rules[index];
        auto& until = settled[index];
        if (!until)
            until = each.covers(path, written_in) ? 0 : SIZE_MAX;
        if (at < *until)
            return;
        const auto match = each.at_keyword ? each.at_keyword.at(text, at) : pattern::match{};
        if (!match)
            return;
        until = at + match->whole.size();
        if (!each.languages.empty()) {
            if (each.calls.empty() && each.settings.empty() && !each.accepts(match->group))
                return;
            if (!each.needs || each.needs.found_in(text))
                found.need_syntax.push_back(&each);
            until = SIZE_MAX;
        } else if (each.accepts(match->group) &&
                   each.accepts_assignment(detail::with_whole_name(text, at, match->whole.size())) &&
                   (each.kind == category::secret || !detail::is_in_comment_line(text, at))) {
            const auto start = static_cast<std::size_t>(match->group.data() - text.data());
            found.hits.push_back({&each, start, start + match->group.size()});
        }
    });
    std::ranges::sort(found.need_syntax);
    return found;
}

} // namespace cruft::scan
