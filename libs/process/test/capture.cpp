#include <cruft/core/quote.hpp>
#include <cruft/process/capture.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(process_capture)

BOOST_AUTO_TEST_CASE(streams_status_folder_and_variables) {
    const auto result =
        process::capture({"/bin/sh", {"sh", "-c", "pwd; echo $A >&2; exit 15"}, environment({"A=b"}), "/"});
    BOOST_TEST(result.output == "/\n");
    BOOST_TEST(result.errors == "b\n");
    BOOST_TEST(result.ended.shell_status() == 15);
    BOOST_CHECK_THROW(process::capture({"/bin/sh", {"sh", "-c", "kill $$"}}), process::interrupted);
    BOOST_CHECK_THROW(process::capture({"/nowhere", {"nowhere"}}), error);
}

BOOST_AUTO_TEST_CASE(quoted_words_reach_a_shell_unchanged) {
    test::dice dice;
    strings words{"printf", "%s|"};
    std::string expected;
    for (int round = 0; round < 300; ++round) {
        words.push_back(dice.text({"a", " ", "'", "\"", "$x", "`", "\\", "\n", "*", "~", "#", ";", "="}, 5));
        expected += words.back() + '|';
    }
    BOOST_TEST(process::capture({"/bin/sh", {"sh", "-c", shell_command(words)}}).output == expected);
}

BOOST_AUTO_TEST_SUITE_END()
