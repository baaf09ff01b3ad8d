#pragma once

#include <cruft/core/cli/terminal.hpp>

#include <termios.h>

namespace cruft::locked {

/// Whether a person is there to answer. A file or a pipe would get the output of both runs.
inline bool can_ask() {
    return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0 && ::isatty(STDERR_FILENO) != 0 &&
           ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() && !variable("CI");
}

/// Only a line that is typed after the question counts, since a program can have the terminal answer for it.
inline bool ask(const console& err, std::string_view question) {
    termios before_question{};
    ::tcgetattr(STDIN_FILENO, &before_question);
    auto by_line = before_question;
    by_line.c_lflag |= ICANON | ECHO | ISIG;
    by_line.c_iflag |= ICRNL;
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &by_line);
    ::fcntl(STDIN_FILENO, F_SETFL, ::fcntl(STDIN_FILENO, F_GETFL) & ~O_NONBLOCK);
    err.write(concat(printable(question), " [y/N] "));
    std::array<char, 256> answer{};
    const bool is_answered = ::read(STDIN_FILENO, answer.data(), answer.size() - 1) > 0;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &before_question);
    return is_answered && is_one_of(lowercase(trim(answer.data())), {"y", "yes"});
}

} // namespace cruft::locked
