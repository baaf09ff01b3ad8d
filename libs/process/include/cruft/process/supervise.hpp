#pragma once

#include <cruft/process/launch.hpp>
#include <cruft/process/monitor.hpp>

#include <functional>

namespace cruft::process {

struct supervision {
    /// Then the child and its descendants get SIGTERM, and a second later SIGKILL.
    std::optional<std::chrono::milliseconds> timeout{};

    /// If set, every other descriptor is closed here once the child has it,
    /// so that its reader sees the end as soon as the child closes it.
    std::optional<std::vector<int>> only_keep{};

    /// Runs in another process, which outlives even a SIGKILL to this one. It is done before `supervise`
    /// returns.
    std::function<void(const outcome&)> on_end{};
};

namespace detail {

inline void release_descriptors(const supervision& terms, std::initializer_list<int> own) {
    if (!terms.only_keep)
        return;
    auto kept = *terms.only_keep;
    kept.insert(kept.end(), own);
    close_all_but(kept);
}

/// The child's pid, or the outcome of one that could not start.
inline std::pair<pid_t, std::optional<outcome>> start_child(const launch& target,
                                                            const signal_capture& signals) {
    auto [report, childs_end] = make_channel();
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child < 0)
        return {child, outcome{outcome::ending::not_started, errno}};
    if (child == 0) {
        die_with_parent();
        if (::getppid() == parent) {
            signals.restore();
            send_message(childs_end.get(), {.ended = {outcome::ending::not_started, try_exec(target)}});
        }
        ::_exit(EXIT_FAILURE);
    }
    childs_end.close();
    const auto refusal = receive_message(report.get());
    if (!refusal)
        return {child, std::nullopt};
    ::waitpid(child, nullptr, 0);
    return {child, refusal->ended};
}

inline void run_monitor(const launch& target, const supervision& terms, const signal_capture& signals,
                        monitor::relatives pids, int front) {
    set_process_name("cruft-monitor");
    if (terms.timeout)
        adopt_orphans();
    const auto [own_signals, handlers_end] = make_channel();
    const auto deadline =
        terms.timeout ? std::optional(monitor::clock::now() + *terms.timeout) : std::nullopt;
    const auto [child, refusal] = start_child(target, signals);
    release_descriptors(terms, {front, own_signals.get(), handlers_end.get()});
    signal_capture::deliver_to(handlers_end.get());
    pids.child = child;
    monitor watcher(pids, front, own_signals.get());
    const auto ended = refusal ? *refusal : watcher.watch(deadline);
    if (terms.on_end)
        terms.on_end(ended);
    watcher.report(ended);
}

/// Stops whenever the child does, which is how a shell learns of Ctrl-Z.
inline std::optional<outcome> mirror_child(int monitor_channel) {
    while (const auto note = receive_message(monitor_channel)) {
        if (note->about == message::subject::ended)
            return note->ended;
        suffer(note->signal);
        send_message(monitor_channel, {message::subject::resumed});
    }
    return std::nullopt;
}

} // namespace detail

/// Runs the program to its end, standing in for it meanwhile: it shares this process's group and terminal,
/// gets each signal once, and does not outlive this process.
inline outcome supervise(const launch& target, const supervision& terms = {}) {
    auto [channel, monitors_end] = detail::make_channel();
    const detail::monitor::relatives pids{::getppid(), ::getpid(), 0};
    const detail::signal_capture signals;
    const pid_t monitor = ::fork();
    if (monitor < 0)
        throw_errno(failure::unavailable, "cannot start a process");
    if (monitor == 0) {
        channel.close();
        try {
            detail::run_monitor(target, terms, signals, pids, monitors_end.get());
        } catch (const std::exception& problem) {
            write_all(STDERR_FILENO, concat("cruft: ", problem.what(), '\n'));
            ::_exit(exit_code_of(failure::internal));
        }
        ::_exit(EXIT_SUCCESS);
    }
    monitors_end.close();
    detail::release_descriptors(terms, {channel.get()});
    detail::signal_capture::deliver_to(channel.get());
    const auto ended = detail::mirror_child(channel.get());
    int status = 0;
    uninterrupted([&] { return ::waitpid(monitor, &status, 0); });
    return ended.value_or(outcome::from_wait_status(status));
}

} // namespace cruft::process
