#include <cruft/packages/archive_address.hpp>
#include <cruft/packages/integrity.hpp>
#include <cruft/packages/spec.hpp>

#include "support/peers.hpp"
#include "support/random.hpp"

using namespace cruft;

BOOST_AUTO_TEST_SUITE(specs)

BOOST_AUTO_TEST_CASE(sources_agree_with_npm, *boost::unit_test::precondition(test::has_peers)) {
    const json::array words{"a",
                            "a@1",
                            "@s/a@^1 || 2",
                            "a@npm:b@1",
                            "a@latest",
                            "user/repo",
                            "a@user/repo#main",
                            "user/repo#feature/x",
                            "github:u/r",
                            "gitlab:u/r",
                            "git://h.example/r",
                            "git+ssh://git@h.example/r.git",
                            "git@github.com:u/r.git",
                            "https://github.com/u/r",
                            "https://github.com/u/r/archive/v1.tar.gz",
                            "https://h.example/a.tgz",
                            "a@https://h.example/a",
                            "a.tgz",
                            "./a",
                            "../a/b.tar",
                            "/a/b",
                            "~/a",
                            ".",
                            "a/b/c",
                            "file:a",
                            "a@file:a.tgz"};
    const auto expected = test::ask_node(R"(word => {
        const {type, name} = require(tools + '/npm10/node_modules/npm/node_modules/npm-package-arg')(word)
        return [name ?? '', {git: 'git', remote: 'tarball', file: 'tarball', directory: 'local'}[type] ?? 'registry']
    })",
                                         words);
    for (std::size_t i = 0; i < words.size(); ++i) {
        const auto wanted = packages::wanted_package::parse(words[i].as_string());
        BOOST_TEST((json::array{wanted.name, name_of(packages::source_of(wanted.spec))}) ==
                       expected[i].as_array(),
                   words[i]);
    }
}

BOOST_AUTO_TEST_CASE(the_release_at_an_address) {
    const auto label = [](const char* url) {
        return packages::read_archive_address(url).served.value_or(packages::release()).label();
    };
    BOOST_TEST(label("https://h/prefix/%40s%2Fa/-/a-1.0.0-rc.1.tgz#hash") == "@s/a@1.0.0-rc.1");
    BOOST_TEST(label("https://h/evil/-/evil-1.0.0.tgz?/a/-/a-1.0.0.tgz") == "evil@1.0.0");
    for (const char* url : {"https://h/@evil/./a/-/a-1.0.0.tgz", "https://h/-/a-1.0.0.tgz",
                            "https://h/a/-/b-1.0.0.tgz", "https://h/a.tgz"})
        BOOST_TEST(label(url).empty(), url);
}

BOOST_AUTO_TEST_CASE(one_repository_in_many_spellings) {
    for (const char* spec : {"u/r#c", "github:u/r#c", "git+ssh://git@github.com/u/r.git#c",
                             "git@github.com:u/r.git#c", "https://github.com/u/r.git#commit=c"}) {
        const auto parsed = packages::git_reference::parse(spec);
        BOOST_TEST(parsed.repository + '#' + parsed.revision == "github.com/u/r#c");
    }
}

BOOST_AUTO_TEST_CASE(a_trusted_hash_does_not_cover_a_second_one) {
    BOOST_TEST((packages::agrees_with("sha512-a sha1-b", "sha512-a") == true));
    BOOST_TEST((packages::agrees_with("sha512-a sha1-b", "sha1-b sha512-x") == false));
    BOOST_TEST((packages::agrees_with("sha512-a", "sha512-a sha512-x") == false));
    BOOST_TEST((packages::agrees_with("sha512-a", "") == false));
    BOOST_TEST(!packages::agrees_with("sha1-b", "sha512-a").has_value());
}

BOOST_AUTO_TEST_CASE(base64_round_trip) {
    test::dice dice;
    BOOST_TEST(to_base64("ab") == "YWI=");
    for (int round = 0; round < 500; ++round) {
        const auto bytes = dice.text({"a", std::string(1, '\0'), "\xFF", "~"}, 9);
        BOOST_TEST(from_base64(to_base64(bytes)) == bytes);
    }
}

BOOST_AUTO_TEST_SUITE_END()
