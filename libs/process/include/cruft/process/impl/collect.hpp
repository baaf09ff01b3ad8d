#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/process/platform.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/write.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>

#include <sys/wait.h>

// The only file that names Boost.Process, whose paths and linkage change between releases.
namespace cruft::process {
namespace detail {

namespace asio = boost::asio;
namespace boost_process = boost::process::v2;

/// An initialiser of Boost.Process, for what `launch` asks and for what the library leaves undone.
class child_setup {
public:
    using launcher = boost_process::posix::default_launcher;

    child_setup(const launch& target, bool keeps_terminal)
        : target_(target), keeps_terminal_(keeps_terminal), argv_(pointers_to(target.argv)) {
        if (target.variables)
            variables_ = pointers_to(target.variables->entries());
    }

    template <class Path>
    boost::system::error_code on_setup(launcher& starter, const Path&, const char* const*& argv) {
        argv = argv_.data();
        if (target_.variables)
            starter.env = variables_.data();
        return {};
    }

    template <class Path>
    boost::system::error_code on_exec_setup(launcher& starter, const Path&, const char* const*) const {
        if (!keeps_terminal_) {
            ::setsid();
            reset_signals();
        }
        die_with_parent();
        if (::getppid() != parent_)
            ::_exit(EXIT_FAILURE);
        close_all_but(starter.fd_whitelist); // Boost 1.81 leaves open those that lie between its own.
        const bool is_in_place = target_.directory.empty() || ::chdir(target_.directory.c_str()) == 0;
        return {is_in_place ? 0 : errno, boost::system::system_category()};
    }

    /// Boost would call exit, and run the parent's destructors in the child.
    template <class Path>
    void on_exec_error(launcher&, const Path&, const char* const*, const boost::system::error_code&) const {
        ::_exit(EXIT_FAILURE);
    }

private:
    static void reset_signals() {
        sigset_t none{};
        sigemptyset(&none);
        for (const int signal : {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP, SIGQUIT})
            ::signal(signal, SIG_DFL);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
    }

    const launch& target_;
    bool keeps_terminal_;
    std::vector<char*> argv_;
    std::vector<char*> variables_;
    pid_t parent_ = ::getpid();
};

class collector {
public:
    using clock = std::chrono::steady_clock;

    explicit collector(const collect_options& options) : options_(options) {}
    collector(const collector&) = delete;
    collector& operator=(const collector&) = delete;
    ~collector() { reap(); }

    collected run(const launch& target, std::string_view input) {
        if (const int number = start(target))
            return {{outcome::ending::not_started, number}, {}, {}};
        asio::async_write(input_, asio::buffer(input), [this](auto, auto) { input_.close(); });
        read_next(output_, STDOUT_FILENO);
        read_next(errors_, STDERR_FILENO);
        if (options_.keeps_terminal)
            pass_signals_on();
        const bool is_in_time = wait_for_end();
        // The leader alone at first: cruft-wrap's supervisor then ends what has left the group too.
        ::kill(child_->id(), SIGKILL);
        for (const auto end = clock::now() + std::chrono::seconds(2); is_open() && clock::now() < end;)
            step();
        const auto ended = reap();
        if (is_cancelled())
            throw cancelled{};
        if (signal_ != 0)
            throw interrupted{{outcome::ending::signalled, signal_}};
        return {is_in_time ? ended : outcome{outcome::ending::timed_out}, std::move(output_.text),
                std::move(errors_.text)};
    }

private:
    struct stream {
        asio::readable_pipe pipe;
        stream_text text{};
        std::string buffer = std::string(std::size_t{64} << 10, '\0');
    };

    /// Gives the errno if the program cannot be run. Its input is a socket, which raises no SIGPIPE here.
    int start(const launch& target) {
        ::signal(SIGCHLD, SIG_DFL); // If ignored, the status would be discarded.
        asio::local::stream_protocol::socket childs_input(context_);
        asio::local::connect_pair(input_, childs_input);
        child_setup::launcher starter;
        boost::system::error_code failed;
        auto started =
            starter(context_.get_executor(), failed, target.program.native(), strings(),
                    boost_process::process_stdio{childs_input.native_handle(), output_.pipe, errors_.pipe},
                    child_setup(target, options_.keeps_terminal));
        if (!failed)
            child_.emplace(std::move(started));
        else if (starter.pid > 0)
            uninterrupted([&] { return ::waitpid(starter.pid, nullptr, 0); });
        else
            throw boost::system::system_error(failed);
        return failed.value();
    }

    void read_next(stream& from, int number) {
        from.pipe.async_read_some(asio::buffer(from.buffer),
                                  [this, &from, number](auto ended, std::size_t size) {
                                      if (ended)
                                          return from.pipe.close();
                                      const std::string_view piece(from.buffer.data(), size);
                                      from.text.add(piece, options_);
                                      if (options_.on_output)
                                          options_.on_output(number, piece);
                                      read_next(from, number);
                                  });
    }

    /// Only those that would end this process. Asio would not put another handler back.
    void pass_signals_on() {
        auto& signals = signals_.emplace(context_);
        for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
            if (struct sigaction present{};
                ::sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL)
                signals.add(signal);
        signals.async_wait([this](auto aborted, int signal) {
            if (!aborted && child_)
                ::kill(child_->id(), signal_ = signal);
        });
    }

    /// False if the time ran out first. A program that has had a signal gets a moment to end by itself.
    bool wait_for_end() {
        auto deadline = options_.timeout ? clock::now() + *options_.timeout : clock::time_point::max();
        while (!has_ended() && clock::now() < deadline && !is_cancelled()) {
            step();
            if (signal_ != 0)
                deadline = std::min(deadline, clock::now() + std::chrono::seconds(2));
        }
        context_.poll();
        return has_ended();
    }

    void step() { context_.run_one_for(std::chrono::milliseconds(is_open() ? 20 : 1)); }

    bool is_open() const { return output_.pipe.is_open() || errors_.pipe.is_open(); }

    bool is_cancelled() const { return options_.stop != nullptr && options_.stop->is_requested(); }

    /// Boost's own test would reap the child, whose number must go on naming its group.
    bool has_ended() const {
        siginfo_t info{};
        return ::waitid(P_PID, static_cast<id_t>(child_->id()), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
               info.si_pid != 0;
    }

    outcome reap() {
        if (!child_)
            return {};
        ::kill(options_.keeps_terminal ? child_->id() : -child_->id(), SIGKILL);
        boost::system::error_code gone;
        child_->wait(gone);
        // Not exit_code(), which gives 15 both for `exit 15` and for SIGTERM.
        const auto ended = outcome::from_wait_status(child_->native_exit_code());
        child_->detach();
        child_.reset();
        return ended;
    }

    const collect_options& options_;
    asio::io_context context_;
    asio::executor_work_guard<asio::io_context::executor_type> keeps_waiting_{context_.get_executor()};
    asio::local::stream_protocol::socket input_{context_};
    stream output_{asio::readable_pipe(context_)};
    stream errors_{asio::readable_pipe(context_)};
    std::optional<asio::signal_set> signals_;
    std::optional<boost_process::process> child_;
    int signal_ = 0;
};

} // namespace detail

CRUFT_DECL collected collect(const launch& target, const collect_options& options,
                             std::string_view input) try {
    return detail::collector(options).run(target, input);
} catch (const boost::system::system_error& problem) {
    throw error(failure::unavailable, "cannot start a process: ", problem.code().message());
}

} // namespace cruft::process
