#include <cruft/sandbox/protection/git_folder.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/secrets/paths.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::sandbox;

BOOST_AUTO_TEST_SUITE(protected_paths)

BOOST_AUTO_TEST_CASE(names_count_at_any_depth_but_among_packages) {
    for (const auto& [path, part] : std::initializer_list<std::pair<const char*, const char*>>{
             {".npmrc", ".npmrc"},
             {"a/b/.NPMRC", "a/b/.NPMRC"},
             {"a/.yarn/releases/y.cjs", "a/.yarn/releases"},
             {"node_modules/.pnpm-config/a", "node_modules/.pnpm-config"},
             {".yarn/cache/a.zip", ""},
             {"releases/a", ""},
             {"node_modules/a/.npmrc", ""},
             {".github/CODEOWNERS", ""},
             {"a.npmrc", ""}})
        BOOST_TEST(protected_part(path).value_or("") == part);
}

BOOST_AUTO_TEST_CASE(only_ordinary_work_is_allowed_in_gits_folder) {
    for (const char* path :
         {"HEAD.lock", "index", "ORIG_HEAD", "objects/ab/c", "refs/heads/a", "logs/HEAD", "MERGE_MSG"})
        BOOST_TEST(is_ordinary_git_work(path, false), path);
    for (const char* path : {"config.worktree", "hooks/a.sample", "commondir", "info/attributes",
                             "objects/info/alternates", "BISECT_RUN", "modules/a", "worktrees/a", "remotes/a",
                             "rebase-merge/strategy", "rebase-apply", "unknown"})
        BOOST_TEST(!is_ordinary_git_work(path, false), path);
    BOOST_TEST(vetted(content_check::new_config, "[user]\nname = a\n").value().starts_with(made_in_sandbox));
    for (const char* text : {"[core]\nfsmonitor=x", "[include]\npath=x", "[core]\nworktree=..",
                             "[user] name=a\\\n\n[alias]a=b", "[remote \"a\"]\nurl=ext::x", "[user"})
        BOOST_TEST(!vetted(content_check::new_config, text), text);
    const std::string old = "[core]\nbare = false\n[remote \"o\"]\nurl = https://h/r\n";
    BOOST_TEST(
        vetted(content_check::users_config, old + "[branch \"a\"]\nremote = o\nmerge = refs/heads/a\n", old)
            .has_value());
    for (const char* more : {"[user]\nname = a", "[branch \"a\"]\nremote = .",
                             "[branch \"a\"]\nremote = https://h/", "[branch \"a\"]\nmergeOptions = -s x"})
        BOOST_TEST(!vetted(content_check::users_config, old + more, old), more);
    BOOST_TEST(!vetted(content_check::sequencer_options, "[options]\nstrategy = x/y"));
    BOOST_TEST(!vetted(content_check::todo_list, "pick a b\n\t exec x"));
}

BOOST_AUTO_TEST_CASE(undoing_approvals_gives_the_old_ones_and_keeps_the_rest) {
    test::dice dice;
    const auto manifest = [&](const strings& members) {
        strings chosen;
        for (auto count = dice.below(5); count > 0; --count)
            chosen.push_back(dice.pick(members));
        return concat('{', join(chosen, dice.pick({",", ",\n  ", " ,\r\n\t"})), '}');
    };
    const strings approvals{R"("allowScripts": {"a": true})", R"("trustedDependencies": [])",
                            R"("pnpm": {"allowBuilds": {"a": true}, "x": 1})",
                            R"("dependenciesMeta": {"a": {"built": true}, "b": {}})"};
    auto members = approvals;
    members.insert(members.end(),
                   {R"("name": "n")", R"("allowScripts": {"b": false})", R"("pnpm": {"allowBuilds": {}})"});
    for (int round = 0; round < 500; ++round) {
        const auto old = concat('{', dice.pick({"", dice.pick(approvals)}), '}');
        const auto next = manifest(members);
        const auto restored = compare_manifests(old, next).restored.value_or(next);
        BOOST_TEST(compare_manifests(old, restored).approvals.empty(),
                   old << " and " << next << " gave " << restored);
        BOOST_TEST(contains(restored, "\"name\"") == contains(next, "\"name\""));
    }
}

BOOST_AUTO_TEST_CASE(credentials_are_known_by_their_places) {
    for (const char* path :
         {"/h/.aws/config", "a/.env.local", "/h/.config/gh/hosts.yml", "/run/secrets/a", "prod.secrets.yaml",
          "/h/.cargo/credentials.toml", "/proc/1/environ", "ID_RSA.bak"})
        BOOST_TEST(secrets::is_credential_path(path), path);
    for (const char* path : {"src/credentials.ts", "src/run/secrets/a.ts", ".docker/Dockerfile",
                             ".yarnrc.yml", "order_history", "a.env.ts"})
        BOOST_TEST(!secrets::is_credential_path(path), path);
    BOOST_TEST(secrets::is_credential_path("/h/.yarnrc.yml", "/h"));
}

BOOST_AUTO_TEST_SUITE_END()
