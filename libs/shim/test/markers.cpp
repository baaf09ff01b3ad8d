#include <cruft/shim/markers.hpp>

#include "support/failure.hpp"
#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::shim;

BOOST_AUTO_TEST_SUITE(marker_blocks)

BOOST_AUTO_TEST_CASE(removal_undoes_any_number_of_insertions) {
    test::dice dice;
    for (int round = 0; round < 2000; ++round) {
        const auto original =
            round == 0
                ? profile_text()
                : dice.text({"a", "\n", "\r\n", " ", "\xFF", "\xEF\xBB\xBF", "# cruft created this file"}, 6);
        const auto once = with_block(original, "one", "f");
        BOOST_TEST(with_block(once, "one", "f") == once);
        BOOST_TEST((without_block(with_block(once, "two", "f"), "f") == original));
    }
}

BOOST_AUTO_TEST_CASE(a_block_is_found_after_an_editor_has_changed_the_line_ends) {
    const auto edited = replace_all(with_block("a\n", "body", "f"), "\n", "\r\n");
    BOOST_TEST(without_block(edited, "f").value() == "a\r\n");
}

BOOST_AUTO_TEST_CASE(a_marker_without_its_partner_is_named) {
    const auto nested = concat("a\n", begin_marker, '\n', with_block("", "body", "f"));
    BOOST_TEST(test::failure_of([&] { without_block(nested, "f"); }).starts_with("f:2: "));
}

BOOST_AUTO_TEST_SUITE_END()
