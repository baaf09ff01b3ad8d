#pragma once

#include <cruft/sandbox/linux/notification.hpp>

#include <atomic>

namespace cruft::sandbox::kernel {

/// While one thread makes all the calls, it is quickest to hand its core back and forth with one thread of
/// the supervisor's. While several do, that would draw them all onto one core.
class wakeup_choice {
public:
    void note(const notification& call, int listener) {
        constexpr unsigned shortest_run = 4;
        const bool is_same = last_caller_.exchange(call.thread()) == call.thread();
        const bool is_direct = (run_ = is_same ? run_ + 1 : 0) >= shortest_run;
        if (is_direct_.exchange(is_direct) == is_direct)
            return;
        prefer_direct_wakeups(listener, is_direct);
        is_direct_.notify_all();
    }

    /// For all threads of the supervisor but one, since the kernel wakes each that waits for a call.
    void wait_until_needed() const { is_direct_.wait(true); }

private:
    std::atomic<pid_t> last_caller_ = 0;
    std::atomic<unsigned> run_ = 0;
    std::atomic<bool> is_direct_ = false;
};

} // namespace cruft::sandbox::kernel
