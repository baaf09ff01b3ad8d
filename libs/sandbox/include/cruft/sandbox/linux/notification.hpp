#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/sandbox/linux/memory.hpp>
#include <csignal>

#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <climits>

namespace cruft::sandbox::kernel {

/// A system call that waits for the supervisor. Whatever is read from the caller's memory may change at any
/// moment, so `proceed` is only for calls that something else decides, or that are decided on registers
/// alone.
class notification {
public:
    static std::optional<notification> receive(int listener) {
        notification call(listener);
        return ::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call.data_) == 0 ? std::optional(call)
                                                                             : std::nullopt;
    }

    long number() const { return data_.data.nr; }
    pid_t thread() const { return static_cast<pid_t>(data_.pid); }
    std::uint64_t argument(int position) const { return data_.data.args[position]; }
    int int_argument(int position) const { return static_cast<int>(argument(position)); }
    std::string in_proc(std::string_view name) const { return concat("/proc/", thread(), '/', name); }

    /// If not, the caller has died, and what was read under its pid may be another's.
    bool is_waiting() const { return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &data_.id) == 0; }

    bool read(std::uint64_t address, void* buffer, std::size_t size) const {
        return read_memory(thread(), address, buffer, size);
    }

    std::optional<std::string> read_path(std::uint64_t address) const {
        // No piece crosses into the next page, which may not be mapped.
        constexpr std::size_t smallest_page = 4096;
        std::array<char, 512> buffer{};
        for (std::string path; path.size() < PATH_MAX;) {
            const auto size =
                std::min(buffer.size(), smallest_page - (address + path.size()) % smallest_page);
            if (!read(address + path.size(), buffer.data(), size))
                break;
            const auto length = ::strnlen(buffer.data(), size);
            path.append(buffer.data(), length);
            if (length < size)
                return path;
        }
        return std::nullopt;
    }

    /// The first words of a list such as execve takes.
    strings read_words(std::uint64_t address) const {
        constexpr std::size_t most = 32;
        strings words;
        for (std::uint64_t next = 0; words.size() < most &&
                                     read(address + words.size() * sizeof next, &next, sizeof next) &&
                                     next != 0;)
            words.push_back(read_path(next).value_or(""));
        return words;
    }

    void proceed() const { send({data_.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE}); }
    void fail(int number) const { send({data_.id, 0, -number, 0}); }
    void succeed(long value = 0) const { send({data_.id, value, 0, 0}); }

    /// Passes on the result of a call that the supervisor has just made.
    void finish(long result) const { result < 0 ? fail(errno) : succeed(result); }

    /// False if the caller was interrupted meanwhile, and so has not learnt of it.
    bool try_succeed() const { return send({data_.id, 0, 0, 0}); }

    /// Whether this is the other call, made again after a signal.
    bool repeats(const notification& other) const {
        return thread() == other.thread() &&
               std::memcmp(&data_.data, &other.data_.data, sizeof data_.data) == 0;
    }

    /// Answers with a descriptor of the supervisor's. That of a program or a pipe is closed first, or the
    /// caller could find the one still busy and the other still open. False if the caller did not get it.
    bool finish_with(descriptor file, bool close_on_exec) const {
        if (struct stat status{}; file && ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
                                  (status.st_mode & 0111) == 0) {
            const bool is_given = answer_with(file.get(), close_on_exec) >= 0;
            if (!is_given)
                fail(errno);
            return is_given;
        }
        const int number = file ? give(file.get(), close_on_exec) : -1;
        const int cause = errno;
        file.close();
        number < 0 ? fail(cause) : succeed(number);
        return number >= 0;
    }

    /// Gives a copy and answers with its number in one step, which spares the caller a wake-up. Before
    /// Linux 5.14 it takes two. Negative, with the call unanswered, if the caller did not get it.
    int answer_with(int fd, bool close_on_exec) const {
        constexpr std::uint32_t and_send = 1U << 1;
        const seccomp_notif_addfd addition{data_.id, and_send, static_cast<std::uint32_t>(fd), 0,
                                           close_on_exec ? static_cast<std::uint32_t>(O_CLOEXEC) : 0U};
        // A signal would leave the call marked as answered, and without its descriptor.
        sigset_t all{}, old{};
        sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &old);
        int number = ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
        if (number < 0 && errno == EINVAL && (number = give(fd, close_on_exec)) >= 0)
            succeed(number);
        const int cause = errno;
        ::pthread_sigmask(SIG_SETMASK, &old, nullptr);
        return errno = cause, number;
    }

    /// Gives the caller a copy of a descriptor, under the number `place` if there is one.
    int give(int fd, bool close_on_exec, std::optional<int> place = std::nullopt) const {
        const seccomp_notif_addfd addition{
            data_.id, place ? static_cast<std::uint32_t>(SECCOMP_ADDFD_FLAG_SETFD) : 0U,
            static_cast<std::uint32_t>(fd), static_cast<std::uint32_t>(place.value_or(0)),
            close_on_exec ? static_cast<std::uint32_t>(O_CLOEXEC) : 0U};
        return uninterrupted([&] { return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &addition); });
    }

private:
    explicit notification(int listener) : listener_(listener) {}

    bool send(seccomp_notif_resp answer) const {
        return uninterrupted([&] { return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &answer); }) == 0;
    }

    int listener_;
    seccomp_notif data_{};
};

/// From Linux 6.6, caller and supervisor hand one core back and forth, which is several times quicker.
inline void prefer_direct_wakeups(int listener, bool is_preferred = true) {
    constexpr unsigned long set_flags = SECCOMP_IOW(4, __u64), synchronous = 1;
    ::ioctl(listener, set_flags, is_preferred ? synchronous : 0);
}

} // namespace cruft::sandbox::kernel
