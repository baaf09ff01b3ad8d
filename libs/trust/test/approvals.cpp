#include <cruft/trust/checks/scripts.hpp>

#include "small_graph.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::trust;

namespace {

using keys = std::vector<std::pair<const char*, bool>>;

script_decisions listing(const keys& entries) {
    script_decisions decisions{approval_list("/app")};
    for (const auto& [key, allows] : entries)
        decisions.allow_scripts.add(key, allows);
    return decisions;
}

class fixed_policy final : public script_policy {
public:
    fixed_policy(bool runs_scripts, bool lists_name) : runs_(runs_scripts), lists_name_(lists_name) {}

    approval_matches listed(const graph&, package_id) const override { return {.name_allowed = lists_name_}; }
    bool runs(const graph&, package_id) const override { return runs_; }
    std::optional<approval_entry> entry_for(const graph&, package_id) const override { return std::nullopt; }

private:
    bool runs_;
    bool lists_name_;
};

} // namespace

BOOST_AUTO_TEST_SUITE(trust_approvals)

BOOST_AUTO_TEST_CASE(the_keys_for_a_release) {
    const std::vector<std::pair<keys, const char*>> table{
        {{}, "unapproved"},
        {{{"b", true}}, "approved"},
        {{{"b@1.0.0", true}}, "approved"},
        {{{"b@0.9.0 || 1.0.0", true}}, "approved"},
        {{{"b@2.0.0", true}}, "unapproved"},
        {{{"b@^1", true}}, "unapproved"},
        {{{"a", true}}, "unapproved"},
        {{{"b", false}}, "denied"},
        {{{"b", true}, {"b@1.0.0", false}}, "unapproved"},
        {{{"b", true}, {"b@2.0.0", false}}, "approved"},
    };
    const auto tree = test::chain_of_two().graph();
    for (const auto& [entries, expected] : table)
        BOOST_TEST(name_of(permission_for(listing(entries), tree, 2).default_state) == expected);
}

BOOST_AUTO_TEST_CASE(a_name_does_not_approve_a_repository_that_takes_it) {
    const std::string commit(40, 'a');
    test::small_project project;
    project.add({.name = "b",
                 .version = "1.0.0",
                 .origin = source::git,
                 .resolved = "git+ssh://git@github.com/u/r.git#" + commit});
    for (const auto& [key, expected] :
         std::vector<std::pair<std::string, const char*>>{{"b", "unapproved"},
                                                          {"b@1.0.0", "unapproved"},
                                                          {"github:u/r#main", "unapproved"},
                                                          {"github:u/r#" + commit, "approved"}})
        BOOST_TEST(
            name_of(permission_for(listing({{key.c_str(), true}}), project.graph(), 1).default_state) ==
                expected,
            key);
}

BOOST_AUTO_TEST_CASE(a_bundled_package_shares_the_approval_of_its_archive) {
    auto project = test::chain_of_two();
    project.lock.packages[2].bundled_in = 1;
    BOOST_TEST(name_of(permission_for(listing({{"a", true}}), project.graph(), 2).default_state) ==
               "approved");
    BOOST_TEST(name_of(permission_for(listing({{"b", true}}), project.graph(), 2).default_state) ==
               "unapproved");
}

BOOST_AUTO_TEST_CASE(a_pin_narrows_a_name) {
    for (const auto& [pinned, expected] :
         {std::pair("b@1.0.0", "approved"), std::pair("b@0.9.0", "unapproved")}) {
        script_decisions decisions{.manager = std::make_shared<fixed_policy>(true, true)};
        decisions.project_file.pins["b"] = {pinned};
        BOOST_TEST(name_of(permission_for(decisions, test::chain_of_two().graph(), 2).default_state) ==
                   expected);
    }
}

BOOST_AUTO_TEST_CASE(a_waiver_needs_the_decision_and_the_manager) {
    struct row {
        keys entries;
        bool is_run, is_mismatched;
        const char* waiver;
    };
    const std::vector<row> table{
        {{{"b", true}}, true, false, " approved"},
        {{{"b", true}}, false, false, " not-run"},
        {{{"b", false}}, false, false, " denied"},
        {{{"b", false}}, true, false, ""},
        {{}, false, false, ""},
        {{{"b", true}}, true, true, ""},
    };
    auto project = test::chain_of_two();
    project.lock.packages[2].scripts = script_flag::present;
    for (const auto& [entries, is_run, is_mismatched, waiver] : table) {
        auto decisions = listing(entries);
        decisions.manager = std::make_shared<fixed_policy>(is_run, false);
        const auto mismatched = is_mismatched ? mismatched_entries{2} : mismatched_entries();
        const auto found = check_scripts(project.graph(), {script_survey(3), decisions, mismatched});
        BOOST_TEST(test::outline(found.check.risks) == concat("; lifecycle-script medium b@1.0.0", waiver));
    }
}

BOOST_AUTO_TEST_SUITE_END()
