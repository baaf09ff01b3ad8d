#include <cruft/secrets/settings.hpp>

#include <boost/test/unit_test.hpp>

#include <random>

using namespace cruft;

namespace {

const strings with_tokens{"//r.example/:_authToken=decoy",
                          "_auth = \"decoy\"",
                          "proxy=me:decoy@h.example:80",
                          "_password=$decoy",
                          "_authToken[]=decoy",
                          "password decoy",
                          "registry=https://r.example/decoy1aB2cD3eF4gH5/me/",
                          "  npmAuthToken: decoy",
                          "\turl = https://me:decoy@h.example/r",
                          "a = { token = 'decoy', url = 'x' }",
                          "\"//r.example/:_authToken\" \"decoy\"",
                          "\textraheader = AUTHORIZATION: decoy"};
const strings without{"registry=https://r.example/",
                      "always-auth=true",
                      "//r.example/:_authToken=${NPM_TOKEN}",
                      "[core]",
                      "",
                      "# a remark",
                      "auth-type=web"};

} // namespace

BOOST_AUTO_TEST_SUITE(secrets_settings)

BOOST_AUTO_TEST_CASE(settings_without_tokens_stay_as_they_are) {
    for (const auto& line : without)
        BOOST_TEST(secrets::without_tokens(line) == line);
}

BOOST_AUTO_TEST_CASE(no_token_is_shown_and_each_comes_back) {
    std::mt19937 random(1); // NOLINT(cert-msc32-c, cert-msc51-cpp): the same cases in every run
    for (int round = 0; round < 500; ++round) {
        std::string text;
        for (int line = 0; line < 8; ++line) {
            const auto& lines = random() % 2 == 0 ? with_tokens : without;
            text += concat(replace_all(lines.at(random() % lines.size()), "decoy", concat("decoy", line)),
                           round % 2 == 0 ? "\n" : "\r\n");
        }
        const auto shown = secrets::without_tokens(text);
        BOOST_TEST(!contains(shown, "decoy"), text);
        BOOST_TEST(secrets::with_tokens_of(text, shown + "[new]\n").value_or("") == text + "[new]\n");
    }
}

BOOST_AUTO_TEST_CASE(a_token_is_hidden_apart_from_its_name) {
    for (const std::string text :
         {"a: &t decoy\nnpmAuthToken: *t\n", "A_TOKEN=\"x\ndecoy\ndecoy\"\n",
          "\turl = https://me:\\\ndecoy@h.example/r\n", "\turl = https://me:\"decoy\"@h.example/r\n",
          "\tsshCommand = sshpass -p decoy ssh\n", "? npmAuthToken\n: decoy\n", "\taskPass = echo decoy\n",
          "\tpp = !curl -u me:decoy h.example\n", "\tusername = decoy4a7b2c9d1e8f3\n"}) {
        const auto shown = secrets::without_tokens(text + "next = 1\n");
        BOOST_TEST((!contains(shown, "decoy") && shown.ends_with("\nnext = 1\n")), shown);
    }
}

BOOST_AUTO_TEST_CASE(no_variable_starts_with_a_digit) {
    BOOST_TEST(!contains(secrets::without_tokens("_password=$2DECOY"), "DECOY"));
}

BOOST_AUTO_TEST_CASE(a_token_stays_in_its_section) {
    const std::string first = "[http \"a\"]\n\textraheader = one\n",
                      second = "[http \"b\"]\n\textraheader = two\n";
    BOOST_TEST(secrets::with_tokens_of(first + second, secrets::without_tokens(second)).value_or("") ==
               second);
    BOOST_TEST(!secrets::with_tokens_of(first, secrets::without_tokens(second)));
    BOOST_TEST(!secrets::with_tokens_of(first + "\textraheader = three\n", secrets::without_tokens(first)));
}

BOOST_AUTO_TEST_SUITE_END()
