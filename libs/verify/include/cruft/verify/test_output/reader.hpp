#pragma once

#include <cruft/verify/test_output/reports.hpp>

// What the output of a test command says of its tests. `summary_reader` reads one stream as it passes, in
// bounded memory, and gives a `test_output`.
namespace cruft::verify {

struct test_output {
    std::optional<runs::test_counts> summarised{}; ///< Several summaries add up, as in a monorepo.
    std::optional<runs::test_counts> listed{};     ///< Results one by one, which a summary may repeat.
    strings plain_files{};                         ///< What node:test ran, though it declares no test.
    bool has_uncounted_passes = false;
    bool found_none = false; ///< A runner said that there was nothing to run.
    bool lacks_runner = false;
    bool lacks_module = false;

    bool has_counts() const { return summarised || listed; }

    runs::test_counts counts() const {
        const auto summary = summarised.value_or(runs::test_counts());
        return summary == runs::test_counts() ? listed.value_or(summary) : summary;
    }

    void operator+=(const test_output& more) {
        for (const auto part : {&test_output::summarised, &test_output::listed})
            if (const auto& added = more.*part) {
                auto sum = (this->*part).value_or(runs::test_counts());
                sum += *added;
                this->*part = sum;
            }
        plain_files.insert(plain_files.end(), more.plain_files.begin(), more.plain_files.end());
        has_uncounted_passes |= more.has_uncounted_passes;
        found_none |= more.found_none;
        lacks_runner |= more.lacks_runner;
        lacks_module |= more.lacks_module;
    }
};

class summary_reader {
public:
    void feed(std::string_view piece) {
        for (const char c : piece) {
            if (c == '\n' || c == '\r')
                end_line();
            else if (in_escape_ || c == '\x1b')
                in_escape_ = c < '@' || c == '[';
            else if (line_.size() < longest_line)
                line_ += c;
        }
    }

    /// At the end of the stream.
    test_output finish() {
        end_line();
        auto all = found_;
        all += {.summarised = tap_.summary, .listed = tap_.listed(), .plain_files = tap_.plain_files};
        all += {.listed = reports_.counts, .plain_files = reports_.plain_files};
        for (const auto& [browser, counts] : browsers_)
            all += {.summarised = counts};
        return all;
    }

private:
    static constexpr std::size_t longest_line = 1000, most_browsers = 100;

    /// pnpm, turbo, lerna, yarn, bun and concurrently put the package's name before each line.
    static std::string_view without_package(std::string_view line) {
        static const RE2 prefix(R"((?:[^ ]+[ :]test[\w:-]*:|\[[^\] ]+\]:?|@[\w.-]+/[\w.-]+:) )", RE2::Latin1);
        re2::StringPiece rest(line.data(), line.size());
        if (line.starts_with('[') || contains(line, ": "))
            RE2::Consume(&rest, prefix);
        return {rest.data(), rest.size()};
    }

    void end_line() {
        // tap marks its columns with spaces of no width.
        if (!is_ascii(line_))
            line_ = replace_all(line_, "\u200B", "");
        const auto whole = without_package(line_);
        if (const auto line = trim(whole); !line.empty()) {
            read_signs(line);
            read_go(line);
            read_summary(line);
            tap_.read(whole);
            reports_.read(line);
            previous_ = line;
        }
        line_.clear();
        in_escape_ = false;
    }

    void read_signs(std::string_view line) {
        for (const char* phrase :
             {"No tests found", "No test files found", "No test suite found", "No test modules found",
              "No specs found", "No tests were run", "no tests ran", "must contain at least one test",
              "NO TESTS RAN", "matched no packages", "[no test files]", "[no tests to run]"})
            found_.found_none |= contains(line, phrase);
        found_.lacks_runner |=
            line.ends_with("No module named pytest") || contains(line, " canceled due to missing packages");
        found_.lacks_module |= contains(line, "Cannot find module") || contains(line, "Cannot find package");
    }

    /// A test that does not end its own line leaves go's mark in the middle of one.
    void read_go(std::string_view line) {
        found_.has_uncounted_passes |= line.starts_with("ok  \t") && !line.ends_with("[no tests to run]");
        if (!line.ends_with("s)") || !contains(line, "--- "))
            return;
        const auto marks = [&](std::string_view mark) { return contains(line, mark) ? 1U : 0U; };
        const runs::test_counts counts{marks("--- PASS: "), marks("--- FAIL: "), marks("--- SKIP: ")};
        if (counts != runs::test_counts())
            found_ += {.summarised = counts};
    }

    void read_summary(std::string_view line) {
        const auto summary = read_summary_line(previous_, line);
        if (!summary)
            return;
        if (!summary->browser)
            found_ += {.summarised = summary->counts};
        else if (browsers_.size() < most_browsers)
            browsers_[*summary->browser] = summary->counts;
    }

    std::string line_, previous_;
    bool in_escape_ = false;
    test_output found_;
    tap_reader tap_;
    report_reader reports_;
    std::map<std::string, runs::test_counts> browsers_;
};

} // namespace cruft::verify
