#include <cruft/trust/checks/advisories.hpp>
#include <cruft/trust/checks/commands.hpp>
#include <cruft/trust/checks/installed_tree.hpp>
#include <cruft/trust/checks/integrity.hpp>
#include <cruft/trust/checks/lockfile.hpp>
#include <cruft/trust/checks/release_age.hpp>
#include <cruft/trust/checks/specs.hpp>

#include "small_graph.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::trust;
using test::chain_of_two;
using test::outline;
using test::small_project;

namespace {

struct changed_project {
    void (*change)(small_project&);
    const char* expected;

    graph make() const {
        auto project = chain_of_two();
        change(project);
        return project.graph();
    }
};

const instant today = parse_instant("2030-06-15").value();

} // namespace

BOOST_AUTO_TEST_SUITE(trust_checks)

BOOST_AUTO_TEST_CASE(a_package_that_a_check_forgets_is_unchecked) {
    const auto tree = chain_of_two().graph();
    coverage covered(check_name::advisories, tree);
    BOOST_TEST(outline({covered.conclude()}) == "unavailable 0/2/0");
    covered.mark_checked(1);
    BOOST_TEST(outline({covered.conclude()}) == "partial 1/1/0");
    covered.mark(2, covered.not_applicable_because());
    BOOST_TEST(outline({covered.conclude()}) == "complete 1/0/1");
}

BOOST_AUTO_TEST_CASE(the_lockfile) {
    const std::vector<changed_project> table{
        {[](small_project&) {}, "complete 2/0/0"},
        {[](small_project& p) { p.want("c", "^1"); }, "partial 2/1/0"},
        {[](small_project& p) {
             p.lock.missing.push_back({"c", 1});
         },
         "partial 2/1/0"},
        {[](small_project& p) {
             p.lock.missing.push_back({"c", 1, absence::left_out});
         },
         "complete 2/0/0; lockfile-mismatch low a@1.0.0 not-run"},
        {[](small_project& p) {
             p.lock.repeated.push_back({"b", 3});
         },
         "complete 2/0/0; lockfile-mismatch low b"},
        {[](small_project& p) { p.lock.is_known_version = false; }, "partial 2/0/0"},
        {[](small_project& p) { p.lock.doubts.emplace_back("it is stale"); }, "partial 2/0/0"},
        {[](small_project& p) { p.lock.packages[1].has_unlisted_bundle = true; }, "partial 1/1/0"},
    };
    for (const auto& row : table)
        BOOST_TEST(outline(check_lockfile(row.make(), {})) == row.expected);
}

BOOST_AUTO_TEST_CASE(an_override_must_be_met) {
    struct row {
        const char *selector, *spec;
        bool is_met;
    };
    for (const auto& [selector, spec, is_met] : std::vector<row>{{"b", "^1", true},
                                                                 {"b", "2", false},
                                                                 {"b", "npm:other@1.0.0", false},
                                                                 {"**/b", "https://h.example/b.tgz", false},
                                                                 {"a/b", "2", false},
                                                                 {"a>b", "2", false},
                                                                 {"other/b", "2", true},
                                                                 {"b@^3", "3.1.0", true},
                                                                 {"b", "$b", true},
                                                                 {"c", "2", true}}) {
        auto project = chain_of_two();
        project.lock.format.overrides = {override_field::resolutions};
        project.project.members.front().content.overrides.push_back(
            {{selector, spec}, override_field::resolutions});
        BOOST_TEST((check_lockfile(project.graph(), {}).summary.status == check_status::complete) == is_met,
                   selector << ": " << spec);
    }
}

