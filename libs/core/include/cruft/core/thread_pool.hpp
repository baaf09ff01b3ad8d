#pragma once

#include <cruft/core/separate_compilation.hpp>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <thread>

// Work on several threads. Most callers want `for_each_in_parallel`.
namespace cruft {

/// Runs jobs that one thread hands in. A thread is started only when all are busy, so that a pool may be far
/// larger than it usually needs to be. Its end waits for the jobs: declare it after what they use.
class thread_pool {
public:
    CRUFT_DECL explicit thread_pool(std::size_t most_threads, std::size_t most_waiting = 0);
    thread_pool(const thread_pool&) = delete;
    thread_pool& operator=(const thread_pool&) = delete;
    CRUFT_DECL ~thread_pool();

    /// False if the pool is full, and the job will not be run.
    CRUFT_DECL bool try_start(const std::function<void()>& job);

    /// Helps with the jobs that are waiting, and returns when all have ended. Throws what the first threw.
    CRUFT_DECL void finish();

private:
    class state;
    std::unique_ptr<state> state_;
};

/// For work that keeps a core busy, beside the calling thread.
inline std::size_t spare_cores() {
    return std::clamp(std::thread::hardware_concurrency(), 1U, 8U) - 1;
}

/// Calls `work` with each index below `count`, on all cores. What it throws comes out here.
inline void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (auto index = next++; index < count; index = next++)
            work(index);
    };
    thread_pool helpers(spare_cores());
    for (std::size_t busy = 1; busy < count && helpers.try_start(drain);)
        ++busy;
    drain();
    helpers.finish();
}

} // namespace cruft

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/core/impl/thread_pool.hpp>
#endif
