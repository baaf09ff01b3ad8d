#define BOOST_TEST_MODULE cruft
#include <boost/test/unit_test.hpp>
