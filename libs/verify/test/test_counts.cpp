#include <cruft/verify/test_output/reader.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

namespace {

const std::vector<std::pair<std::string, runs::test_counts>> summaries{
    {"Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 1 todo, 2 passed, 5 total",
     {2, 1, 2}},
    {" Test Files  1 passed (1)\n\x1b[2m      Tests \x1b[22m \x1b[31m1 failed\x1b[39m | 2 passed (3)\r",
     {2, 1, 0}},
    {"=== 1 failed, 2 passed, 1 xfailed, 3 warnings, 1 error in 61.12s (0:01:01) ===", {2, 2, 1}},
    {"3 passed in 0.01s", {3, 0, 0}},
    {"# pass 9\nok 1 - /a/empty.test.js\nok 2 - adds\n1..2\n# tests 2\n# suites 0\n# pass 2\n# fail 0",
     {1, 0, 0}},
    {"\u2714 test/a.js (3ms)\n\u2714 adds (1ms)\n\u2139 tests 3\n\u2139 pass 2\n\u2139 fail 0\n\u2139 "
     "cancelled 1",
     {1, 1, 0}},
    {"    ok 1 - a\n    1..1\nok 1 - parser.js\n# tests 1\n# pass 1", {1, 0, 0}},
    {"  4 passing (9ms)\n  1 pending\n  2 failing", {4, 2, 1}},
    {"  3 tests passed\n  1 test failed", {3, 1, 0}},
    {"Ran 5 tests in 0.1s\n\nFAILED (failures=1, errors=1, skipped=1)", {2, 2, 1}},
    {"x--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\n--- FAIL: TestC (0.01s)", {1, 1, 1}},
    {"packages/a test: Tests: 2 passed, 2 total\npackages/b test: Tests: 1 passed, 1 total", {3, 0, 0}},
    {"[api] # { total: 530, pass: 528, todo: 2 }\n@a/b: # { total: 1, pass: 0, fail: 1 }", {528, 1, 2}},
    {"Suites:   \u200B1 failed\u200B, \u200B1 of 1 completed\nAsserts:  \u200B1 failed\u200B, 2 passed, 1 "
     "skip, of 4",
     {2, 1, 1}},
    {"TAP version 13\n# Subtest: a.js\n    ok 1 - a\n    ok 2 - c # SKIP\n    1..2\nok 1 - a.js # "
     "time=1ms\n1..1\n# skip: 1",
     {1, 0, 1}},
    {"1..2\nnot ok 1 - a.js # time=1ms {\n    1..2\n    ok 1 - a\n    not ok 2 - d\n}\nok 2 - b", {2, 1, 0}},
    {"a ... ok (3ms)\n\nFAILED | 2 passed (4 steps) | 1 failed | 1 ignored (71ms)", {2, 1, 1}},
    {"Chrome 1: Executed 1 of 4 SUCCESS (0 secs / 0 secs)\n\x1b[1A\x1b[2KChrome 1: Executed 3 of 4 (1 "
     "FAILED) (skipped 1) "
     "(0.063 secs / 0.003 secs)\nFirefox 2: Executed 3 of 4 (skipped 1) SUCCESS (0.1 secs / 0 secs)\nTOTAL: "
     "1 FAILED, 5 SUCCESS",
     {5, 1, 2}},
    {"  1 failed\n    a.test.js:1:113 \u203A d\n  1 flaky\n  1 skipped\n  2 passed (3.0s)", {3, 1, 1}},
    {"1 of 3 tests failed (1 skipped)\nTest duration: 20 ms", {2, 1, 1}},
    {"  total:     3\n  passing:   2\n  failing:   1", {2, 1, 0}},
    {"3 scenarios (1 failed, 2 passed)\n9 steps (1 failed, 8 passed)", {2, 1, 0}},
    {"ok 1 thing was copied\nTotal: 12\n\"failures\": 3,\n<error>", {}},
    {"12 files built in 3s\n5 requests failed in 2s\n1 in \nall passed", {}},
};

} // namespace

BOOST_AUTO_TEST_SUITE(test_summaries)

BOOST_AUTO_TEST_CASE(counts_do_not_depend_on_how_the_stream_is_cut) {
    test::dice dice;
    for (const auto& [text, expected] : summaries) {
        for (int round = 0; round < 20; ++round) {
            verify::summary_reader reader, damaged;
            for (std::size_t at = 0, length = 0; at < text.size(); at += length)
                reader.feed(text.substr(at, length = 1 + dice.below(40)));
            BOOST_TEST(describe(reader.finish().counts()) == describe(expected), text);
            damaged.feed(dice.damaged(text) + '\n');
            BOOST_TEST(damaged.finish().counts().passed < 1'000'000U);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
