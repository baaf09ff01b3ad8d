#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/process/channel.hpp>
#include <cruft/process/platform.hpp>
#include <cruft/shim/script_socket.hpp>

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <functional>
#include <map>

// The kernel gives a process one supervisor, and a fenced manager's children have the manager's. So a script
// shell hands its work to a process outside the fence, which can set up a sandbox, and only stands in for it.
namespace cruft::shim {

inline fs::path launcher_folder(const fs::path& gate) {
    return gate / "launcher";
}

namespace detail {

/// What a script inherits from the manager, beside its streams and its working directory.
struct inheritance {
    pid_t group = 0;
    mode_t mask = 0;
    rlimit open_files{};
    strings argv{};
    environment variables = environment::current();

    static inheritance of_this_process(const strings& argv) {
        inheritance own{.group = ::getpgrp(), .mask = ::umask(0), .argv = argv};
        ::umask(own.mask);
        ::getrlimit(RLIMIT_NOFILE, &own.open_files);
        return own;
    }

    void take_on() const {
        ::setpgid(0, group);
        ::umask(mask);
        ::setrlimit(RLIMIT_NOFILE, &open_files);
        variables.make_current();
    }

    strings words() const {
        strings all{concat(group), concat(mask), concat(open_files.rlim_cur), concat(open_files.rlim_max)};
        all.insert(all.end(), argv.begin(), argv.end());
        all.insert(all.end(), variables.entries().begin(), variables.entries().end());
        return all;
    }

    /// The arguments are `SHELL -c COMMAND`.
    static inheritance of(const strings& all) {
        const auto number = [&](std::size_t place) { return parse_number<rlim_t>(all.at(place)).value(); };
        const strings argv{all.at(4), all.at(5), all.at(6)};
        return {static_cast<pid_t>(number(0)),
                static_cast<mode_t>(number(1)),
                {number(2), number(3)},
                argv,
                environment({all.begin() + 7, all.end()})};
    }
};

} // namespace detail

/// In a script shell. Gives how the launcher's process has ended, which gets this one's signals meanwhile.
inline process::outcome hand_to_launcher(const fs::path& gate, const strings& argv) {
    using namespace process::detail;
    const signal_capture signals;
    const auto socket = script_socket(launcher_folder(gate), ::connect);
    auto [channel, far_end] = make_channel();
    send_descriptor(socket.get(), std::exchange(far_end, descriptor()));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        send_descriptor(socket.get(), descriptor(::dup(stream)));
    send_descriptor(socket.get(), open_for_listing("."));
    send_words(socket.get(), shim::detail::inheritance::of_this_process(argv).words());
    signal_capture::deliver_to(channel.get());
    const auto note = receive_message(channel.get());
    if (!note)
        throw error(failure::blocked, "the install that this script belongs to has ended");
    return note->ended;
}

/// While it lives, each script shell that asks gets a process, which calls `be_shell` with its arguments.
class script_launcher {
public:
    script_launcher(const fs::path& gate, std::function<int(const strings&)> be_shell)
        : be_shell_(std::move(be_shell)) {
        make_folders(launcher_folder(gate));
        const auto listener = script_socket(launcher_folder(gate), ::bind);
        if (::listen(listener.get(), SOMAXCONN) != 0 || (launcher_ = ::fork()) < 0)
            throw_errno(failure::unavailable, "cannot start a process");
        if (launcher_ == 0)
            serve(listener.get());
    }
    script_launcher(const script_launcher&) = delete;
    script_launcher& operator=(const script_launcher&) = delete;
    ~script_launcher() {
        ::kill(launcher_, SIGKILL);
        uninterrupted([&] { return ::waitpid(launcher_, nullptr, 0); });
    }

private:
    using message = process::detail::message;

    [[noreturn]] void serve(int listener) noexcept {
        process::die_with_parent();
        process::close_all_but({listener});
        // The manager's streams must end with the manager. These take their numbers.
        for (int stream = 0; stream < 3; ++stream)
            ::open("/dev/null", O_RDWR);
        const process::detail::signal_capture signals;
        const auto [own_signals, handlers_end] = process::detail::make_channel();
        process::detail::signal_capture::deliver_to(handlers_end.get());
        for (;;) {
            std::vector<pollfd> watched{{listener, POLLIN, 0}, {own_signals.get(), POLLIN, 0}};
            for (const auto& each : running_)
                watched.push_back({each.second.get(), POLLIN, 0});
            ::poll(watched.data(), watched.size(), -1);
            auto source = watched.begin() + 2;
            for (auto& [shell, channel] : running_)
                if ((source++)->revents != 0)
                    pass_signal(shell, channel);
            if (watched[0].revents != 0)
                start(descriptor(::accept(listener, nullptr, nullptr)), signals);
            if (watched[1].revents != 0 && process::detail::receive_message(own_signals.get()))
                report_ends();
        }
    }

    /// One from the terminal has reached the whole process group already.
    static void pass_signal(pid_t shell, descriptor& channel) {
        const auto note = process::detail::receive_message(channel.get());
        if (!note)
            channel.close();
        if (!note || note->sender != 0)
            ::kill(shell, note ? note->signal : SIGKILL);
    }

    void report_ends() {
        int status = 0;
        for (pid_t shell = 0; (shell = ::waitpid(-1, &status, WNOHANG)) > 0; running_.erase(shell))
            process::detail::send_message(
                running_[shell].get(),
                {.about = message::subject::ended, .ended = process::outcome::from_wait_status(status)});
    }

    void start(const descriptor& socket, const process::detail::signal_capture& signals) {
        auto channel = process::detail::receive_descriptor(socket.get());
        const pid_t shell = channel ? ::fork() : -1;
        if (shell > 0)
            running_[shell] = std::move(channel);
        if (shell != 0)
            return;
        signals.restore();
        process::die_with_parent();
        try {
            ::_exit(be_shell_(take_over(socket.get())));
        } catch (const std::exception&) {
            ::_exit(exit_code_of(failure::blocked));
        }
    }

    /// Makes this process like the shell that has asked, and gives that one's arguments.
    static strings take_over(int socket) {
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
            ::dup2(process::detail::receive_descriptor(socket).get(), stream);
        if (::fchdir(process::detail::receive_descriptor(socket).get()) != 0)
            throw_errno(failure::blocked, "cannot enter the folder of a script");
        const auto given = detail::inheritance::of(receive_words(socket));
        given.take_on();
        process::close_all_but({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
        return given.argv;
    }

    std::function<int(const strings&)> be_shell_;
    pid_t launcher_ = 0;
    std::map<pid_t, descriptor> running_; ///< In the launcher, the channel to each stand-in.
};

} // namespace cruft::shim
