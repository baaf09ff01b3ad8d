#include <cruft/git/ignore.hpp>
#include <cruft/git/scratch.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(gitignore)

BOOST_AUTO_TEST_CASE(rules_agree_with_git) {
    const git::scratch place(nullptr);
    const auto& top = place.git().top();
    strings files;
    for (const std::string folder : {"", "a/", "b/", "a/b/", "a/b/a/"}) {
        make_folders(top / folder);
        for (const char* name : {"x", "ab", ".x", "x.js"})
            write_file(top / files.emplace_back(folder + name), "");
    }
    test::dice dice;
    for (int round = 0; round < 150; ++round) {
        std::string text;
        for (auto lines = 1 + dice.below(3); lines > 0; --lines) {
            text += dice.pick({"", "", "!", "/", "!/"});
            for (auto steps = 1 + dice.below(3); steps > 0; --steps)
                text += dice.pick({"a", "b", "x", "*", "**", "*.js", "?", "[a-b]", "a*"}) +
                        (steps > 1 ? "/" : "");
            text += dice.pick({"\n", "/\n", " \n", "\r\n"});
        }
        write_file(top / ".gitignore", text);
        const auto kept = place.git().list({{"ls-files", "-z", "--others", "--exclude-standard"}});
        git::ignore_rules rules;
        rules.add(text, "");
        for (const auto& path : files) {
            bool is_ignored = rules.ignores(path, false);
            for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1))
                is_ignored = is_ignored || rules.ignores(path.substr(0, end), true);
            BOOST_TEST(is_ignored != includes(kept, path), path << " under\n" << text);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
