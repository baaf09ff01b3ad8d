#include <cruft/core/text/url.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(core_url)

BOOST_AUTO_TEST_CASE(the_server_and_the_path) {
    const std::vector<std::pair<const char*, const char*>> table{
        {"HTTPS://H.example:443/a?b#c", "h.example /a"},
        {"http://u:p@ss@h.example:8080/@s%2fa", "h.example:8080 /@s%2fa"},
        {"https://h.example/My Project/", "h.example /My%20Project/"},
        {"https://[::1]:1/a", "[::1]:1 /a"},
        {"https://one.example#@two.example/", "one.example "},
        {"https://one.example\\@two.example/", " "},
        {"https://one.exa\tmple/", " "},
        {"file:a.tgz", " "},
    };
    for (const auto& [url, expected] : table)
        BOOST_TEST(concat(split_url(url).server(), ' ', split_url(url).path) == expected);
}

BOOST_AUTO_TEST_CASE(encoding_is_undone) {
    test::dice dice;
    for (int round = 0; round < 500; ++round) {
        const auto path = dice.text({"a", "/", " ", "%", "%41", "+", "\xFF", "?", "#"}, 8);
        BOOST_TEST(percent_decoded(percent_encoded_path(path)) == path);
        BOOST_TEST(percent_decoded(split_url("https://h/" + percent_encoded_path(path)).path) == '/' + path);
    }
}

BOOST_AUTO_TEST_SUITE_END()
