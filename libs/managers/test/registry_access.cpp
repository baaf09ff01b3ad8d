#include <boost/test/unit_test.hpp>

#include <cruft/managers/registry_access.hpp>

using namespace cruft;

BOOST_AUTO_TEST_CASE(the_public_registry_is_reached_by_each_of_its_names_and_a_mirror_by_its_own) {
    const strings names{"https://one.example/", "https://other.example/"}, mirror{"https://mirror.example/"};
    packages::registry_settings settings{.public_registries = [&] { return strings(names); }};
    BOOST_TEST(managers::access_to(settings, settings).addresses == names);
    settings.main = {mirror.front()};
    BOOST_TEST(managers::access_to(settings, settings).addresses == mirror);
}
