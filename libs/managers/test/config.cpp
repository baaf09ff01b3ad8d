#include <cruft/managers/npm/registries.hpp>

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(npm_settings)

BOOST_AUTO_TEST_CASE(an_npmrc_as_people_write_it) {
    managers::npm::config settings;
    settings.add(managers::npm::layer::user,
                 managers::npm::parse_npmrc(
                     "\xEF\xBB\xBF; note\r\n# note\r\n a = b ; "
                     "note\r\nq=\"x;y\"\r\nomit[]=dev\r\nomit[]=peer\r\nflag\r\n[section]\r\na=c"));
    BOOST_TEST(settings.get("a").value() == "b");
    BOOST_TEST(settings.get("q").value() == "x;y");
    BOOST_TEST(join(settings.list("omit"), " ") == "dev peer");
    BOOST_TEST(settings.is_on("flag"));
}

BOOST_AUTO_TEST_CASE(layers) {
    managers::npm::config settings;
    settings.add(managers::npm::layer::project,
                 {{"registry", "p"}, {"proxy", "p"}, {"@same:registry", "p/"}});
    settings.add(managers::npm::layer::user, {{"registry", "u"}, {"@s:registry", "s"}});
    const auto registries = managers::npm::registries_of(settings, settings);
    BOOST_TEST(registries.registry_of("a").value().url == "p");
    BOOST_TEST(registries.registry_of("@s/a").value().url == "s");
    BOOST_TEST(registries.scoped.size() == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
