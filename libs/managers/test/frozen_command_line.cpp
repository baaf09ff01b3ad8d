#include <cruft/managers/commands.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

namespace {

strings words_of(std::string_view text) {
    const auto words = split(text, ' ');
    return {words.begin(), words.end()};
}

managers::frozen::command_line parsed(const managers::frozen::grammar& rules, std::string_view text) {
    const auto words = words_of(text);
    return parse_command_line(rules, words.front(), {words.begin() + 1, words.end()});
}

} // namespace

BOOST_AUTO_TEST_SUITE(frozen_command_line)

BOOST_AUTO_TEST_CASE(what_a_command_is_for) {
    using enum managers::purpose;
    const std::vector<std::pair<std::string_view, managers::purpose>> table{
        {"pnpm i", installs},
        {"pnpm -C dir --filter a add b", installs},
        {"pnpm recursive install", installs},
        {"pnpm --fetch-retries 1 install", installs},
        {"pnpm add a --help=false", installs},
        {"pnpm with 10 install", installs},
        {"pnpm audit --fix", installs},
        {"pnpx cowsay --help", installs},
        {"pnpm -r build install", runs_code},
        {"pnpm run install", runs_code},
        {"pnpm --filter install build", runs_code},
        {"pnpm", own_work},
        {"pnpm add --help", own_work},
        {"pnpm publish", own_work},
        {"yarn", installs},
        {"yarn --frozen-lockfile", installs},
        {"yarn workspace a add b", installs},
        {"yarn workspaces focus", installs},
        {"yarn workspaces foreach -A install", installs},
        {"yarn global add a", installs},
        {"yarn workspace add build", runs_code},
        {"yarn build add", runs_code},
        {"yarn -v", own_work},
        {"yarn global bin", own_work},
        {"bun add a -v", installs},
        {"bun pm trust --all", installs},
        {"bun --bun x vite", installs},
        {"bunx vite", installs},
        {"bun -e x", runs_code},
        {"bun main.ts install", runs_code},
        {"bun pm ls", own_work},
        {"bun up", installs},
        {"bun audit fix", installs},
        {"yarn init tool", installs},
        {"yarn init -y", own_work},
        {"yarn ../app add a", installs},
        {"yarn --prod build", installs},
        {"yarn ", installs},
        {"pnpm --color always install", installs},
        {"pnpm -r true install", installs},
        {"pnpm -Cdir i", installs},
        {"pnpm -rC dir i", installs},
    };
    for (const auto& [text, expected] : table) {
        const auto words = words_of(text);
        BOOST_TEST((managers::purpose_of(words.front(), {words.begin() + 1, words.end()}) == expected), text);
    }
}

BOOST_AUTO_TEST_CASE(a_tools_own_options_are_left_to_it) {
    const auto line = parsed(managers::bun::grammar, "bunx -p a --bun b -p c -g");
    BOOST_TEST(line.values_of("-p") == strings{"a"});
    BOOST_TEST(line.tool_words == words_of("b -p c -g"));
    BOOST_TEST(!line.is_global);
}

BOOST_AUTO_TEST_CASE(letters_may_be_written_together) {
    BOOST_TEST(parsed(managers::pnpm::grammar, "pnpm add -Eg a").is_global);
    BOOST_TEST(!parsed(managers::pnpm::grammar, "pnpm add -Fgui a").is_global);
}

BOOST_AUTO_TEST_CASE(an_install_keeps_every_word_in_its_order) {
    const strings vocabulary{"a",         "@s/b@1",      "-D",      "--filter x", "--filter=y",
                             "--unknown", "--unknown=1", "install", "-g"};
    test::dice dice;
    for (int round = 0; round < 2000; ++round) {
        std::string rest = "a";
        for (auto count = dice.below(6); count > 0; --count)
            rest += ' ' + dice.pick(vocabulary);
        const auto line = parsed(managers::pnpm::grammar, "pnpm add " + rest);
        BOOST_TEST((line.kind == managers::frozen::action::add), rest);
        BOOST_TEST(line.words_where([](const std::string&) { return true; }) == words_of(rest));
        BOOST_TEST(line.is_global == includes(words_of(rest), "-g"));
    }
}

BOOST_AUTO_TEST_SUITE_END()
