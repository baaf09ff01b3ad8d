#pragma once

#include <cruft/scan/language.hpp>
#include <cruft/verify/test_output/summary_lines.hpp>

// The Test Anything Protocol, as node:test, tap, tape, qunit and many reporters write it, and node:test's
// `spec` reporter, which has the same summary.
namespace cruft::verify {

/// node:test counts a file that declares no test as one test, named after the file.
inline bool names_test_file(std::string_view name) {
    return scan::language_of(name) && (name.starts_with('/') || !contains(name, " "));
}

class tap_reader {
public:
    std::optional<runs::test_counts> summary; ///< The sum of all summaries.
    strings plain_files;                      ///< The first few that passed and declared no test.

    /// The results that have a plan and no summary, counted one by one.
    std::optional<runs::test_counts> listed() const {
        return has_plan_ ? std::optional(points_) : std::nullopt;
    }

    void read(std::string_view whole) {
        const auto line = trim(whole);
        const auto depth = static_cast<std::size_t>(line.data() - whole.data());
        if (!read_summary(line, depth))
            read_result(line, depth);
    }

private:
    static bool is_plan(std::string_view line) {
        return line.starts_with("1..") && parse_number<std::uint32_t>(before(line.substr(3), " "));
    }

    /// `# { total: 3, pass: 3 }`, or a line for each count, as in `# pass 3`, after `# tests 3` or the plan.
    bool read_summary(std::string_view line, std::size_t depth) {
        if (depth == 0 && line.starts_with("# { total: ")) {
            add_summary(detail::read_tallies(trim(line, "#{} ")));
            return true;
        }
        const auto comment = line.starts_with("# ") || line.starts_with("\u2139 ") ? after(line, " ") : "";
        const auto outcome = before(comment, " ");
        const bool is_count =
            is_one_of(outcome, {"tests", "suites", "pass", "fail", "cancelled", "skip", "skipped", "todo"});
        const auto count = is_count ? parse_number<std::uint32_t>(trim(after(comment, " "))) : std::nullopt;
        in_summary_ = (count && (in_summary_ || outcome == "tests")) || is_plan(line);
        if (!in_summary_ || !count)
            return false;
        runs::test_counts counts;
        detail::add_tally(counts, outcome, *count);
        if (outcome == "pass")
            counts.passed -= std::min(counts.passed, std::exchange(uncounted_files_, 0));
        add_summary(counts);
        return true;
    }

    void add_summary(const runs::test_counts& counts) {
        (summary ? *summary : summary.emplace()) += counts;
        points_ = {};
    }

    void read_result(std::string_view line, std::size_t depth) {
        if (is_plan(line)) {
            has_plan_ = true;
            last_depth_ = depth;
        } else if (line == "}") {
            last_depth_ = std::min(last_depth_, depth);
        } else if (line.starts_with("\u25B6 ")) {
            last_depth_ = depth + 1;
        } else if (line.starts_with("\u2714 ")) {
            if (std::exchange(last_depth_, depth) == 0 && depth == 0)
                note_if_file(before(after(line, " "), " ("));
        } else if (const auto point = without_prefix(line, "not ");
                   point == "ok" || point.starts_with("ok ")) {
            read_point(point, point.size() == line.size(), depth);
        }
    }

    /// One that has subtests, before it or in braces, only repeats what they say.
    void read_point(std::string_view point, bool is_ok, std::size_t depth) {
        const bool has_subtests = std::exchange(last_depth_, depth) > depth || point.ends_with(" {");
        const auto directive = lowercase(after(point, " # ").substr(0, 4));
        if (is_one_of(directive, {"skip", "todo"}))
            ++points_.skipped;
        else if (!has_subtests)
            ++(is_ok ? points_.passed : points_.failed);
        if (is_ok && !has_subtests && depth == 0)
            note_if_file(after(point, " - "));
    }

    void note_if_file(std::string_view name) {
        constexpr std::size_t most = 100;
        if (!names_test_file(name))
            return;
        ++uncounted_files_;
        if (plain_files.size() < most)
            plain_files.emplace_back(name);
    }

    runs::test_counts points_;
    std::uint64_t uncounted_files_ = 0;
    std::size_t last_depth_ = 0;
    bool has_plan_ = false, in_summary_ = false;
};

} // namespace cruft::verify
