#pragma once

#include <cruft/core/error.hpp>

#include <numeric>

namespace cruft {

/// The number of insertions, deletions, replacements and swaps of neighbours that turn one word into the
/// other.
inline std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> older(to.size() + 1), previous(to.size() + 1), row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= from.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            row[j] = std::min(
                {previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

/// ` (did you mean "x"?)` for the nearest candidate, or nothing if none is near.
template <class Range>
std::string suggestion(std::string_view word, const Range& candidates) {
    std::string_view best;
    std::size_t best_distance = std::clamp<std::size_t>(word.size() / 2, 1, 2) + 1;
    for (const std::string_view candidate : candidates) {
        const auto distance =
            word.size() > 3 && candidate.starts_with(word) ? 1 : edit_distance(word, candidate);
        if (distance < best_distance && !candidate.empty()) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best.empty() ? "" : concat(" (did you mean \"", best, "\"?)");
}

/// The value that the user named; `what` says what kind of thing it is.
template <named_enum Enum>
Enum choose(std::string_view name, std::string_view what) {
    if (const auto value = from_name<Enum>(name))
        return *value;
    throw error(failure::usage, "unknown ", what, " \"", name,
                "\"; supported: ", join(names_of(Enum{}), ", "), suggestion(name, names_of(Enum{})));
}

} // namespace cruft
