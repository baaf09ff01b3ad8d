#pragma once

#include <cruft/core/terminal.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace cruft::executor {

/// Threads that come and go. Its end waits for all of them.
class thread_group {
public:
    explicit thread_group(std::size_t most) : most_(most) {}
    thread_group(const thread_group&) = delete;
    thread_group& operator=(const thread_group&) = delete;
    ~thread_group() {
        std::unique_lock held(mutex_);
        ended_.wait(held, [&] { return running_ == 0; });
    }

    /// False if there are too many.
    bool start(std::function<void()> work) try {
        const std::lock_guard held(mutex_);
        if (running_ == most_)
            return false;
        std::thread([this, work = std::move(work)]() mutable {
            try {
                std::exchange(work, nullptr)();
            } catch (const std::exception& problem) {
                console(STDERR_FILENO)
                    .line("cruft-serve: ", problem.what()); // Out of memory; the others go on.
            }
            const std::lock_guard held_again(mutex_);
            --running_;
            ended_.notify_all();
        }).detach();
        ++running_;
        return true;
    } catch (const std::system_error&) {
        return false;
    }

private:
    std::size_t most_, running_ = 0;
    std::mutex mutex_;
    std::condition_variable ended_;
};

} // namespace cruft::executor
