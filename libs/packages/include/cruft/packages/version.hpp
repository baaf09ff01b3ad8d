#pragma once

#include <cruft/core/text/strings.hpp>

#include <array>
#include <compare>
#include <cstdint>

namespace cruft::packages {

/// A semantic version. Build metadata has no part in its order, and is dropped.
struct version {
    std::array<std::uint64_t, 3> numbers{};
    std::string prerelease{};

    /// Takes what npm's loose mode does: a leading `v` or `=`, and a prerelease without its hyphen.
    static std::optional<version> parse(std::string_view text) {
        text = before(trim(text), "+");
        text.remove_prefix(std::min(text.find_first_not_of("v= "), text.size()));
        version result;
        for (auto& number : result.numbers) {
            const auto digits = std::string_view(text.begin(), std::ranges::find_if_not(text, is_digit));
            const auto value = parse_number<std::uint64_t>(digits);
            text.remove_prefix(digits.size());
            const bool is_last = &number == &result.numbers.back();
            if (!value || (!is_last && !text.starts_with('.')))
                return std::nullopt;
            number = *value;
            text.remove_prefix(is_last ? 0 : 1);
        }
        if (text.empty())
            return result;
        result.prerelease = without_prefix(text, "-");
        if (!is_made_of(result.prerelease, ".-") || includes(split(result.prerelease, '.'), ""))
            return std::nullopt;
        return result;
    }

    std::string text() const {
        return concat(numbers[0], '.', numbers[1], '.', numbers[2], prerelease.empty() ? "" : "-",
                      prerelease);
    }

    std::strong_ordering operator<=>(const version& other) const {
        if (const auto order = numbers <=> other.numbers; order != 0)
            return order;
        if (prerelease.empty() || other.prerelease.empty())
            return prerelease.empty() <=> other.prerelease.empty();
        const auto mine = split(prerelease, '.'), theirs = split(other.prerelease, '.');
        return std::lexicographical_compare_three_way(mine.begin(), mine.end(), theirs.begin(), theirs.end(),
                                                      compare_identifiers);
    }

    bool operator==(const version& other) const { return (*this <=> other) == 0; }

private:
    /// Numbers come before words, and are compared as text so that none is too long.
    static std::strong_ordering compare_identifiers(std::string_view left, std::string_view right) {
        const bool left_is_number = std::ranges::all_of(left, is_digit),
                   right_is_number = std::ranges::all_of(right, is_digit);
        if (left_is_number != right_is_number)
            return right_is_number <=> left_is_number;
        if (!left_is_number)
            return left <=> right;
        for (auto* digits : {&left, &right})
            digits->remove_prefix(std::min(digits->find_first_not_of('0'), digits->size()));
        return std::pair(left.size(), left) <=> std::pair(right.size(), right);
    }
};

/// Whether two texts are one version, as "1.0.0" and "v1.0.0+build" are.
inline bool same_version(std::string_view left, std::string_view right) {
    return left == right || (version::parse(left) && version::parse(left) == version::parse(right));
}

} // namespace cruft::packages
