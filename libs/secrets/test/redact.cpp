#include <cruft/secrets/in_files.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(redaction)

BOOST_AUTO_TEST_CASE(every_token_format_goes_wherever_it_stands) {
    const secrets::redactor redact{environment()};
    test::dice dice;
    for (const auto& format : secrets::token_formats) {
        for (int round = 0; round < 20; ++round) {
            const auto text = concat(dice.text({" ", "x=", "\"", "/", "\n"}, 3), format.prefix,
                                     std::string(format.min_length, 'Q'), dice.text({" ", "'"}, 2));
            BOOST_TEST(!contains(redact(text), "QQ"), text);
        }
    }
}

BOOST_AUTO_TEST_CASE(values_are_known_by_their_names) {
    const secrets::redactor redact{environment({"DB_PASSWORD=decoy-value", "CI_TOKEN=true"})};
    for (const char* text :
         {"a decoy-value", "x --token decoy", "API_KEY=decoy x", "authorization: bearer decoy",
          "npm config set //h/:_authToken decoy", "https://me:a/decoy@h/", "{\"password\": \"a decoy\"}",
          "Authorization: Bearer decoy", "https://h/?access_token=decoy&a=1", "postgres://me:de@coy@h/db",
          "//h/:_authToken=decoy", "-----BEGIN RSA PRIVATE KEY-----\ndecoy\n-----END"})
        BOOST_TEST(!contains(redact(text), "coy"), text);
    for (const strings& argv :
         {strings{"config", "set", "//h/:_authToken", "decoy"}, strings{"--password=a decoy"},
          strings{"--otp", "decoy"}, strings{"curl", "-u", "me:decoy"}})
        BOOST_TEST(!contains(join(redact(argv), " "), "decoy"));
}

BOOST_AUTO_TEST_CASE(the_results_of_tests_are_no_passwords) {
    const secrets::redactor redact{environment()};
    for (const char* text : {"# { total: 528, pass: 528 }", "{\"pass\": 12, \"fail\": 0}", "Pass: 3, Fail: 0",
                             "pass=7 fail=0", "--- PASS: TestSum (0.00s)", "{ pass: true }"})
        BOOST_TEST(redact(text) == text);
    for (const char* text : {"pass: decoy", "pass: 1decoy", "PASS=decoy", "{ PASS: 'decoy' }",
                             "pass: 20250101", "db_pass: 2025", "npmAuthIdent: me:decoy"})
        BOOST_TEST(contains(redact(text), secrets::redacted), text);
}

BOOST_AUTO_TEST_CASE(the_longest_known_value_goes) {
    secrets::redactor redact{environment()};
    for (const char* value : {"decoy-aa", "decoy-aa-long", "decoy-aab"})
        redact.learn(value);
    BOOST_TEST(redact.by_value("decoy-aa-long decoy-aac decoy-a") == "[REDACTED] [REDACTED]c decoy-a");
}

BOOST_AUTO_TEST_CASE(source_loses_its_secrets_and_keeps_its_code) {
    for (const char* text :
         {"const secret =\n  \"decoy\";", "password\t= 'decoy'", "Server=x;Password=decoy12;",
          R"(password: "ab\"decoy")", "process.env.JWT_SECRET || 'decoy'", "define('DB_PASSWORD', 'decoy')",
          "#define API_KEY \"decoy\"", "ENV API_TOKEN decoy1", "<password>decoy</password>",
          "key.secret = b'decoy'", "password: decoysecret1", "mysql password=decoy1 host=db",
          "API_TOKEN := decoy1", "password = decoy1 // ours", "password = \";decoy{{\"", "api_key: 'decoy'",
          R"(password: 'decoy\')", "//host/:_authToken=decoy-value", "password: decoyword # yaml"})
        BOOST_TEST(!contains(secrets::redact_source(text), "decoy"), text);
    for (const char* text :
         {"Authorization: `Bearer ${auth.token}`", "credentials: 'include'", "self.password = credentials",
          "passwd = passwd + 'a'", "token = token2", "exports.Socks5Auth = Socks5Auth = {}",
          "auth = \"Basic \" + x", R"(header="Set-Cookie:", sep="\015")", "token ? 'a-long-word-1' : b",
          "password: string;"})
        BOOST_TEST(secrets::redact_source(text) == text);
}

BOOST_AUTO_TEST_CASE(ordinary_commands_are_left_alone) {
    const secrets::redactor redact{environment({"CI_TOKEN=true"})};
    const strings argv{"npm",
                       "token",
                       "list",
                       "--author=me",
                       "git+ssh://git@host/a.git",
                       "jsonwebtoken",
                       "next-auth@4",
                       "task-runner-with-a-long-name-in-it",
                       "auth:test",
                       "true",
                       "--no-auth",
                       "--json",
                       "https://host/@scope/name"};
    BOOST_TEST(redact(argv) == argv, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()
