#pragma once

#include <cruft/core/error.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>
#include <utility>

namespace cruft {

/// Owns a file descriptor.
class descriptor {
public:
    descriptor() = default;

    /// Moves `fd` above 2: where the caller closed a standard stream, messages must not land in our files.
    explicit descriptor(int fd) : fd_(fd) {
        if (fd >= 0 && fd <= STDERR_FILENO) {
            fd_ = ::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            ::close(fd);
        }
    }

    descriptor(descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    descriptor& operator=(descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~descriptor() { close(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

    void close() {
        if (fd_ >= 0)
            ::close(std::exchange(fd_, -1));
    }

private:
    int fd_ = -1;
};

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
    auto result = call();
    while (result == -1 && errno == EINTR)
        result = call();
    return result;
}

/// False, with errno set, if not all of it could be written.
inline bool write_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto written = uninterrupted([&] { return ::write(fd, bytes.data(), bytes.size()); });
        if (written < 0)
            return false;
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

/// The size of the largest manifest, lockfile or report that is read.
inline constexpr std::size_t max_input_bytes = std::size_t{256} << 20;

/// Reads to the end. `name` is for messages, and `expected` saves growing the buffer.
inline std::string read_all(int fd, std::string_view name, std::size_t expected = 0) {
    std::string bytes;
    std::size_t used = 0;
    while (std::max(used, expected) <= max_input_bytes) {
        if (used == bytes.size())
            bytes.resize(std::max({used * 2, expected + 1, std::size_t{512}}));
        const auto got = uninterrupted([&] { return ::read(fd, &bytes[used], bytes.size() - used); });
        if (got < 0)
            throw_errno(failure::bad_input, "cannot read ", name);
        if (got == 0) {
            bytes.resize(used);
            return bytes;
        }
        used += static_cast<std::size_t>(got);
    }
    throw error(failure::bad_input, name, " is larger than the limit of ", max_input_bytes >> 20, " MiB");
}

} // namespace cruft
