#pragma once

#include <cruft/core/files/files.hpp>

#include <chrono>
#include <thread>

namespace cruft {

/// A private file of lines that many processes append to at once.
class journal {
public:
    explicit journal(fs::path path) : path_(std::move(path)) {
        // Non-blocking, so that a FIFO without a reader is an error and not a wait.
        const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY;
        file_ = descriptor(::open(path_.c_str(), flags | O_NONBLOCK, 0600));
        if (!file_ || ::fcntl(file_.get(), F_SETFL, O_APPEND) != 0)
            throw_errno(failure::cannot_write, "cannot open ", path_);
    }

    int fd() const { return file_.get(); }

    /// `line` ends with a newline. One that does not fit on the disk is taken back.
    void append(std::string_view line) const {
        const file_lock taken(fd());
        const auto end = ::lseek(fd(), 0, SEEK_END);
        if (write_all(fd(), line))
            return;
        const int cause = errno;
        const bool torn =
            end >= 0 && ::lseek(fd(), 0, SEEK_END) != end && (!taken || ::ftruncate(fd(), end) != 0);
        throw error(failure::cannot_write, "cannot write ", path_, ": ", describe_errno(cause),
                    torn ? "; its last line is incomplete" : "");
    }

    /// Once the file has `max_bytes`, renames it to NAME.1, and that to NAME.2, up to `generations`.
    void rotate(off_t max_bytes, int generations) const {
        struct stat mine {};
        if (::fstat(fd(), &mine) != 0 || mine.st_size < max_bytes)
            return;
        const file_lock taken(fd());
        const auto named = status_of(path_);
        if (!taken || !named || named->st_ino != mine.st_ino)
            return; // Another writer has rotated it.
        for (int age = generations; age > 0; --age) {
            const auto newer = age == 1 ? path_.native() : concat(path_, '.', age - 1);
            if (::rename(newer.c_str(), concat(path_, '.', age).c_str()) != 0 && errno != ENOENT)
                throw_errno(failure::cannot_write, "cannot rotate ", path_);
        }
    }

private:
    /// Gives up after a second: a stopped writer must not hang the others, and O_APPEND keeps lines apart
    /// anyway.
    class file_lock {
    public:
        explicit file_lock(int fd) : fd_(fd) {
            for (int attempt = 0; attempt < 500; ++attempt) {
                is_taken_ = ::flock(fd, LOCK_EX | LOCK_NB) == 0;
                if (is_taken_ || errno != EWOULDBLOCK)
                    return;
                std::this_thread::sleep_for(std::chrono::milliseconds(2));
            }
        }
        file_lock(const file_lock&) = delete;
        file_lock& operator=(const file_lock&) = delete;
        ~file_lock() { ::flock(fd_, LOCK_UN); }
        explicit operator bool() const { return is_taken_; }

    private:
        int fd_;
        bool is_taken_ = false;
    };

    fs::path path_;
    descriptor file_;
};

} // namespace cruft
