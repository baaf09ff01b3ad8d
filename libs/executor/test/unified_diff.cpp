#include <cruft/executor/files/unified_diff.hpp>
#include <cruft/executor/guards/restore.hpp>
#include <cruft/git/scratch.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(patches)

BOOST_AUTO_TEST_CASE(gits_own_diff_turns_the_one_text_into_the_other) {
    const git::scratch place(nullptr);
    test::dice dice;
    for (int round = 0; round < 150; ++round) {
        const auto text = [&, ending = dice.pick({"\n", "\r\n"})] {
            return replace_all("first\n" +
                                   dice.text({"a\n", "b\n", "\n", "-- c\n", "++ d\n", "@@ -1 +1 @@\n"}, 14) +
                                   dice.pick({"", "end"}),
                               "\n", ending);
        };
        const auto from = text(), to = text();
        write_file(place.git().top() / "from", from);
        write_file(place.git().top() / "to", to);
        const auto diff = place.git()
                              .attempt({{"diff", "--no-index", concat("-U", dice.below(3)), "from", "to"}})
                              .output.head;
        if (from != to)
            BOOST_TEST(
                executor::apply_hunks(from, executor::parse_patch(diff).at(0).hunks).value_or("no fit") == to,
                diff);
    }
}

BOOST_AUTO_TEST_CASE(what_is_read_can_be_written_back) {
    const executor::secret_filter secrets("/workspace", "/audit", secrets::redactor(environment()));
    test::dice dice;
    for (int round = 0; round < 2000; ++round) {
        const auto text = dice.text({"password = 'decoy1'\n", "  password = 'decoy2'\r\n",
                                     "API_KEY=decoy-three\n", "u = 'https://a:decoy@h'\n", "token = next()\n",
                                     "secret: string\n", "db_password: decoy4x\n", "[REDACTED]\n"},
                                    6);
        const auto seen = secrets.redact(text);
        BOOST_TEST(!contains(seen, "decoy"), text);
        BOOST_TEST(contains(seen, "next()") == contains(text, "next()"));
        BOOST_TEST(restore_secrets(secrets, "new\n" + seen, text) == "new\n" + text);
    }
}

BOOST_AUTO_TEST_SUITE_END()
