#include <cruft/core/clock.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(clock_times)

BOOST_AUTO_TEST_CASE(instants_survive_a_round_trip) {
    test::dice dice;
    for (int round = 0; round < 1000; ++round) {
        const instant time(std::chrono::seconds(dice.below(4'000'000'000)));
        BOOST_TEST((parse_instant(format_instant(time)) == time));
    }
}

BOOST_AUTO_TEST_CASE(offsets_dates_and_nonsense) {
    BOOST_TEST(format_instant(parse_instant("2024-03-01T01:30:00.5+02:00").value()) ==
               "2024-02-29T23:30:00.000Z");
    BOOST_TEST(format_date(parse_instant("2024-02-29").value()) == "2024-02-29");
    for (const char* text : {"", "2023-02-29", "01/02/2024", "2024-02-01T", "2024-2-1"})
        BOOST_TEST(!parse_instant(text), text);
}

BOOST_AUTO_TEST_CASE(durations) {
    BOOST_TEST(parse_duration("90m").value().count() == 5400);
    BOOST_TEST(parse_duration("2").value().count() == 172'800);
    for (const char* text : {"", "d", "-1d", "1.5h", "1w"})
        BOOST_TEST(!parse_duration(text), text);
}

BOOST_AUTO_TEST_SUITE_END()