BOOST_AUTO_TEST_CASE(addresses) {
    constexpr const char* critical = "complete 2/0/0; lockfile-mismatch critical b@1.0.0";
    const std::vector<std::pair<const char*, const char*>> table{
        {"https://registry.example/b/download/b-1.0.0.tgz", "complete 2/0/0"},
        {"https://registry.example/c/-/c-1.0.0.tgz", critical},
        {"https://registry.example/b/-/b-2.0.0.tgz", critical},
        {"https://registry.example/c/%2e%2e/b/-/b-1.0.0.tgz", critical},
        {"https://other.example\\@registry.example/b/-/b-1.0.0.tgz", critical},
        {"file:b.tgz", critical},
        {"http://registry.example/b/-/b-1.0.0.tgz", "complete 2/0/0; lockfile-mismatch medium b@1.0.0"},
    };
    for (const auto& [address, expected] : table) {
        auto project = chain_of_two();
        project.lock.packages[2].resolved = address;
        BOOST_TEST(outline(check_integrity(project.graph(), {}).check) == expected, address);
    }
}

BOOST_AUTO_TEST_CASE(another_host_is_settled_by_the_hash) {
    auto project = chain_of_two();
    project.lock.packages[2].resolved = "https://other.example/b/-/b-1.0.0.tgz";
    const auto tree = project.graph();
    const std::vector<std::pair<hash_comparison, const char*>> table{
        {hash_comparison::confirmed, "complete 2/0/0; lockfile-mismatch low b@1.0.0 confirmed"},
        {hash_comparison::differs, "complete 2/0/0; lockfile-mismatch critical b@1.0.0"},
        {hash_comparison::absent, "complete 2/0/0; lockfile-mismatch critical b@1.0.0"},
        {hash_comparison::unanswered, "partial 1/1/0; lockfile-mismatch medium b@1.0.0"},
        {hash_comparison::not_asked, "complete 2/0/0; lockfile-mismatch high b@1.0.0"},
    };
    for (const auto& [answer, expected] : table) {
        integrity_facts facts{entries_to_compare(tree, {.main = {{"https://registry.example/"}}})};
        BOOST_TEST_REQUIRE(facts.compared.size() == 1U);
        facts.compared.front().result = answer;
        BOOST_TEST(outline(check_integrity(tree, facts).check) == expected);
    }
}

BOOST_AUTO_TEST_CASE(advisories) {
    struct row {
        bool is_answered, is_malware;
        std::optional<int> ignored_for_days;
        const char* expected;
    };
    const std::vector<row> table{
        {true, false, {}, "complete 2/0/0; known-vulnerability high b@1.0.0"},
        {true, true, {}, "complete 2/0/0; known-malicious-advisory high b@1.0.0"},
        {true, true, 0, "complete 2/0/0; known-malicious-advisory high b@1.0.0 ignored"},
        {true, true, -1, "complete 2/0/0; known-malicious-advisory high b@1.0.0"},
        {false, false, {}, "unavailable 0/2/0"},
    };
    const auto tree = chain_of_two().graph();
    const auto queries = queries_for(tree);
    for (const auto& [is_answered, is_malware, ignored_for_days, expected] : table) {
        advisory_answer answer{osv::findings(2), "a source"};
        answer.found.checked.assign(2, is_answered);
        if (is_answered) {
            auto& about = answer.found.matches[1].emplace_back().about;
            about.id = "ID-1";
            about.grade = severity::high;
            about.malicious = is_malware;
        }
        trust_file decided;
        if (ignored_for_days)
            decided.ignored["ID-1"] = {"a reason", today + std::chrono::days(*ignored_for_days)};
        BOOST_TEST(outline(check_advisories(tree, {queries, answer, {}, decided, today})) == expected);
    }
}

BOOST_AUTO_TEST_CASE(release_ages) {
    const auto tree = chain_of_two().graph();
    const release newest{"b", "1.0.0"};
    const std::vector<std::pair<std::optional<int>, const char*>> table{
        {72, "complete 1/0/1"},
        {71, "complete 1/0/1; young-release medium b@1.0.0"},
        {{}, "unavailable 0/1/1"}};
    for (const auto& [hours, expected] : table) {
        age_facts facts{.new_releases = {newest}, .min_age = std::chrono::days(3), .time = today};
        if (hours)
            facts.published[newest] = today - std::chrono::hours(*hours);
        BOOST_TEST(outline(check_release_age(tree, facts)) == expected);
    }
}

