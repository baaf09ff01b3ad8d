#pragma once

#include <cruft/core/files/descriptor.hpp>
#include <cruft/process/outcome.hpp>

#include <sys/socket.h>

#include <cstring>

namespace cruft::process::detail {

/// What the front and the supervisor of a supervised run tell each other.
struct message {
    enum class subject { signal, prepared, started, stopped, resumed, ended };

    subject about = subject::signal;
    int signal = 0;
    pid_t sender = 0;
    outcome ended{};
};

inline std::pair<descriptor, descriptor> make_channel() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
        throw_errno(failure::unavailable, "cannot create a socket pair");
    for (const int end : ends)
        ::fcntl(end, F_SETFD, FD_CLOEXEC);
    return {descriptor(ends[0]), descriptor(ends[1])};
}

/// Safe in a signal handler. A peer that has gone is noticed on the next receive.
inline void send_message(int fd, const message& note, int flags = 0) {
    uninterrupted([&] { return ::send(fd, &note, sizeof note, MSG_NOSIGNAL | flags); });
}

inline std::optional<message> receive_message(int fd, int flags = MSG_WAITALL) {
    message note;
    const auto got = uninterrupted([&] { return ::recv(fd, &note, sizeof note, flags); });
    return got == sizeof note ? std::optional(note) : std::nullopt;
}

/// Room for one byte and one descriptor.
struct descriptor_message {
    char byte = 0;
    iovec content{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{};

    descriptor_message() {
        header.msg_iov = &content;
        header.msg_iovlen = 1;
        header.msg_control = control.data();
        header.msg_controllen = control.size();
    }
    descriptor_message(const descriptor_message&) = delete;
};

inline void send_descriptor(int channel, const descriptor& fd) {
    descriptor_message sent;
    sent.byte = 'd';
    cmsghdr* rights = CMSG_FIRSTHDR(&sent.header);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int number = fd.get();
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
    if (::sendmsg(channel, &sent.header, MSG_NOSIGNAL) != 1)
        throw_errno(failure::no_sandbox, "cannot reach the supervisor");
}

/// None if a message comes in its place, which is left to be read.
inline descriptor receive_descriptor(int channel) {
    descriptor_message got;
    if (uninterrupted([&] { return ::recv(channel, &got.byte, 1, MSG_PEEK); }) != 1 || got.byte != 'd' ||
        ::recvmsg(channel, &got.header, 0) != 1)
        return {};
    int number = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&got.header))
        std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    return descriptor(number);
}

/// While it lives, signals become messages on a channel. It starts with all of them blocked.
class signal_capture {
public:
    signal_capture() {
        sigset_t all{};
        sigfillset(&all);
        ::sigprocmask(SIG_SETMASK, &all, &mask_);
        struct sigaction handler {};
        handler.sa_sigaction = &on_signal;
        handler.sa_mask = all;
        handler.sa_flags = SA_SIGINFO | SA_RESTART;
        saved_.reserve(NSIG);
        for (int signal = 1; signal < NSIG; ++signal) {
            const bool is_own_fault =
                signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
            if (struct sigaction old{}; !is_own_fault && ::sigaction(signal, &handler, &old) == 0)
                saved_.emplace_back(signal, old);
        }
    }
    signal_capture(const signal_capture&) = delete;
    signal_capture& operator=(const signal_capture&) = delete;
    ~signal_capture() { restore(); }

    static void deliver_to(int fd) {
        destination = fd;
        sigset_t none{};
        sigemptyset(&none);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
    }

    static void block() {
        sigset_t all{};
        sigfillset(&all);
        ::sigprocmask(SIG_SETMASK, &all, nullptr);
    }

    /// Brings back the handlers, ignored signals and mask that the caller gave us.
    void restore() const {
        for (const auto& [signal, action] : saved_)
            ::sigaction(signal, &action, nullptr);
        ::sigprocmask(SIG_SETMASK, &mask_, nullptr);
    }

private:
    static void on_signal(int signal, siginfo_t* info, void*) {
        const int interrupted = errno;
        send_message(destination, {message::subject::signal, signal, info->si_pid}, MSG_DONTWAIT);
        errno = interrupted;
    }

    static inline volatile std::sig_atomic_t destination = -1;
    sigset_t mask_{};
    std::vector<std::pair<int, struct sigaction>> saved_;
};

} // namespace cruft::process::detail
