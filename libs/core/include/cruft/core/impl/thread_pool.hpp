#pragma once

#include <cruft/core/thread_pool.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <exception>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

namespace cruft {

/// On an io_context, since asio::thread_pool starts all of its threads at once.
class thread_pool::state {
public:
    state(std::size_t most_threads, std::size_t most_waiting)
        : most_threads_(most_threads), most_waiting_(most_waiting) {}

    bool try_start(const std::function<void()>& job) {
        if (unfinished_ >= threads_.size() && threads_.size() < most_threads_)
            add_thread();
        if (unfinished_ >= threads_.size() + most_waiting_)
            return false;
        ++unfinished_;
        boost::asio::post(queue_, [this, own = job]() mutable { run(std::move(own)); });
        return true;
    }

    /// Gives what the first job threw.
    std::exception_ptr wait() {
        keeps_threads_.reset();
        queue_.run();
        for (auto& each : std::exchange(threads_, {}))
            each.join();
        return std::exchange(first_failure_, nullptr);
    }

private:
    void add_thread() try {
        threads_.emplace_back([this] { queue_.run(); });
    } catch (const std::system_error&) {
        return; // The system allows no more, so the pool is full.
    }

    void run(std::function<void()> job) {
        try {
            job();
        } catch (...) {
            const std::lock_guard lock(failure_mutex_);
            if (!first_failure_)
                first_failure_ = std::current_exception();
        }
        job = nullptr; // What it holds is released before its place is.
        --unfinished_;
    }

    std::size_t most_threads_;
    std::size_t most_waiting_;
    boost::asio::io_context queue_;
    boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keeps_threads_{
        queue_.get_executor()};
    std::vector<std::thread> threads_;
    std::atomic<std::size_t> unfinished_ = 0;
    std::mutex failure_mutex_;
    std::exception_ptr first_failure_;
};

CRUFT_DECL thread_pool::thread_pool(std::size_t most_threads, std::size_t most_waiting)
    : state_(std::make_unique<state>(most_threads, most_waiting)) {}

CRUFT_DECL thread_pool::~thread_pool() {
    state_->wait();
}

CRUFT_DECL bool thread_pool::try_start(const std::function<void()>& job) {
    return state_->try_start(job);
}

CRUFT_DECL void thread_pool::finish() {
    if (const auto failure = state_->wait())
        std::rethrow_exception(failure);
}

} // namespace cruft
