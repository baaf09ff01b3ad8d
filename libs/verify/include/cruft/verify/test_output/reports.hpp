#pragma once

#include <cruft/verify/test_output/tap.hpp>

namespace cruft::verify {

/// Counts the tests in reports for machines: JUnit's XML, and the JSON of jest, vitest and mocha.
class report_reader {
public:
    std::optional<runs::test_counts> counts;
    strings plain_files; ///< As in `tap_reader`.

    /// `line` is trimmed.
    void read(std::string_view line) {
        if (line.starts_with('<'))
            read_xml(line);
        else if (line.starts_with("{\"num"))
            read_jest(line);
        else
            read_mocha(line);
    }

private:
    runs::test_counts& sum() { return counts ? *counts : counts.emplace(); }

    void read_xml(std::string_view line) {
        for (const auto tag : split(line, '<')) {
            const auto name = before_any(tag, " />");
            if (is_one_of(name, {"testsuites", "testsuite"}))
                sum();
            else if (name == "testcase" && counts)
                begin_case(before(after(tag, " name=\""), "\""));
            else if (is_one_of(name, {"failure", "error"}))
                end_case(&runs::test_counts::failed);
            else if (name == "skipped" || tag.starts_with("property name=\"skip\""))
                end_case(&runs::test_counts::skipped);
        }
    }

    /// A case has passed unless an element inside it says otherwise.
    void begin_case(std::string_view name) {
        constexpr std::size_t most = 100;
        is_case_passing_ = !names_test_file(name);
        if (is_case_passing_)
            ++sum().passed;
        else if (plain_files.size() < most)
            plain_files.emplace_back(name);
    }

    void end_case(std::uint64_t runs::test_counts::*outcome) {
        if (!std::exchange(is_case_passing_, false))
            return;
        --sum().passed;
        ++(sum().*outcome);
    }

    /// The counts stand at the start of its one long line.
    void read_jest(std::string_view line) {
        const auto count = [&](std::string_view kind) {
            return detail::count_in(before(after(line, concat("\"num", kind, "Tests\":")), ","));
        };
        if (contains(line, "\"numPassedTests\":"))
            sum() += {count("Passed"), count("Failed"), count("Pending") + count("Todo")};
    }

    void read_mocha(std::string_view line) {
        const bool follows_stats = std::exchange(has_opened_stats_, line == "\"stats\": {");
        in_stats_ =
            (follows_stats && line.starts_with("\"suites\": ")) || (in_stats_ && line.starts_with('"'));
        if (!in_stats_)
            return;
        const auto key = trim(before(line, ":"), "\"");
        detail::add_tally(sum(), key == "passes" ? "passed" : key,
                          detail::count_in(trim(after(line, ":"), " ,")));
    }

    bool is_case_passing_ = false, has_opened_stats_ = false, in_stats_ = false;
};

} // namespace cruft::verify
