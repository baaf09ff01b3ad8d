#include <cruft/core/parallel.hpp>

#include <boost/test/unit_test.hpp>

#include <stdexcept>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(parallel)

BOOST_AUTO_TEST_CASE(a_pool_does_each_job_once) {
    for (const std::size_t count : {0U, 1U, 17U, 5000U}) {
        std::vector<int> done(count);
        job_pool jobs;
        for (auto& each : done)
            jobs.add([&each] { ++each; });
        jobs.finish();
        BOOST_TEST(done == std::vector<int>(count, 1));
    }
}

BOOST_AUTO_TEST_CASE(what_a_job_throws_reaches_the_caller) {
    const auto fail = [](int count) {
        job_pool jobs;
        while (count-- > 0)
            jobs.add([] { throw std::range_error("a job failed"); });
        jobs.finish();
    };
    BOOST_CHECK_THROW(fail(1), std::range_error);
    BOOST_CHECK_THROW(fail(100), std::range_error);
}

BOOST_AUTO_TEST_SUITE_END()
