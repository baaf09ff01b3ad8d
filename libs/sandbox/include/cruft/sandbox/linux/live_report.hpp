#pragma once

#include <cruft/sandbox/linux/threads.hpp>
#include <cruft/sandbox/report/denial.hpp>

#include <atomic>

namespace cruft::sandbox::kernel {

/// Tells of urgent denials while the run lasts. It waits a moment, so that those of one attempt come together
/// and a short run is told of once.
class live_report {
public:
    live_report(denial_log& log, std::function<void(const observations&)> tell)
        : log_(log), tell_(std::move(tell)) {
        log.on_urgent = [this] {
            if (tell_ && !is_due_.exchange(true))
                start_thread([this] { tell_soon(); });
        };
    }

    void stop() {
        const std::lock_guard lock(mutex_);
        has_stopped_ = true;
    }

private:
    void tell_soon() {
        std::this_thread::sleep_for(std::chrono::milliseconds(700));
        const std::lock_guard lock(mutex_);
        is_due_ = false;
        if (!has_stopped_)
            tell_(log_.so_far());
    }

    const denial_log& log_;
    std::function<void(const observations&)> tell_;
    std::mutex mutex_;
    std::atomic<bool> is_due_ = false;
    bool has_stopped_ = false;
};

} // namespace cruft::sandbox::kernel
