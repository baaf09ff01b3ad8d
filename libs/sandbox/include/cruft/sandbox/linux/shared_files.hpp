#pragma once

#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/protection/protection.hpp>

#include <sys/sendfile.h>

#include <set>

namespace cruft::sandbox::kernel {

/// Files that have another name, which may lie anywhere: pnpm and bun hard-link node_modules to a store that
/// all of the user's projects share. Before such a file is changed it gets a copy of its own, and it never
/// reaches a folder that the program writes unsupervised.
class shared_files {
public:
    bool is_shared(const struct stat& status) const {
        return S_ISREG(status.st_mode) && status.st_nlink > 1 &&
               !linked_here_.contains({status.st_dev, status.st_ino});
    }

    /// Before the program's own hard link. If all of a file's names are of its making, they stay one file.
    void note_link(const struct stat& status) {
        if (status.st_nlink <= 1)
            linked_here_.insert({status.st_dev, status.st_ino});
    }

    /// Replaces a shared file by its copy, in `file` and in its folder. False, with errno set, if that fails.
    bool make_private(named_file& file) const {
        const auto status = file.status();
        if (!is_shared(status))
            return true;
        const auto entry = find_entry(file.path.native());
        const descriptor source(::open(file.handle_path().c_str(), O_RDONLY | O_CLOEXEC));
        wait_for_other_sandboxes(source.get());
        const auto named = entry.status();
        if (entry.path != file.path || !named)
            return errno = EACCES, false;
        if (named->st_ino != status.st_ino) { // One of them has made the copy.
            file.handle =
                descriptor(::openat(entry.folder.get(), entry.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
            errno = EACCES;
            return file.handle && S_ISREG(file.status().st_mode) && file.status().st_nlink == 1;
        }
        const auto draft = fs::unique_path(concat(draft_of_supervisor, "%%%%%%%%")).native();
        const int folder = entry.folder.get();
        const descriptor copy(
            source ? ::openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1);
        const std::array times{status.st_atim, status.st_mtim};
        if (copy && copy_content(source.get(), copy.get()) &&
            ::fchmod(copy.get(), status.st_mode & 0777) == 0 && ::futimens(copy.get(), times.data()) == 0 &&
            ::renameat(folder, draft.c_str(), folder, entry.name.c_str()) == 0) {
            file.handle =
                descriptor(::open(concat("/proc/self/fd/", copy.get()).c_str(), O_PATH | O_CLOEXEC));
            return static_cast<bool>(file.handle);
        }
        const int cause = errno;
        ::unlinkat(folder, draft.c_str(), 0);
        return errno = cause, false;
    }

    static bool copy_content(int from, int to) {
        for (ssize_t sent = 1; sent != 0;)
            if ((sent = ::sendfile(to, from, nullptr, std::size_t{1} << 30)) < 0 && errno != EINTR)
                return false;
        return true;
    }

private:
    /// Not for ever, since a program could hold the lock itself.
    static void wait_for_other_sandboxes(int file) {
        for (int attempt = 0; attempt < 2500 && ::flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
             ++attempt)
            ::usleep(2000);
    }

    std::set<std::pair<dev_t, ino_t>> linked_here_;
};

} // namespace cruft::sandbox::kernel
