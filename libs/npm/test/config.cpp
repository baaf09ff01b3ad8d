#include <cruft/npm/config.hpp>

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(npm_settings)

BOOST_AUTO_TEST_CASE(an_npmrc_as_people_write_it) {
    npm::config settings;
    settings.add(
        npm::layer::user,
        npm::parse_npmrc("\xEF\xBB\xBF; note\r\n# note\r\n a = b ; "
                         "note\r\nq=\"x;y\"\r\nomit[]=dev\r\nomit[]=peer\r\nflag\r\n[section]\r\na=c"));
    BOOST_TEST(settings.get("a").value() == "b");
    BOOST_TEST(settings.get("q").value() == "x;y");
    BOOST_TEST(join(settings.list("omit"), " ") == "dev peer");
    BOOST_TEST(settings.is_on("flag"));
}

BOOST_AUTO_TEST_CASE(layers) {
    npm::config settings;
    settings.add(npm::layer::project, {{"registry", "p"}, {"proxy", "p"}, {"@same:registry", "p/"}});
    settings.add(npm::layer::user, {{"registry", "u"}, {"@s:registry", "s"}});
    BOOST_TEST(settings.registry_for("a").value() == "p");
    BOOST_TEST(settings.registry_for("@s/a").value() == "s");
    BOOST_TEST(settings.scoped_registries().size() == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
