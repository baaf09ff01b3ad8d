#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace cruft {

inline std::size_t most_helper_threads() {
    return std::clamp(std::thread::hardware_concurrency(), 1U, 8U) - 1;
}

/// Calls `work` with each index below `count`, on all cores. What it throws comes out here.
template <class Work>
void for_each_in_parallel(std::size_t count, Work work) {
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (auto index = next++; index < count; index = next++)
            work(index);
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < count && helpers.size() < most_helper_threads())
        helpers.push_back(std::async(std::launch::async, drain));
    drain();
    for (auto& helper : helpers)
        helper.get();
}

/// Runs jobs on all cores while their one caller is still finding more. Declare it after what they use.
class job_pool {
public:
    job_pool() = default;
    job_pool(const job_pool&) = delete;
    job_pool& operator=(const job_pool&) = delete;
    ~job_pool() { close(); }

    /// When the helpers are behind, the caller does the job, so that few ever wait.
    void add(std::function<void()> job) {
        if (helpers_.size() < most_helpers_)
            helpers_.push_back(std::async(std::launch::async, [this] { drain(); }));
        std::unique_lock held(mutex_);
        if (waiting_.size() == most_waiting) {
            held.unlock();
            return job();
        }
        waiting_.push_back(std::move(job));
        changed_.notify_one();
    }

    /// What a job threw comes out here, or out of `add`.
    void finish() {
        close();
        drain();
        for (auto& helper : helpers_)
            helper.get();
    }

private:
    static constexpr std::size_t most_waiting = 16;

    void close() {
        const std::lock_guard held(mutex_);
        is_closed_ = true;
        changed_.notify_all();
    }

    void drain() {
        for (;;) {
            std::unique_lock held(mutex_);
            changed_.wait(held, [&] { return is_closed_ || !waiting_.empty(); });
            if (waiting_.empty())
                return;
            const auto job = std::move(waiting_.front());
            waiting_.pop_front();
            held.unlock();
            job();
        }
    }

    std::size_t most_helpers_ = most_helper_threads();
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> waiting_;
    bool is_closed_ = false;
    std::vector<std::future<void>> helpers_; ///< Last, since its end waits for them.
};

} // namespace cruft
