#pragma once

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

namespace cruft::process {

/// Thrown by work that has noticed its cancellation.
struct cancelled {};

/// A request to stop, which any thread or signal handler can make. Long work asks for it now and then.
class cancellation {
public:
    /// `has_cause` is asked too, as in whether a client has left.
    explicit cancellation(std::function<bool()> has_cause = {}) : has_cause_(std::move(has_cause)) {}

    void request() { requested_ = true; }
    bool is_requested() const { return requested_ || (has_cause_ && has_cause_()); }

    void check() const {
        if (is_requested())
            throw cancelled{};
    }

    void sleep(std::chrono::milliseconds time) const {
        for (const auto end = std::chrono::steady_clock::now() + time; std::chrono::steady_clock::now() < end;
             check())
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }

    /// The one that SIGINT, SIGTERM and SIGHUP make, from the first call on.
    static const cancellation& by_signal() {
        static cancellation only;
        struct sigaction handler {
        }, old{};
        handler.sa_handler = [](int) { only.request(); };
        handler.sa_flags = SA_RESTART;
        for (const int signal : {SIGINT, SIGTERM, SIGHUP})
            if (::sigaction(signal, nullptr, &old) == 0 && (signal != SIGHUP || old.sa_handler != SIG_IGN))
                ::sigaction(signal, &handler, nullptr);
        return only;
    }

private:
    std::function<bool()> has_cause_;
    std::atomic<bool> requested_ = false;
};

} // namespace cruft::process
