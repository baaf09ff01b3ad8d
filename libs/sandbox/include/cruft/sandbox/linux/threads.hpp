#pragma once

#include <csignal>
#include <future>
#include <memory>
#include <thread>

namespace cruft::sandbox::kernel {

/// Signals stay with the supervisor's own thread, which relies on seeing them in order. What the work throws
/// is kept for the future, and lost with it.
template <class Work>
std::future<void> start_thread(Work work) {
    sigset_t all{}, old{};
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &old);
    const auto restore = [](sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> restored(&old, restore);
    std::promise<void> done;
    auto result = done.get_future();
    std::thread([work = std::move(work), done = std::move(done)]() mutable {
        try {
            work();
            done.set_value();
        } catch (...) {
            done.set_exception(std::current_exception());
        }
    }).detach();
    return result;
}

} // namespace cruft::sandbox::kernel
