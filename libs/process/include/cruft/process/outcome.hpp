#pragma once

#include <cruft/core/error.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace cruft::process {

/// How a child ended.
struct outcome {
    enum class ending { exited, signalled, timed_out, not_started, refused };

    ending how = ending::exited;
    int value = 0; ///< The exit status, the signal, or the errno that kept it from starting.

    std::array<char, 400>
        cause{}; ///< Why its sandbox could not be set up. Not a string, since it is sent between processes.

    /// `number` is that of a `missing_feature`.
    static outcome refusal(const std::exception& problem, int number = 0) {
        outcome result{ending::refused, number};
        std::string_view(problem.what()).copy(result.cause.data(), result.cause.size() - 1);
        return result;
    }

    std::string_view cause_text() const { return cause.data(); }

    static outcome from_wait_status(int status) {
        return WIFSIGNALED(status) ? outcome{ending::signalled, WTERMSIG(status)}
                                   : outcome{ending::exited, WEXITSTATUS(status)};
    }

    bool succeeded() const { return how == ending::exited && value == 0; }

    /// What a shell would put in `$?`.
    int shell_status() const {
        switch (how) {
        case ending::exited:
            return value;
        case ending::signalled:
            return 128 + value;
        case ending::timed_out:
            return exit_code_of(failure::timed_out);
        case ending::refused:
            return exit_code_of(failure::no_sandbox);
        case ending::not_started:
            break;
        }
        return exit_code_of(value == ENOENT ? failure::not_found : failure::not_executable);
    }
};

inline error start_failure(std::string_view program, int number) {
    if (number == ENOENT)
        return error(failure::not_found, program, ": not found");
    return error(failure::not_executable, program, ": ", describe_errno(number));
}

/// Gives this process the signal with its default effect, whatever its handler and mask are.
inline void raise_with_default_action(int signal) {
    struct sigaction fallback {
    }, handler{};
    fallback.sa_handler = SIG_DFL;
    const bool replaced = ::sigaction(signal, &fallback, &handler) == 0;
    sigset_t only{}, mask{};
    sigemptyset(&only);
    sigaddset(&only, signal);
    ::sigprocmask(SIG_UNBLOCK, &only, &mask);
    ::kill(::getpid(), signal);
    ::sigprocmask(SIG_SETMASK, &mask, nullptr);
    if (replaced)
        ::sigaction(signal, &handler, nullptr);
}

/// Dies by the child's signal, or returns the status to exit with. Process 1 cannot so die, and gets 128 + n.
inline int pass_on(const outcome& ended) {
    if (ended.how == outcome::ending::signalled) {
        const rlimit no_core{0, 0}; // Our core file would overwrite the child's.
        ::setrlimit(RLIMIT_CORE, &no_core);
        raise_with_default_action(ended.value);
    }
    return ended.shell_status();
}

} // namespace cruft::process
