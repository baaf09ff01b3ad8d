#pragma once

#include <cruft/core/environment.hpp>

#include <mutex>

// Files and folders that last as long as their process. Each is locked while it is in use, so a later run can
// tell the ones that a killed process left, and clear them away.
namespace cruft {

/// Locks what was just made. False if another process has cleared it away first.
inline bool claim(int fd) {
    struct stat status {};
    const bool is_taken = ::flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return !is_taken && ::fstat(fd, &status) == 0 && status.st_nlink > 0;
}

/// Holds the lock of an entry that is this user's and that nobody uses; otherwise it is empty.
inline descriptor claim_if_abandoned(int folder, const char* name) {
    descriptor entry(::openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    // Its owner may have removed it since, and another process have taken the name.
    const bool is_abandoned = entry && ::fstat(entry.get(), &status) == 0 && status.st_uid == ::geteuid() &&
                              ::flock(entry.get(), LOCK_EX | LOCK_NB) == 0 &&
                              ::fstat(entry.get(), &status) == 0 && status.st_nlink > 0;
    return is_abandoned ? std::move(entry) : descriptor();
}

/// Removes the abandoned entries of a folder whose names `is_ours` takes.
template <class Predicate>
void clear_abandoned(int folder, Predicate is_ours) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(
        ::fdopendir(::openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)), &::closedir);
    while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr)
        if (is_ours(std::string_view(entry->d_name)))
            if (const auto lock = claim_if_abandoned(folder, entry->d_name))
                detail::remove_at(folder, entry->d_name, -1, 0);
}

inline descriptor open_for_listing(const fs::path& folder) {
    return descriptor(::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/// Free of links.
inline fs::path temporary_root() {
    const auto named = variable("TMPDIR").value_or("/tmp");
    const auto real = real_path(named);
    if (!real || !is_folder(*real))
        throw error(failure::cannot_write, "there is no folder ", named,
                    " for temporary files; name one in TMPDIR");
    return *real;
}

/// A private folder that is removed with all that it holds.
class temporary_folder {
public:
    explicit temporary_folder(std::string_view prefix, const fs::path& parent = temporary_root()) {
        static std::once_flag cleared;
        std::call_once(cleared, clear_abandoned_in, parent);
        do
            path_ = unused_path(prefix, fs::canonical(parent));
        while (!(lock_ = create(path_)));
    }
    temporary_folder(const temporary_folder&) = delete;
    temporary_folder& operator=(const temporary_folder&) = delete;
    ~temporary_folder() { remove_tree(path_); }

    const fs::path& path() const { return path_; }

    // The steps by themselves, for a folder that several processes look after.

    static fs::path unused_path(std::string_view prefix, const fs::path& parent) {
        return parent / concat(prefix, mark, fs::unique_path("%%%%%%%%"));
    }

    /// The same for the same `key` each time, or one of a few others while that is taken.
    static fs::path usual_path(std::string_view prefix, const fs::path& parent, std::string_view key) {
        constexpr std::size_t most = 16, lowest = 10'000'000; // So that each has eight digits.
        const auto first = lowest + std::hash<std::string_view>()(key) % (8 * lowest);
        for (auto number = first; number < first + most; ++number)
            if (auto path = parent / concat(prefix, mark, number); !link_status_of(path))
                return path;
        return unused_path(prefix, parent);
    }

    /// Gives the lock, or none if the name is taken or the folder was cleared away at once.
    static descriptor create(const fs::path& path) {
        if (::mkdir(path.c_str(), 0700) != 0) {
            if (errno == EEXIST)
                return {};
            throw_errno(failure::cannot_write, "cannot create ", path);
        }
        auto lock = open_for_listing(path);
        if (!lock && errno != ENOENT)
            throw_errno(failure::cannot_write, "cannot open ", path);
        return lock && claim(lock.get()) ? std::move(lock) : descriptor();
    }

    static void clear_abandoned_in(const fs::path& parent) {
        clear_abandoned(open_for_listing(parent).get(), is_name_of_one);
    }

    static bool is_name_of_one(std::string_view name) {
        return name.starts_with("cruft") && after(name, mark).size() == 8;
    }

private:
    /// It tells these folders from one that the user has named after cruft.
    static constexpr std::string_view mark = ".tmp-";

    fs::path path_;
    descriptor lock_;
};

} // namespace cruft