BOOST_AUTO_TEST_CASE(scripts) {
    struct row {
        script_flag flag;
        std::optional<install_scripts> seen;
        const char* expected;
    };
    const std::vector<row> table{
        {script_flag::absent, {}, "complete 3/0/0"},
        {script_flag::unknown, {}, "partial 2/1/0"},
        {script_flag::present, {}, "complete 3/0/0; lifecycle-script medium b@1.0.0"},
        {script_flag::absent, install_scripts{{{"postinstall", "x"}}},
         "complete 3/0/0; lifecycle-script medium b@1.0.0"},
        {script_flag::unknown, install_scripts{{{"install", "node-gyp rebuild"}}},
         "complete 3/0/0; lifecycle-script medium b@1.0.0; native-addon medium b@1.0.0"},
    };
    for (const auto& [flag, seen, expected] : table) {
        auto project = chain_of_two();
        project.lock.packages[2].scripts = flag;
        const script_survey survey{install_scripts(), install_scripts(), seen};
        BOOST_TEST(outline(check_scripts(project.graph(), {survey, {}, {}}).check) == expected);
    }
}

BOOST_AUTO_TEST_CASE(commands) {
    struct row {
        const char *name, *command;
        bool is_takeover;
    };
    for (const auto& [name, command, is_takeover] : std::vector<row>{{"deep", "own", false},
                                                                     {"deep", "node", true},
                                                                     {"deep", "NODE", true},
                                                                     {"deep", "pnpm", true},
                                                                     {"deep", "tool", true},
                                                                     {"deep", "local-program", true},
                                                                     {"npm", "npx", false},
                                                                     {"corepack", "yarn", false},
                                                                     {"yarn", "npm", true}}) {
        auto project = chain_of_two();
        project.lock.packages[project.add(test::released("tool"))].bins = {"tool"};
        project.lock.packages[project.add(test::released(name), 2)].bins = {command};
        const auto tree = project.graph();
        const auto risks = command_risks(tree, {script_survey(tree.size()), {}, {}},
                                         {[](const std::string& word) { return word == "local-program"; }});
        BOOST_TEST(outline(risks) == (is_takeover ? concat("; command-takeover high ", name, "@1.0.0") : ""),
                   command);
    }
}

BOOST_AUTO_TEST_CASE(specs) {
    const std::vector<changed_project> table{
        {[](small_project&) {}, ""},
        {[](small_project& p) { p.add({.name = "g", .origin = source::git, .resolved = "github:u/r#1"}); },
         "; git-dependency medium g"},
        {[](small_project& p) { p.add({.name = "t", .origin = source::tarball, .resolved = "https://h/t"}); },
         "; tarball-dependency medium t"},
        {[](small_project& p) { p.want("c", "latest"); }, "; novelty-package-risk low c@latest"},
    };
    for (const auto& row : table) {
        const auto tree = row.make();
        BOOST_TEST(outline(spec_risks(tree, {script_survey(tree.size()), {}, {}})) == row.expected);
    }
}

BOOST_AUTO_TEST_CASE(the_installed_tree) {
    struct row {
        const char *name, *version, *expected;
    };
    for (const auto& [name, version, expected] : std::vector<row>{{"b", "1.0.0", "complete 1/0/1"},
                                                                  {"b", "2.0.0", "unavailable 0/1/2"},
                                                                  {"c", "1.0.0", "unavailable 0/1/2"}}) {
        installed_facts facts;
        facts.unpacked.push_back(
            {concat("/app/node_modules/", name), manifest{.name = name, .version = version}});
        const auto found = check_installed_tree(chain_of_two().graph(), facts);
        BOOST_TEST(outline({found.summary}) == expected);
        BOOST_TEST(found.unjudged.size() == found.summary.unchecked);
    }
}

BOOST_AUTO_TEST_SUITE_END()
