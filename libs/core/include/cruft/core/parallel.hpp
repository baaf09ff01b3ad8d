#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace cruft {

/// Calls `work` with each index below `count`, on all cores. What it throws comes out here.
template <class Work>
void for_each_in_parallel(std::size_t count, Work work) {
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (auto index = next++; index < count; index = next++)
            work(index);
    };
    constexpr std::size_t most_threads = 8;
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 <
           std::min({count, most_threads, std::size_t{std::thread::hardware_concurrency()}}))
        helpers.push_back(std::async(std::launch::async, drain));
    drain();
    for (auto& helper : helpers)
        helper.get();
}

} // namespace cruft
