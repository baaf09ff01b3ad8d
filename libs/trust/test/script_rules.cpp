#include <cruft/trust/install/script_rules.hpp>

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::trust;

namespace {

std::string ruling_for(const script_call& call) {
    const script_rules rules{
        {{"/app", "app", "", "", {approval_state::unapproved, {{{"prepare", "build"}}}}, true},
         {"/app/node_modules/good", "good", "sha512-g", "", {approval_state::approved}},
         {"/app/node_modules/g1",
          "g1",
          "",
          "git+ssh://git@github.com/u/one.git#1",
          {approval_state::approved}},
         {"/app/node_modules/g2",
          "g2",
          "",
          "git+ssh://git@github.com/u/two.git#2",
          {approval_state::unapproved}}}};
    const auto [state, entry] = rule_on(rules, call);
    return concat(entry != nullptr ? entry->subject : "nobody", ' ', name_of(state));
}

} // namespace

BOOST_AUTO_TEST_SUITE(script_gate)

BOOST_AUTO_TEST_CASE(a_package_is_known_by_place_and_hash) {
    BOOST_TEST(ruling_for({"/app/node_modules/good", "install", "x", "sha512-g"}) == "good approved");
    BOOST_TEST(ruling_for({"/app/node_modules/good", "install", "x", "sha512-other"}) == "nobody unapproved");
    BOOST_TEST(ruling_for({"/elsewhere/good", "install", "x", "sha512-g"}) == "good approved");
    BOOST_TEST(ruling_for({"/app/node_modules/good/node_modules/bundled", "install", "x"}) ==
               "good approved");
    BOOST_TEST(ruling_for({"/app/node_modules/new", "prepare", "build"}) == "nobody unapproved");
}

BOOST_AUTO_TEST_CASE(the_project_is_approved_for_its_pinned_text) {
    BOOST_TEST(ruling_for({"/app", "prepare", "build"}) == "app approved");
    BOOST_TEST(ruling_for({"/app", "prepare", "build && more"}) == "app unapproved");
    BOOST_TEST(ruling_for({"/app", "test", "build"}) == "app unapproved");
}

BOOST_AUTO_TEST_CASE(a_clone_is_its_dependencys) {
    BOOST_TEST(ruling_for({"/c/tmp/git-cloneA/node_modules/x", "install", "x", "sha512-x",
                           "github:u/one#1"}) == "g1 approved");
    BOOST_TEST(ruling_for({"/c/tmp/git-cloneA", "prepare", "x", "", "github:u/one#moved"}) ==
               "nobody unapproved");
    BOOST_TEST(ruling_for({.folder = "/c/clone", .event = "prepare", .command = "x", .clone = "/c/clone"}) ==
               "g2 unapproved");
}

BOOST_AUTO_TEST_SUITE_END()
