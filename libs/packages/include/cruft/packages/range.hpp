#pragma once

#include <cruft/packages/version.hpp>

namespace cruft::packages {

/// A range of versions as package.json writes it, such as `^1.2 || 2.0.0 - 2.4`.
class range {
public:
    static std::optional<range> parse(std::string_view text) {
        range result;
        const auto alternatives = replace_all(text, "||", "|");
        for (const auto alternative : split(alternatives, '|'))
            if (!parse_bounds(words_of(alternative), result.alternatives_.emplace_back()))
                return std::nullopt;
        return result;
    }

    /// A prerelease is only admitted by a range that names a prerelease of the same three numbers.
    bool admits(const version& candidate) const {
        return std::ranges::any_of(alternatives_, [&](const bounds& all) {
            const auto invites = [&](const bound& each) {
                return !each.limit.prerelease.empty() && each.limit.numbers == candidate.numbers;
            };
            return std::ranges::all_of(all, [&](const bound& each) { return each.admits(candidate); }) &&
                   (candidate.prerelease.empty() || std::ranges::any_of(all, invites));
        });
    }

private:
    struct bound {
        version limit;
        bool is_lower;
        bool inclusive;

        bool admits(const version& candidate) const {
            return candidate == limit ? inclusive : (candidate > limit) == is_lower;
        }
    };
    using bounds = std::vector<bound>;

    /// A version of which only the first `given` numbers are written.
    struct partial {
        version floor;
        std::size_t given = 0;

        /// The lowest version that differs in the first `kept` numbers.
        version ceiling(std::size_t kept) const {
            version next{{}, "0"};
            std::copy_n(floor.numbers.begin(), kept, next.numbers.begin());
            ++next.numbers.at(kept - 1);
            return next;
        }
    };

    /// An operator that stands apart is joined to its version.
    static strings words_of(std::string_view text) {
        strings words;
        for (const auto word : split(trim(text), ' ')) {
            if (!words.empty() && words.back().find_first_not_of("<>=~^") == std::string::npos)
                words.back() += word;
            else if (!word.empty())
                words.emplace_back(word);
        }
        return words;
    }

    static std::optional<partial> parse_partial(std::string_view text) {
        if (const auto whole = version::parse(text))
            return partial{*whole, 3};
        partial result;
        const auto fields = split(without_prefix(text, "v"), '.');
        bool is_open = false;
        for (const auto field : fields) {
            const auto number = parse_number<std::uint64_t>(field);
            if (fields.size() > 3 || (!number && !is_one_of(field, {"x", "X", "*"})))
                return std::nullopt;
            is_open = is_open || !number;
            if (!is_open)
                result.floor.numbers.at(result.given++) = *number;
        }
        return result;
    }

    static bool parse_bounds(const strings& words, bounds& all) {
        if (words.size() == 3 && words[1] == "-")
            return parse_bounds({">=" + words[0], "<=" + words[2]}, all);
        for (const std::string_view word : words) {
            const auto sign = word.substr(0, word.find_first_not_of("<>=~^"));
            const auto operand = parse_partial(word.substr(sign.size()));
            if (!operand || !is_one_of(sign, {"", "=", "<", "<=", ">", ">=", "~", "~>", "^"}))
                return false;
            add_bounds(sign, *operand, all);
        }
        return true;
    }

    static void add_bounds(std::string_view sign, const partial& operand, bounds& all) {
        const auto& [floor, given] = operand;
        if (given == 0) {
            if (sign == "<" || sign == ">")
                all.push_back({{{}, "0"}, false, false});
        } else if (sign == "<") {
            all.push_back({given == 3 ? floor : version{floor.numbers, "0"}, false, false});
        } else if (sign == ">") {
            all.push_back({given == 3 ? floor : version{operand.ceiling(given).numbers}, true, given < 3});
        } else {
            if (sign != "<=")
                all.push_back({floor, true, true});
            if (sign != ">=")
                all.push_back(upper_bound(sign, operand));
        }
    }

    static bound upper_bound(std::string_view sign, const partial& operand) {
        auto kept = operand.given;
        if (sign == "^") {
            std::size_t first_nonzero = 0;
            while (first_nonzero < 2 && operand.floor.numbers.at(first_nonzero) == 0)
                ++first_nonzero;
            kept = std::min(kept, first_nonzero + 1);
        } else if (sign.starts_with('~'))
            kept = std::min<std::size_t>(kept, 2);
        else if (kept == 3)
            return {operand.floor, false, true};
        return {operand.ceiling(kept), false, false};
    }

    std::vector<bounds> alternatives_;
};

} // namespace cruft::packages
