#include <cruft/packages/range.hpp>

#include "support/peers.hpp"
#include "support/random.hpp"

using namespace cruft;

namespace {

std::string random_version(test::dice& dice) {
    const auto number = [&] { return dice.pick({"0", "0", "1", "1", "2", "10"}); };
    const auto identifier = [&] {
        return dice.pick({"0", "2", "10", "a", "alpha", "Beta", "a-1", "1a", "-"});
    };
    auto text = concat(number(), '.', number(), '.', number());
    if (dice.below(2) == 0)
        text += concat('-', identifier(), dice.below(2) == 0 ? "" : '.' + identifier());
    return text + dice.pick({"", "", "+build.1"});
}

std::string random_range(test::dice& dice) {
    const auto operand = [&] {
        return dice.pick({random_version(dice), "0", "1", "0.0", "0.1", "1.x", "1.1.x", "2.10", "*"});
    };
    const auto bound = [&] {
        return dice.pick({"", "=", "^", "~", "~>", "<", "<=", ">", ">=", ">= "}) + operand();
    };
    return dice.pick({bound(), bound(), concat(bound(), ' ', bound()), concat(bound(), " || ", bound()),
                      concat(operand(), " - ", operand())});
}

} // namespace

BOOST_AUTO_TEST_SUITE(versions, *boost::unit_test::precondition(test::has_peers))

BOOST_AUTO_TEST_CASE(order_agrees_with_semver) {
    test::dice dice;
    json::array pairs;
    for (int round = 0; round < 20'000; ++round) {
        const auto first = random_version(dice);
        // Half of the pairs share their numbers, so that the prereleases decide.
        const auto second = round % 2 == 0 ? random_version(dice)
                                           : concat(before(before(first, "+"), "-"), "-",
                                                    after(random_version(dice) + "-0", "-"));
        pairs.push_back(json::array{first, second});
    }
    const auto expected =
        test::ask_node("([a, b]) => require(tools + '/semver/node_modules/semver').compare(a, b)", pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const auto order = packages::version::parse(pairs[i].at(0).as_string()).value() <=>
                           packages::version::parse(pairs[i].at(1).as_string()).value();
        BOOST_TEST((order < 0 ? -1 : order > 0 ? 1 : 0) == expected[i].as_int64(), pairs[i]);
    }
}

BOOST_AUTO_TEST_CASE(ranges_agree_with_semver) {
    test::dice dice;
    json::array pairs;
    while (pairs.size() < 20'000) {
        const auto version = random_version(dice), range = random_range(dice);
        // semver drops the alternatives beside one that admits every release, and with them their
        // prereleases.
        if (!contains(version, "-") || (!contains(range, "||") && !version.starts_with("0.0.0")))
            pairs.push_back(json::array{version, range});
    }
    const auto expected =
        test::ask_node("([v, r]) => require(tools + '/semver/node_modules/semver').satisfies(v, r)", pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i)
        BOOST_TEST(packages::range::parse(pairs[i].at(1).as_string())
                           .value()
                           .admits(packages::version::parse(pairs[i].at(0).as_string()).value()) ==
                       expected[i].as_bool(),
                   pairs[i]);
}

BOOST_AUTO_TEST_CASE(what_is_no_version_or_range) {
    for (const char* text : {"", "1", "1.2", "1.2.x", "1.2.3-", "1.2.3-a..b", "1.2.3.4", "latest"})
        BOOST_TEST(!packages::version::parse(text), text);
    for (const char* text : {"latest", "file:a", "^^1", "1.2.3.4"})
        BOOST_TEST(!packages::range::parse(text), text);
}

BOOST_AUTO_TEST_SUITE_END()
