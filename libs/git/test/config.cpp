#include <cruft/git/config.hpp>
#include <cruft/git/index.hpp>
#include <cruft/git/scratch.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(git_files)

BOOST_AUTO_TEST_CASE(settings_are_read_as_git_reads_them) {
    const git::scratch place(nullptr);
    test::dice dice;
    int accepted = 0;
    for (int round = 0; round < 400; ++round) {
        auto text = dice.pick({"", "\xEF\xBB\xBF"});
        for (auto lines = 1 + dice.below(3); lines > 0; --lines) {
            text += dice.pick({"[core]", "[A.b]", "[a \"B\\\"c\"]", " [x-y \"\"] ", "[a]#"}) +
                    dice.pick({"\n", "\r\n", " "});
            text += dice.pick({"key", "\tHooks-Path", "k2"}) + dice.pick({"=", " = ", "\n"});
            text +=
                dice.text({"a", "b", " ", "\"", "\"x y\"", "\\\n", "\\n", "\\\\", "#", ";", "[", "="}, 4) +
                '\n';
        }
        text = round % 4 == 0 ? dice.damaged(text) : text;
        write_file(place.git().top() / "file", text);
        const auto expected = place.git().ask({"config", "-z", "--list", "--file=file"});
        const auto file = git::parse_config(text);
        BOOST_TEST(file.is_whole == expected.has_value(), text);
        if (!expected || !file.is_whole)
            continue;
        const auto entries = split(*expected, '\0');
        BOOST_TEST_REQUIRE(file.settings.size() == entries.size() - 1, text);
        for (std::size_t index = 0; index < file.settings.size(); ++index, ++accepted) {
            const auto key = before(entries[index], "\n");
            BOOST_TEST(file.settings[index].name == after_last(key, "."), text);
            BOOST_TEST((!contains(key, ".") || file.settings[index].section == before(key, ".")), text);
            BOOST_TEST(file.settings[index].value == after(entries[index], "\n"), text);
        }
    }
    BOOST_TEST(accepted > 100);
}

BOOST_AUTO_TEST_CASE(submodules_are_found_in_each_version_of_the_index) {
    test::dice dice;
    for (const std::size_t hash_bytes : {20U, 32U}) {
        const git::scratch place(nullptr, "", hash_bytes == 20 ? "sha1" : "sha256");
        strings expected;
        std::string entries;
        for (int number = 10; number < 60; ++number) {
            const auto path =
                concat(number / 10, '/', number, dice.text({"a", "bb", std::string(90, 'c')}, 5));
            const bool is_submodule = dice.below(3) == 0;
            entries += concat(is_submodule ? "160000 " : "100644 ", std::string(2 * hash_bytes, 'a'), '\t',
                              path, '\n');
            if (is_submodule)
                expected.push_back(path);
        }
        place.git().run({{"update-index", "--add", "--index-info"}, entries});
        place.git().run({{"update-index", "--skip-worktree", expected.front()}});
        for (const char* version : {"3", "4"}) {
            place.git().run({{"update-index", "--index-version", version}});
            const auto index = read_file(place.git().top() / ".git/index");
            strings found;
            const auto listed = git::entries_in(index, hash_bytes).value();
            for (const auto& entry : listed)
                if (entry.kind == git::index_entry::type::submodule)
                    found.push_back(entry.path);
            BOOST_TEST(found == expected);
            for (int round = 0; round < 200; ++round)
                BOOST_CHECK_NO_THROW(git::entries_in(dice.damaged(index), hash_bytes));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
