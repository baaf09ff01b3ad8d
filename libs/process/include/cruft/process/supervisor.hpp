#pragma once

#include <cruft/process/channel.hpp>
#include <cruft/process/confinement.hpp>
#include <cruft/process/platform.hpp>

#include <poll.h>

#include <chrono>
#include <functional>
#include <thread>

namespace cruft::process::detail {

/// The child's parent, between it and the front process that the caller knows.
///
/// A signal to the process group reaches the child by itself, and one to the front alone must be passed on;
/// nothing in a signal tells which it was. But the supervisor is in the group too, and being younger than the
/// front is signalled before it. So a signal that the front reports and the supervisor has not seen is the
/// one to pass on.
class supervisor {
public:
    using clock = std::chrono::steady_clock;

    struct relatives {
        pid_t caller;
        pid_t front;
        pid_t child;
    };

    supervisor(relatives pids, int front_channel, int own_signals)
        : pids_(pids), front_channel_(front_channel), own_signals_(own_signals) {}

    /// Calls `handler` whenever `fd` is readable.
    void serve(int fd, std::function<void()> handler) {
        served_ = fd;
        on_readable_ = std::move(handler);
    }

    outcome watch(std::optional<clock::time_point> deadline) {
        spares_daemons_ = !deadline;
        for (reap(); !ended_;) {
            if (deadline && clock::now() >= *deadline) {
                end_all_descendants();
                return {outcome::ending::timed_out, 0};
            }
            wait_for_news(deadline);
        }
        return *ended_;
    }

    void report(const outcome& ended) {
        child_stopped_ = false;
        while (front_alive_ && front_stops_ > 0)
            wait_for_news(std::nullopt);
        send_message(front_channel_, {.about = message::subject::ended, .ended = ended});
    }

private:
    struct seen_signal {
        int signal;
        pid_t sender;
        clock::time_point time;
    };

    static constexpr std::chrono::milliseconds tick{20};
    static constexpr std::chrono::milliseconds seen_signal_lifetime{500};
    static constexpr std::chrono::seconds grace_period{1};

    void wait_for_news(std::optional<clock::time_point> deadline) {
        const bool front_oversleeps = front_stops_ > 0 && !child_stopped_;
        if (front_oversleeps || (!seen_signals_.empty() && !child_stopped_))
            deadline = std::min(deadline.value_or(clock::time_point::max()), clock::now() + tick);
        const auto left =
            deadline ? std::chrono::ceil<std::chrono::milliseconds>(*deadline - clock::now()).count() : 0;
        std::array<pollfd, 3> sources{{{front_alive_ ? front_channel_ : -1, POLLIN, 0},
                                       {own_signals_, POLLIN, 0},
                                       {served_, POLLIN, 0}}};
        const int ready =
            ::poll(sources.data(), sources.size(),
                   deadline ? static_cast<int>(std::clamp<std::int64_t>(left, 0, INT32_MAX)) : -1);
        if ((sources[2].revents & POLLIN) != 0)
            on_readable_();
        else if (sources[2].revents != 0)
            served_ = -1;
        if (sources[0].revents != 0)
            hear_front();
        if (sources[0].revents != 0 || sources[1].revents != 0) {
            note_own_signals();
            reap();
        }
        if (ready == 0 && front_oversleeps)
            ::kill(pids_.front, SIGCONT); // Someone woke the child alone.
        else if (ready == 0 && !child_stopped_)
            expire_seen_signals();
    }

    void hear_front() {
        const auto note = receive_message(front_channel_);
        if (!note) {
            front_alive_ = false;
            end_attached_descendants();
        } else if (note->about == message::subject::resumed) {
            --front_stops_;
        } else if (note->signal != SIGCHLD && note->sender != ::getpid()) {
            note_own_signals();
            pass_to_child(*note);
        }
    }

    void note_own_signals() {
        while (const auto note = receive_message(own_signals_, MSG_DONTWAIT))
            if (note->signal != SIGCHLD)
                seen_signals_.push_back({note->signal, note->sender, clock::now()});
    }

    void pass_to_child(const message& note) {
        const auto seen = std::ranges::find_if(seen_signals_, [&](const seen_signal& own) {
            return own.signal == note.signal && own.sender == note.sender;
        });
        const bool child_has_it = seen != seen_signals_.end() && ::getpgid(pids_.child) == ::getpgrp();
        if (seen != seen_signals_.end())
            seen_signals_.erase(seen);
        if (!child_has_it && !ended_)
            ::kill(pids_.child, note.signal);
    }

    /// A signal that only the supervisor got from the child was meant for the child's parent, which is the
    /// caller.
    void expire_seen_signals() {
        while (!seen_signals_.empty() && clock::now() - seen_signals_.front().time > seen_signal_lifetime) {
            if (seen_signals_.front().sender == pids_.child && pids_.caller > 1)
                ::kill(pids_.caller, seen_signals_.front().signal);
            seen_signals_.erase(seen_signals_.begin());
        }
    }

    /// False once no child is left, adopted ones included.
    bool reap() {
        for (;;) {
            int status = 0;
            const pid_t pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
            if (pid <= 0)
                return pid == 0;
            if (pid != pids_.child)
                continue;
            child_stopped_ = WIFSTOPPED(status);
            if (child_stopped_) {
                ++front_stops_;
                send_message(front_channel_, {message::subject::stopped, WSTOPSIG(status)});
            } else if (!WIFCONTINUED(status)) {
                ended_ = outcome::from_wait_status(status);
            }
        }
    }

    void signal_descendants(int signal) const {
        auto pids = descendants();
        if (!ended_)
            add_once(pids, pids_.child);
        for (const pid_t pid : pids)
            ::kill(pid, signal);
    }

    /// Asks first. The killing is repeated because a process can fork between being listed and being killed.
    void end_all_descendants() {
        signal_descendants(SIGTERM);
        signal_descendants(SIGCONT);
        const auto start = clock::now();
        while (reap() && clock::now() < start + 5 * grace_period) {
            if (clock::now() > start + grace_period)
                signal_descendants(SIGKILL);
            wait_for_news(clock::now() + std::chrono::milliseconds(2));
        }
    }

    /// The front was killed outright. A daemon in a session of its own would outlive a bare run, and so is
    /// spared, unless the run has a time limit.
    void end_attached_descendants() const {
        if (ended_)
            return;
        ::kill(pids_.child, SIGSTOP);
        for (const pid_t pid : descendants())
            if (!spares_daemons_ || ::getsid(pid) == ::getsid(0))
                ::kill(pid, SIGKILL);
        ::kill(pids_.child, SIGKILL);
    }

    relatives pids_;
    int front_channel_;
    int own_signals_;
    int served_ = -1;
    std::function<void()> on_readable_;
    std::vector<seen_signal> seen_signals_;
    std::optional<outcome> ended_;
    int front_stops_ = 0; ///< Stops that the front was told to mirror and has not come back from.
    bool child_stopped_ = false;
    bool front_alive_ = true;
    bool spares_daemons_ = true;
};

} // namespace cruft::process::detail
