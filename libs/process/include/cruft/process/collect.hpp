#pragma once

#include <cruft/process/cancellation.hpp>
#include <cruft/process/channel.hpp>
#include <cruft/process/launch.hpp>
#include <cruft/process/platform.hpp>

#include <poll.h>

#include <functional>

// Running a program apart from the terminal, within limits. Unlike `supervise`, any thread may.
namespace cruft::process {

struct limits {
    std::optional<std::chrono::milliseconds> timeout{};
    std::size_t head_bytes = max_input_bytes; ///< What is kept of the start of each stream,
    std::size_t tail_bytes = 0;               ///< and of its end.
    const cancellation* stop = nullptr;
    std::function<void(int stream, std::string_view piece)> on_output{}; ///< Sees all of it.
};

struct stream_text {
    std::string head;
    std::string tail;
    std::uint64_t total = 0;

    bool is_cut() const { return total > head.size() + tail.size(); }

    void add(std::string_view piece, const limits& kept) {
        total += piece.size();
        const auto fitting = std::min(piece.size(), kept.head_bytes - head.size());
        head.append(piece.substr(0, fitting));
        if (kept.tail_bytes > 0)
            tail.append(piece.substr(fitting));
        tail.erase(0, tail.size() - std::min(tail.size(), kept.tail_bytes));
    }
};

struct collected {
    outcome ended;
    stream_text output;
    stream_text errors;
};

namespace detail {

inline std::pair<descriptor, descriptor> make_pipe() {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0)
        throw_errno(failure::unavailable, "cannot create a pipe");
    for (const int end : ends)
        ::fcntl(end, F_SETFD, FD_CLOEXEC);
    return {descriptor(ends[0]), descriptor(ends[1])};
}

class collector {
public:
    using clock = std::chrono::steady_clock;

    collector(launch target, const limits& terms, std::string_view input) : terms_(terms), input_(input) {
        ::signal(SIGCHLD, SIG_DFL); // If ignored, the status would be discarded.
        auto [feed, childs_input] = make_channel();
        auto [output, childs_output] = make_pipe();
        auto [errors, childs_errors] = make_pipe();
        auto [report, childs_report] = make_channel();
        target.streams = {childs_input.get(), childs_output.get(), childs_errors.get()};
        const pid_t parent = ::getpid();
        child_ = ::fork();
        if (child_ < 0)
            throw_errno(failure::unavailable, "cannot start a process");
        if (child_ == 0)
            become(target, parent, childs_report.get());
        childs_report.close();
        if (const auto refusal = receive_message(report.get()))
            forced_ = refusal->ended;
        streams_ = {std::move(feed), std::move(output), std::move(errors)};
    }
    collector(const collector&) = delete;
    collector& operator=(const collector&) = delete;
    ~collector() { reap(); }

    collected run() {
        const auto deadline = terms_.timeout ? clock::now() + *terms_.timeout : clock::time_point::max();
        const auto is_cancelled = [&] { return terms_.stop != nullptr && terms_.stop->is_requested(); };
        while (!has_ended() && clock::now() < deadline && !is_cancelled())
            exchange();
        if (!has_ended())
            forced_ = {outcome::ending::timed_out};
        // The leader alone at first: cruft-wrap's monitor then ends what has left the group too.
        ::kill(child_, SIGKILL);
        for (const auto end = clock::now() + std::chrono::seconds(2); is_open() && clock::now() < end;)
            exchange();
        const auto ended = reap();
        if (is_cancelled())
            throw cancelled{};
        result_.ended = forced_.value_or(ended);
        return std::move(result_);
    }

private:
    [[noreturn]] static void become(const launch& target, pid_t parent, int report) {
        ::setsid();
        die_with_parent();
        sigset_t none{};
        sigemptyset(&none);
        for (const int signal : {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP, SIGQUIT})
            ::signal(signal, SIG_DFL);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
        close_all_but({0, 1, 2, report, target.streams[0], target.streams[1], target.streams[2]});
        if (::getppid() == parent)
            send_message(report, {.ended = {outcome::ending::not_started, try_exec(target)}});
        ::_exit(EXIT_FAILURE);
    }

    bool is_open() const { return streams_[1] || streams_[2]; }

    /// It is left unreaped, so that its number still names its group.
    bool has_ended() const {
        siginfo_t info{};
        return ::waitid(P_PID, static_cast<id_t>(child_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
               info.si_pid != 0;
    }

    outcome reap() {
        int status = 0;
        if (const pid_t child = std::exchange(child_, 0)) {
            ::kill(-child, SIGKILL);
            uninterrupted([&] { return ::waitpid(child, &status, 0); });
        }
        return outcome::from_wait_status(status);
    }

    void exchange() {
        if (input_.empty())
            streams_[0].close();
        std::array<pollfd, 3> sources{{{streams_[0].get(), POLLOUT, 0},
                                       {streams_[1].get(), POLLIN, 0},
                                       {streams_[2].get(), POLLIN, 0}}};
        if (::poll(sources.data(), sources.size(), is_open() ? 20 : 1) <= 0)
            return;
        if (sources[0].revents != 0) {
            const auto sent =
                ::send(sources[0].fd, input_.data(), input_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
            if (sent >= 0 || errno != EAGAIN)
                input_.remove_prefix(sent < 0 ? input_.size() : static_cast<std::size_t>(sent));
        }
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
            if (sources.at(stream).revents != 0)
                receive(stream);
    }

    void receive(int stream) {
        const auto got =
            uninterrupted([&] { return ::read(streams_.at(stream).get(), buffer_.data(), buffer_.size()); });
        if (got <= 0)
            return streams_.at(stream).close();
        const std::string_view piece(buffer_.data(), static_cast<std::size_t>(got));
        (stream == STDOUT_FILENO ? result_.output : result_.errors).add(piece, terms_);
        if (terms_.on_output)
            terms_.on_output(stream, piece);
    }

    const limits& terms_;
    std::string_view input_;
    pid_t child_ = 0;
    std::array<descriptor, 3> streams_;
    std::string buffer_ = std::string(std::size_t{64} << 10, '\0');
    std::optional<outcome> forced_;
    collected result_;
};

} // namespace detail

/// Runs the program in a session of its own, none of whose process group outlives the call. Throws
/// `cancelled`.
inline collected collect(const launch& target, const limits& terms = {}, std::string_view input = {}) {
    return detail::collector(target, terms, input).run();
}

} // namespace cruft::process
