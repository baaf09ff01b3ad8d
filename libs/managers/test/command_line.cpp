#include <cruft/managers/npm/purpose.hpp>

#include "support/peers.hpp"
#include "support/random.hpp"

using namespace cruft;

BOOST_AUTO_TEST_SUITE(npm_command_line, *boost::unit_test::precondition(test::has_peers))

BOOST_AUTO_TEST_CASE(npm_reads_the_rewritten_words_as_it_reads_the_original) {
    const strings vocabulary{"-g",
                             "-D",
                             "-gD",
                             "-w pkg",
                             "--workspace=a",
                             "--prefix dir",
                             "-C dir",
                             "--reg http://h/",
                             "--no-save",
                             "--save false",
                             "--no-no-save",
                             "--save-prefix ~",
                             "--save-prefix=",
                             "--omit dev",
                             "--omit=optional",
                             "-s",
                             "--dry",
                             "--legacy-peer",
                             "--unknown",
                             "--unknown=1",
                             "--color always",
                             "--tag next",
                             "--@s:registry=http://h/",
                             "-ws",
                             "--",
                             "install",
                             "ci",
                             "a",
                             "b@1",
                             "true"};
    test::dice dice;
    std::vector<managers::npm::command_line> parsed;
    json::array inputs;
    while (parsed.size() < 1500) {
        strings words;
        for (auto count = 1 + dice.below(6); count > 0; --count) {
            const auto phrase = dice.pick(vocabulary);
            for (const auto word : split(phrase, ' '))
                words.emplace_back(word);
        }
        if (auto line = managers::npm::parse_command_line(words);
            !line.verb_word.empty() && !line.verb_word.starts_with('-')) {
            inputs.push_back(json::array{to_json(words), to_json(line.words())});
            parsed.push_back(std::move(line));
        }
    }
    const auto answers = test::ask_node(R"(both => both.map(words => {
        const modules = tools + '/npm10/node_modules/npm/node_modules/'
        const {definitions, shorthands} = require(modules + '@npmcli/config/lib/definitions')
        const types = Object.fromEntries(Object.entries(definitions).map(([name, {type}]) => [name, type]))
        const {argv, ...settings} = require(modules + 'nopt')(types, shorthands, words, 0)
        return {settings, operands: argv.remain}
    }))",
                                        inputs);
    for (std::size_t i = 0; i < parsed.size(); ++i) {
        auto operands = parsed[i].operands;
        operands.insert(operands.begin(), parsed[i].verb_word);
        BOOST_TEST(answers[i].at(0).at("operands") == to_json(operands), inputs[i]);
        BOOST_TEST(answers[i].at(0) == answers[i].at(1), inputs[i]);
    }
}

BOOST_AUTO_TEST_CASE(every_spelling_of_a_verb_that_npm_takes) {
    const auto spellings = test::ask_node(R"(() => {
        const {commands, aliases, deref} = require(tools + '/npm10/node_modules/npm/lib/utils/cmd-list')
        const starts = [...commands, ...Object.keys(aliases), 'installCiTest'].flatMap(word => [...word].map((_, end) => word.slice(0, end + 1)))
        return starts.filter(deref).map(word => [word, deref(word)])
    })",
                                          json::array{0});
    for (const auto& pair : spellings[0].as_array()) {
        const std::string word(pair.at(0).as_string());
        BOOST_TEST(name_of(managers::npm::parse_command_line({word, "fix"}).action) ==
                       name_of(from_name<managers::npm::verb>(pair.at(1).as_string())
                                   .value_or(managers::npm::verb::other)),
                   word);
        const std::string command(pair.at(1).as_string());
        if (is_one_of(command, {"run-script", "test", "start", "stop", "restart", "edit", "explore"}))
            BOOST_TEST(managers::npm::own_command_named(word).empty(), word);
        if (is_one_of(command, {"publish", "whoami", "outdated"}))
            BOOST_TEST(managers::npm::own_command_named(word) == command, word);
    }
}

BOOST_AUTO_TEST_CASE(a_negated_unknown_option_does_not_turn_into_short_ones) {
    const auto again =
        managers::npm::parse_command_line(managers::npm::parse_command_line({"--no-gD", "ci"}).words());
    BOOST_TEST((again.operands.empty() && again.settings.empty()));
}

BOOST_AUTO_TEST_SUITE_END()
