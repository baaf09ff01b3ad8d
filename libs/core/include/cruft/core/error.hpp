#pragma once

#include <cruft/core/text/names.hpp>
#include <cruft/core/text/strings.hpp>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace cruft {

/// Why a tool stops without a child's status to pass on.
enum class failure {
    usage,
    bad_input,
    unavailable,
    internal,
    cannot_write,
    blocked,
    no_sandbox,
    timed_out,
    not_executable,
    not_found
};

constexpr auto names_of(failure) {
    return name_list("usage", "bad-input", "unavailable", "internal", "cannot-write", "blocked", "no-sandbox",
                     "timed-out", "not-executable", "not-found");
}

constexpr int exit_code_of(failure kind) {
    constexpr std::array codes{64, 65, 69, 70, 74, 77, 78, 124, 126, 127};
    return codes.at(static_cast<std::size_t>(kind));
}

/// The one way in which the libraries fail. The message names the cause and, where there is one, the remedy.
class error : public std::runtime_error {
public:
    template <class... Parts>
    explicit error(failure kind, const Parts&... message)
        : std::runtime_error(concat(message...)), kind_(kind) {}

    failure kind() const { return kind_; }

private:
    failure kind_;
};

inline std::string describe_errno(int number) {
    return std::generic_category().message(number);
}

/// Throws for the system call that has just failed.
template <class... Parts>
[[noreturn]] void throw_errno(failure kind, const Parts&... action) {
    const int number = errno;
    throw error(kind, action..., ": ", describe_errno(number));
}

} // namespace cruft
