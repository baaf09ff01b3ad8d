#pragma once

#include <cruft/runs/run.hpp>
#include <cruft/scan/language.hpp>

namespace cruft::verify {

/// Reads the summaries of test runners out of a stream, as it passes. Several add up, as in a monorepo.
class summary_reader {
public:
    runs::test_counts counts;
    bool found_none = false; ///< A runner said that there was nothing to run.
    bool lacks_runner = false;
    bool lacks_module = false;

    void feed(std::string_view piece) {
        for (const char c : piece) {
            if (c == '\n')
                finish();
            else if (in_escape_ || c == '\x1b')
                in_escape_ = c < '@' || c == '[';
            else if (line_.size() < longest_line)
                line_ += c;
        }
    }

    void finish() {
        read(without_suffix(line_, "\r"));
        line_.clear();
        in_escape_ = false;
    }

private:
    static constexpr std::size_t longest_line = 1000;

    static std::optional<std::uint64_t> number(std::string_view text) {
        return parse_number<std::uint32_t>(text);
    }

    /// "1 failed, 2 passed", "1 failed | 2 passed (3)" and "2 passing (5ms)".
    static std::optional<runs::test_counts> read_tallies(std::string_view text) {
        std::optional<runs::test_counts> found;
        const auto words = split(text, ' ');
        for (std::size_t index = 1; index < words.size(); ++index) {
            const auto count = number(words[index - 1]);
            const auto word = trim(words[index], ",|");
            if (!count)
                continue;
            found = found.value_or(runs::test_counts());
            if (is_one_of(word, {"passed", "passing", "xpassed"}))
                found->passed += *count;
            else if (is_one_of(word, {"failed", "failing", "error", "errors"}))
                found->failed += *count;
            else if (is_one_of(word, {"skipped", "todo", "pending", "xfailed"}))
                found->skipped += *count;
        }
        return found;
    }

    void read(std::string_view whole) {
        auto line = trim(whole);
        // pnpm, turbo and their like put the package's name before each line.
        for (const char* prefix : {" test: ", ":test: "})
            if (contains(line, prefix) && !contains(before(line, prefix), " "))
                line = trim(after(line, prefix));
        for (const char* phrase :
             {"No tests found", "No test files found", "No test suite found", "no tests ran",
              "must contain at least one test", "NO TESTS RAN", "matched no packages"})
            found_none = found_none || contains(line, phrase);
        lacks_runner = lacks_runner || line.ends_with("No module named pytest") ||
                       contains(line, "npx canceled due to missing packages");
        lacks_module =
            lacks_module || contains(line, "Cannot find module") || contains(line, "Cannot find package");
        read_go(line);
        read_node(line, !whole.starts_with(' '));
        read_unittest(line);
        const auto second = before(after(line, " "), " ");
        const auto inner = trim(line, "= ");
        const bool is_jest_or_vitest = line.starts_with("Tests: ") || line.starts_with("Tests  ");
        const auto time = before(after_last(inner, " in "), " ");
        const bool is_pytest =
            number(before(inner, " ")) && time.ends_with('s') && contains(time, ".") &&
            is_digit(time.front()) &&
            std::ranges::all_of(split(before(inner, " in "), ','),
                                [](std::string_view tally) { return split(trim(tally), ' ').size() == 2; });
        const bool is_mocha = number(before(line, " ")) &&
                              is_one_of(second, {"passing", "failing", "pending"}) &&
                              split(line, ' ').size() <= 3;
        const bool is_ava =
            number(before(line, " ")) && is_one_of(second, {"test", "tests"}) && split(line, ' ').size() == 3;
        if (is_jest_or_vitest || is_pytest || is_mocha || is_ava)
            counts += read_tallies(is_ava ? concat(before(line, " "), ' ', after_last(line, " "))
                                          : std::string(inner))
                          .value_or(runs::test_counts());
    }

    /// A test that does not end its own line leaves go's mark in the middle of one.
    void read_go(std::string_view line) {
        if (!line.ends_with("s)"))
            return;
        counts.passed += contains(line, "--- PASS: ") ? 1U : 0U;
        counts.failed += contains(line, "--- FAIL: ") ? 1U : 0U;
        counts.skipped += contains(line, "--- SKIP: ") ? 1U : 0U;
    }

    /// node:test and tape: `# tests 3`, and then a line for each count. Node counts a file that declares no
    /// test as one that passed.
    void read_node(std::string_view line, bool is_outermost) {
        const auto name = line.starts_with("ok ")       ? after(line, " - ")
                          : line.starts_with("\u2714 ") ? before(after(line, " "), " (")
                                                        : "";
        if (is_outermost && scan::language_of(name) && (name.starts_with('/') || !contains(name, " ")) &&
            !had_subtests_)
            ++bare_files_;
        if ((!is_outermost && line.starts_with("1..")) || line.starts_with("\u25B6 "))
            had_subtests_ = true;
        else if (is_outermost && (!name.empty() || line.starts_with("not ok ")))
            had_subtests_ = false;
        const bool is_marked = line.starts_with("# ") || line.starts_with("\u2139 ");
        const auto key = before(after(line, " "), " ");
        const auto count = is_marked ? number(trim(after(after(line, " "), " "))) : std::nullopt;
        in_summary_ = count && (key == "tests" || in_summary_);
        if (!in_summary_)
            return;
        if (key == "pass")
            counts.passed += *count - std::min(*count, std::exchange(bare_files_, 0));
        counts.failed += is_one_of(key, {"fail", "cancelled"}) ? *count : 0;
        counts.skipped += is_one_of(key, {"skipped", "todo", "skip"}) ? *count : 0;
    }

    /// "Ran 3 tests in 0.1s", and then "OK (skipped=1)" or "FAILED (failures=1, errors=1)".
    void read_unittest(std::string_view line) {
        if (line.starts_with("Ran ") && contains(line, " in "))
            ran_ = number(before(after(line, " "), " "));
        if (!ran_ || !is_one_of(before(line, " "), {"OK", "FAILED"}))
            return;
        runs::test_counts found;
        for (const auto part : split(before(after(line, "("), ")"), ','))
            (is_one_of(trim(before(part, "=")), {"skipped", "expected failures"}) ? found.skipped
                                                                                  : found.failed) +=
                number(after(part, "=")).value_or(0);
        found.passed = *ran_ - std::min(*ran_, found.failed + found.skipped);
        counts += found;
        ran_.reset();
    }

    std::string line_;
    bool in_escape_ = false, in_summary_ = false, had_subtests_ = false;
    std::uint64_t bare_files_ = 0;
    std::optional<std::uint64_t> ran_;
};

} // namespace cruft::verify
