#pragma once

#include <cruft/sandbox/linux/notification.hpp>

namespace cruft::sandbox::kernel {

/// While it lives, the supervisor creates files with the caller's umask.
class callers_umask {
public:
    explicit callers_umask(const notification& call) {
        if (!may_differ)
            return;
        const auto status = read_head(call.in_proc("status"), 128);
        const std::string digits(before(after(status, "\nUmask:\t"), "\n"));
        own_ = ::umask(digits.empty() ? 077 : static_cast<mode_t>(std::stoul(digits, nullptr, 8)));
    }
    callers_umask(const callers_umask&) = delete;
    callers_umask& operator=(const callers_umask&) = delete;
    ~callers_umask() {
        if (own_)
            ::umask(*own_);
    }

    /// Until some process sets one, each has the supervisor's, and the slow look is spared.
    static inline bool may_differ = false;

private:
    std::optional<mode_t> own_;
};

} // namespace cruft::sandbox::kernel
