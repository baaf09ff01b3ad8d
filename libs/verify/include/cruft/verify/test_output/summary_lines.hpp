#pragma once

#include <cruft/runs/run.hpp>

#include <re2/re2.h>
#include <re2/set.h>

#include <deque>

// The lines in which test runners sum up. To read another runner, add its line to `summary_patterns`.
namespace cruft::verify {

/// Each pattern matches a whole trimmed line, or two in a row. Its groups say what a number means:
///   passed, failed, skipped
///   ran, total    passed and failed together, or all three. The one that has no group gets the rest.
///   tallies       a list such as "1 failed, 2 passed" or "failures=1, skipped=1"
///   browser       the line is progress, and replaces the last one with that name
/// A line such as "0 failed" must not match, since alone it would read as a summary of zero tests.
inline constexpr std::array summary_patterns{
    // jest; vitest and japa
    R"(Tests: +(?P<tallies>.*\d+ total))",
    R"(Tests  +(?P<tallies>\d+ .*\(\d+\)))",
    // mocha, and what has its reporters: cypress, hardhat, tap up to 16
    R"((?P<tallies>\d+ passing|[1-9]\d* (?:failing|pending))(?: \(\S+\))?)",
    // tap up to 16, when it is terse
    R"(Asserts: +(?P<tallies>.*)of \d+)",
    // ava, lab, karma-mocha-reporter
    R"((?:✔ )?(?P<passed>\d+) tests? (?:passed|completed?)(?: \((?P<skipped>\d+) skipped\))?)",
    R"((?:✖ )?(?P<failed>[1-9]\d*) tests? failed)",
    R"((?:ℹ )?(?P<skipped>[1-9]\d*) tests? (?:skipped|todo))",
    R"((?P<failed>\d+) of (?P<ran>\d+) tests failed(?: \((?P<skipped>\d+) skipped\))?)",
    // bun
    R"((?P<tallies>\d+ pass|[1-9]\d* (?:fail|skip|todo)))",
    // playwright
    R"((?P<tallies>[1-9]\d* (?:passed|failed|flaky|skipped))(?: \([\d.]+[a-z]+\))?)",
    // deno, and its older form
    R"((?:ok|FAILED) \| (?P<tallies>\d+ passed.*))",
    R"(test result: (?:ok|FAILED)\. (?P<tallies>\d+ passed.*))",
    // jasmine
    R"((?P<total>\d+) specs?, (?P<failed>\d+) failures?(?:, (?P<skipped>\d+) pending specs?)?)",
    // karma
    R"((?P<browser>.+): Executed (?P<ran>\d+) of \d+(?: \((?P<failed>\d+) FAILED\))?(?: \(skipped (?P<skipped>\d+)\))?.*)",
    // uvu
    R"(Total: +(?P<ran>\d+)\nPassed: +(?P<passed>\d+))",
    R"(Passed: +\d+\nSkipped: +(?P<skipped>\d+))",
    // tap-spec
    R"(total: +(?P<ran>\d+)\npassing: +(?P<passed>\d+))",
    // cucumber
    R"(\d+ scenarios?(?: \((?P<tallies>.*)\))?\n\d+ steps?(?: \(.*\))?)",
    // pytest; unittest
    R"((?:=+ )?(?P<tallies>\d+ \w+(?:, \d+ \w+(?: passed)?)*) in \d+\.\d+s(?: \([\d:]+\))?(?: =+)?)",
    R"(Ran (?P<total>\d+) tests? in \S+\n(?:OK|FAILED)(?: \((?P<tallies>.*)\))?)",
};

struct summary_line {
    runs::test_counts counts;
    std::optional<std::string> browser;
};

namespace detail {

inline std::uint64_t count_in(std::string_view text) {
    return parse_number<std::uint32_t>(text).value_or(0);
}

inline void add_tally(runs::test_counts& counts, std::string_view outcome, std::uint64_t count) {
    if (is_one_of(outcome, {"pass", "passed", "passing", "xpassed", "flaky"}))
        counts.passed += count;
    else if (is_one_of(outcome, {"fail", "failed", "failing", "failures", "error", "errors", "cancelled",
                                 "unexpected successes"}))
        counts.failed += count;
    else if (is_one_of(outcome,
                       {"skip", "skipped", "todo", "pending", "ignored", "xfailed", "expected failures"}))
        counts.skipped += count;
}

/// "1 failed, 2 passed", "1 failed | 2 passed (3)", "failures=1, errors=1" or "pass: 2, fail: 1".
inline runs::test_counts read_tallies(std::string_view text) {
    runs::test_counts counts;
    const auto list = replace_all(replace_all(text, "|", ","), ";", ",");
    for (const auto part : split(list, ',')) {
        const auto tally = trim(part);
        if (const auto outcome = before_any(tally, "=:"); outcome != tally)
            add_tally(counts, outcome, count_in(trim(tally.substr(outcome.size() + 1))));
        else
            add_tally(counts, before(after(tally, " "), " "), count_in(before(tally, " ")));
    }
    return counts;
}

class summary_table {
public:
    summary_table() {
        for (const char* source : summary_patterns) {
            const auto anchored = concat("(?:^|\\n)", source, '$');
            if (!patterns_.emplace_back(anchored, options()).ok() || all_.Add(anchored, nullptr) < 0)
                throw error(failure::internal, "a summary's pattern is wrong: ", source);
        }
        if (!all_.Compile())
            throw error(failure::internal, "the summaries' patterns are too large");
    }

    std::optional<summary_line> read(const std::string& lines) const {
        std::vector<int> matching;
        if (!all_.Match(lines, &matching))
            return std::nullopt;
        auto groups = groups_of(patterns_.at(std::ranges::min(matching)), lines);
        summary_line found{read_tallies(groups["tallies"]), std::nullopt};
        if (groups.contains("browser"))
            found.browser = groups["browser"];
        auto& rest = groups.contains("passed") ? found.counts.failed : found.counts.passed;
        found.counts += {count_in(groups["passed"]), count_in(groups["failed"]), count_in(groups["skipped"])};
        const auto all = count_in(groups["ran"]) + count_in(groups["total"]);
        const auto known =
            found.counts.passed + found.counts.failed + (groups["total"].empty() ? 0 : found.counts.skipped);
        rest += all - std::min(all, known);
        return found;
    }

private:
    static RE2::Options options() { return RE2::Latin1; }

    static std::map<std::string, std::string> groups_of(const RE2& pattern, const std::string& lines) {
        std::vector<re2::StringPiece> parts(pattern.NumberOfCapturingGroups() + 1);
        pattern.Match(lines, 0, lines.size(), RE2::UNANCHORED, parts.data(), static_cast<int>(parts.size()));
        std::map<std::string, std::string> groups;
        for (const auto& [name, index] : pattern.NamedCapturingGroups())
            groups[name].assign(parts.at(index).begin(), parts.at(index).end());
        return groups;
    }

    std::deque<RE2> patterns_;
    RE2::Set all_{options(), RE2::UNANCHORED};
};

} // namespace detail

/// Both lines are trimmed; `previous` is the last before `line` that was not blank.
inline std::optional<summary_line> read_summary_line(std::string_view previous, std::string_view line) {
    static const detail::summary_table table;
    if (std::ranges::none_of(line, is_digit) && line != "OK")
        return std::nullopt;
    return table.read(concat(previous, '\n', line));
}

} // namespace cruft::verify
