#pragma once

#include <cruft/scan/text.hpp>

#include <map>

namespace cruft::scan {

/// The `cruft-ignore` comments of a file. One counts for its own line, or if it stands alone for the next.
class suppressions {
public:
    explicit suppressions(std::string_view text) {
        constexpr std::string_view marker = "cruft-ignore";
        constexpr std::size_t reach = 200;
        position_finder positions(text);
        for (auto at = text.find(marker); at != std::string_view::npos; at = text.find(marker, at + 1)) {
            const auto lead =
                trim(after_last(text.substr(at - std::min(at, reach), std::min(at, reach)), "\n"));
            const auto rest = before(before(text.substr(at + marker.size(), reach), "\n"), "--");
            const auto is_opener = [&](const char* opener) { return lead.ends_with(opener); };
            if (std::ranges::none_of(std::array{"//", "/*", "#", "--", ";"}, is_opener) ||
                is_in_string(lead, rest))
                continue;
            const bool stands_alone = trim(lead, "/*#<!-;{").empty();
            by_line_.emplace(positions.at(at).line + (stands_alone ? 1 : 0), rest);
        }
    }

    /// A comment that names no rule covers all.
    bool cover(std::uint32_t line, std::string_view rule_id) const {
        const auto [first, last] = by_line_.equal_range(line);
        return std::any_of(first, last, [&](const auto& comment) {
            return trim(comment.second, " \t\r*/}>:").empty() ||
                   contains(lowercase(comment.second), lowercase(rule_id));
        });
    }

private:
    static bool is_in_string(std::string_view lead, std::string_view rest) {
        return std::ranges::any_of(std::string_view("\"'`"), [&](char quote) {
            return std::ranges::count(lead, quote) % 2 == 1 && includes(rest, quote);
        });
    }

    std::multimap<std::uint32_t, std::string_view> by_line_;
};

} // namespace cruft::scan
