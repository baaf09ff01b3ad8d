#include <cruft/core/thread_pool.hpp>

#include <boost/test/unit_test.hpp>

#include <latch>
#include <stdexcept>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(core_thread_pool)

BOOST_AUTO_TEST_CASE(each_index_is_worked_on_once) {
    for (const std::size_t count : {0U, 1U, 17U, 5000U}) {
        std::vector<int> done(count);
        for_each_in_parallel(count, [&](std::size_t index) { ++done[index]; });
        BOOST_TEST(done == std::vector<int>(count, 1));
    }
}

BOOST_AUTO_TEST_CASE(a_full_pool_refuses_and_still_runs_what_it_took) {
    std::latch released(1);
    std::atomic<int> ended = 0;
    const auto job = [&] {
        released.wait();
        ++ended;
    };
    thread_pool pool(3, 2);
    int taken = 0;
    while (pool.try_start(job))
        ++taken;
    released.count_down();
    pool.finish();
    BOOST_TEST(taken == 5);
    BOOST_TEST(ended == 5);
}

BOOST_AUTO_TEST_CASE(what_a_job_throws_reaches_the_caller) {
    thread_pool pool(1);
    BOOST_TEST(pool.try_start([] { throw std::range_error("a job failed"); }));
    BOOST_CHECK_THROW(pool.finish(), std::range_error);
    BOOST_CHECK_THROW(for_each_in_parallel(100, [](std::size_t) { throw std::range_error("all failed"); }),
                      std::range_error);
}

BOOST_AUTO_TEST_SUITE_END()
