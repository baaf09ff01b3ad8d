#include <cruft/core/cli/terminal.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(terminal_text)

BOOST_AUTO_TEST_CASE(controls_are_spelt_out_and_letters_kept) {
    BOOST_TEST(printable("é\x1b[0m\r\n\xC2\x9B\xE2\x80\x8F") == "é\\x1b[0m\\x0d\\n\\x9b\\u200f");
}

BOOST_AUTO_TEST_CASE(a_broken_byte_takes_no_other_along) {
    BOOST_TEST(valid_utf8("caf\xE9\n\xE2\x80") == "caf\uFFFD\n\uFFFD\uFFFD");
}

BOOST_AUTO_TEST_CASE(no_bytes_give_a_control_or_invalid_text) {
    test::dice dice;
    for (int round = 0; round < 2000; ++round) {
        const auto text =
            printable(dice.text({"\x1b", "\xC2", "\x9B", "\xE2", "\x80", "\xAE", "a", "\x7F", "\xF0"}, 8));
        BOOST_TEST((text == valid_utf8(text) && text.find_first_of("\x1b\x7F") == std::string::npos &&
                    !contains(text, "\xC2\x9B")));
    }
}

BOOST_AUTO_TEST_SUITE_END()
