#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/executor/fault.hpp>

#include <sys/resource.h>

#include <mutex>

namespace cruft::executor {

/// One line for each call, from any thread.
class audit_trail {
public:
    audit_trail(const fs::path& folder, std::uint32_t max_bytes)
        : path_(folder / "crew-node-audit.jsonl"), max_bytes_(max_bytes) {}

    /// Makes sure, before a call changes anything, that its line can follow.
    void reserve() {
        const std::lock_guard lock(mutex_);
        const auto size = open();
        constexpr off_t room = off_t{4} << 20;
        rlimit limit{};
        if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(size + room))
            throw error(failure::cannot_write, path_, " is near the limit on a file's size");
#ifdef __linux__
        if (::fallocate(log_.value().fd(), FALLOC_FL_KEEP_SIZE, size, room) != 0 && errno != EOPNOTSUPP)
            throw_errno(failure::cannot_write, "cannot write ", path_);
#endif
    }

    void append(std::string_view line) {
        const std::lock_guard lock(mutex_);
        open();
        log_.value().append(line);
    }

private:
    static constexpr int generations = 5;

    /// Anew if the file was rotated or removed. Gives its size.
    off_t open() {
        auto named = status_of(path_);
        if (log_ && named && named->st_ino == inode_ && named->st_size >= max_bytes_) {
            log_->rotate(max_bytes_, generations);
            named.reset();
        }
        if (log_ && named && named->st_ino == inode_)
            return named->st_size;
        log_.reset();
        make_folders(path_.parent_path(), 0700);
        journal opened(path_);
        struct stat status {};
        if (::fstat(opened.fd(), &status) != 0 || !S_ISREG(status.st_mode))
            throw error(failure::cannot_write, path_, " is not a regular file");
        log_ = std::move(opened);
        inode_ = status.st_ino;
        return status.st_size;
    }

    fs::path path_;
    off_t max_bytes_;
    std::mutex mutex_;
    std::optional<journal> log_;
    ino_t inode_ = 0;
};

} // namespace cruft::executor
