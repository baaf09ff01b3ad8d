#include <cruft/scan/scan_text.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

namespace {

/// Made here, so that nothing in the project looks like a secret.
std::string with_tokens(std::string text) {
    test::dice dice;
    for (const std::size_t length : {12, 24, 32, 36, 64}) {
        std::string token = "k7Q";
        while (token.size() < length)
            token += dice.pick({"a", "Z", "3", "m", "R", "8", "w", "H"});
        text = replace_all(text, concat("TOKEN_OF_", length), token);
    }
    return text;
}

std::vector<scan::finding> findings_in(const std::string& path, const std::string& text) {
    return scan::scan_text(scan::rule_set::built_in(), path, with_tokens(text)).findings;
}

} // namespace

BOOST_AUTO_TEST_SUITE(scan_rules)

BOOST_AUTO_TEST_CASE(every_rule_finds_and_passes_its_examples) {
    for (const auto& rule : scan::rule_set::built_in().rules) {
        BOOST_TEST(std::ranges::count(rule.examples, true, &scan::example::is_found) > 0, rule.name);
        BOOST_TEST(std::ranges::count(rule.examples, false, &scan::example::is_found) > 0, rule.name);
        for (const auto& example : rule.examples) {
            const bool is_found =
                std::ranges::any_of(findings_in(example.path, example.text), [&](const auto& each) {
                    return before(each.message, ":") == before(rule.message, ":");
                });
            BOOST_TEST(is_found == example.is_found, rule.name << ": " << example.text);
        }
    }
}

BOOST_AUTO_TEST_CASE(every_token_format_is_found) {
    for (const auto& format : secrets::token_formats) {
        const auto body = format.provider == "AWS" ? "Q7ZM3R8WHK2NB4VC"
                          : format.prefix == "eyJ" ? "TOKEN_OF_24.TOKEN_OF_24.TOKEN_OF_24"
                                                   : "TOKEN_OF_64";
        BOOST_TEST(findings_in("notes.txt", concat("see ", format.prefix, body)).size() == 1U, format.prefix);
    }
}

BOOST_AUTO_TEST_CASE(a_fingerprint_follows_the_content) {
    const auto fingerprint = [](const std::string& path, const std::string& text) {
        return findings_in(path, text).at(0).fingerprint;
    };
    const auto original = fingerprint("a.js", "eval(a +\n b)");
    BOOST_TEST(original == fingerprint("a.js", "\r\n\r\n\teval(a +\r\n\t\tb)"));
    BOOST_TEST(fingerprint("a.js", "let a = x.y; eval(a)") != fingerprint("a.js", "let a = x.z; eval(a)"));
    BOOST_TEST(original != fingerprint("b.js", "eval(a +\n b)"));
    BOOST_TEST(fingerprint("a.js", "password = 'TOKEN_OF_12'") !=
               fingerprint("a.js", "password = 'TOKEN_OF_24'"));
    const auto twins = findings_in("a.js", "eval(a); eval(a)");
    BOOST_TEST(twins.at(0).fingerprint != twins.at(1).fingerprint);
}

BOOST_AUTO_TEST_CASE(a_comment_suppresses_its_line_or_the_next) {
    for (const char* text :
         {"eval(a) // cruft-ignore", "/* cruft-ignore NF-NET, NF-SHELL -- ours */\r\neval(a)"})
        BOOST_TEST(findings_in("a.js", text).empty(), text);
    for (const char* text :
         {"eval(a) // cruft-ignore NF-NET", "eval(a) // cruft-ignore SHEL", "f() // cruft-ignore\neval(a)",
          "eval(a + ' // cruft-ignore ')", "// cruft-ignore\n\neval(a)"})
        BOOST_TEST(findings_in("a.js", text).size() == 1U, text);
}

BOOST_AUTO_TEST_CASE(damaged_and_deep_code_is_survived) {
    test::dice dice;
    for (const auto& rule : scan::rule_set::built_in().rules)
        for (const auto& example : rule.examples)
            for (int round = 0; round < 10; ++round)
                for (const auto& found : findings_in(example.path, dice.damaged(example.text)))
                    BOOST_TEST(found.start_line <= found.end_line);
    const std::string open(20'000, '('), close(20'000, ')');
    BOOST_TEST(findings_in("a.js", concat("eval(", open, 'x', close, ')')).size() == 1U);
    BOOST_TEST(
        findings_in("a.js", "let a = 'x', b = 'y'; b = a; a = b; b = input; eval(b); eval(a)").size() == 2U);
    BOOST_TEST(findings_in("a.js", concat("eval('a'", replace_all(open, "(", "+'a'"), ')')).empty());
}

BOOST_AUTO_TEST_SUITE_END()
