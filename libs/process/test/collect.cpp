#include <cruft/core/text/quote.hpp>
#include <cruft/process/collect.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;
using ending = process::outcome::ending;

namespace {

process::launch shell(const std::string& command) {
    return {"/bin/sh", {"sh", "-c", command}};
}

} // namespace

BOOST_AUTO_TEST_SUITE(process_collect)

BOOST_AUTO_TEST_CASE(streams_status_folder_and_variables) {
    const auto result = process::collect(
        {"/bin/sh", {"sh", "-c", "pwd; echo $0 $A >&2; exit 15"}, environment({"A=b"}), "/"});
    BOOST_TEST(result.output.head == "/\n");
    BOOST_TEST(result.errors.head == "sh b\n");
    BOOST_TEST(result.ended.shell_status() == 15);
}

BOOST_AUTO_TEST_CASE(each_kind_of_end_is_told_apart) {
    BOOST_TEST(process::collect(shell("kill $$")).ended.shell_status() == 128 + SIGTERM);
    BOOST_TEST((process::collect({"/nowhere", {"nowhere"}}).ended.how == ending::not_started));
    BOOST_TEST((process::collect({"/bin/sh", {"sh"}, {}, "/nowhere"}).ended.how == ending::not_started));
    BOOST_TEST(
        (process::collect(shell("exec sleep 60"), {.timeout = std::chrono::milliseconds(50)}).ended.how ==
         ending::timed_out));
    process::cancellation stop;
    stop.request();
    BOOST_CHECK_THROW(process::collect(shell("exec sleep 60"), {.stop = &stop}), process::cancelled);
    BOOST_CHECK_THROW(process::collect(shell("sleep 1; kill $PPID; exec sleep 60"), {.keeps_terminal = true}),
                      process::interrupted);
}

BOOST_AUTO_TEST_CASE(input_larger_than_a_pipe_comes_back_or_is_dropped) {
    const std::string input(std::size_t{3} << 20, 'x');
    BOOST_TEST((process::collect(shell("cat"), {}, input).output.head == input));
    BOOST_TEST(process::collect(shell("exit 0"), {}, input).ended.succeeded());
}

BOOST_AUTO_TEST_CASE(both_ends_of_a_long_output_are_kept) {
    const auto result = process::collect(shell("printf 0123456789"), {.head_bytes = 2, .tail_bytes = 3});
    BOOST_TEST(result.output.head + result.output.tail == "01789");
    BOOST_TEST(result.output.is_cut());
}

BOOST_AUTO_TEST_CASE(no_other_descriptor_is_inherited) {
    const descriptor inheritable(::open("/dev/null", O_RDONLY));
    const auto test = concat("test -e /dev/fd/", inheritable.get());
    BOOST_TEST(std::system(test.c_str()) == 0);
    BOOST_TEST(!process::collect(shell(test)).ended.succeeded());
}

BOOST_AUTO_TEST_CASE(quoted_words_reach_a_shell_unchanged) {
    test::dice dice;
    strings words{"printf", "%s|"};
    std::string expected;
    for (int round = 0; round < 300; ++round) {
        words.push_back(dice.text({"a", " ", "'", "\"", "$x", "`", "\\", "\n", "*", "~", "#", ";", "="}, 5));
        expected += words.back() + '|';
    }
    BOOST_TEST(process::collect(shell(shell_command(words))).output.head == expected);
}

BOOST_AUTO_TEST_SUITE_END()
