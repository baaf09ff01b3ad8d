#pragma once

#include <cruft/core/files/descriptor.hpp>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <boost/filesystem/path.hpp>

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>

namespace cruft {

namespace fs = boost::filesystem;

/// For many normal paths. Their own order takes them apart at every comparison, which is far slower.
struct by_text {
    bool operator()(const fs::path& one, const fs::path& other) const {
        return one.native() < other.native();
    }
};

inline std::optional<struct stat> status_of(const fs::path& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

/// Of a link itself, and not of what it leads to.
inline std::optional<struct stat> link_status_of(const fs::path& path) {
    struct stat status {};
    return ::lstat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

inline bool is_file(const fs::path& path) {
    const auto status = status_of(path);
    return status && S_ISREG(status->st_mode);
}

inline bool is_folder(const fs::path& path) {
    const auto status = status_of(path);
    return status && S_ISDIR(status->st_mode);
}

inline bool is_link(const fs::path& path) {
    boost::system::error_code ignored;
    return fs::is_symlink(path, ignored);
}

/// In nanoseconds.
inline std::int64_t change_time_of(const struct stat& status) {
#ifdef __APPLE__
    const auto& time = status.st_ctimespec;
#else
    const auto& time = status.st_ctim;
#endif
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// The path with its links resolved, if it leads to something.
inline std::optional<fs::path> real_path(const fs::path& path) {
    const std::unique_ptr<char, decltype(&std::free)> resolved(::realpath(path.c_str(), nullptr), &std::free);
    return resolved ? std::optional<fs::path>(resolved.get()) : std::nullopt;
}

/// Absolute, without dots or a final slash. Links are not followed.
inline fs::path normal_path(const fs::path& path, const fs::path& base = fs::current_path()) {
    const auto normal = (base / path).lexically_normal();
    return normal.filename().empty() && normal.has_relative_path() ? normal.parent_path() : normal;
}

/// Whether `path` is `folder` or lies in it. Both are normal paths.
inline bool is_within(const fs::path& path, const fs::path& folder) {
    const auto top = without_suffix(folder.native(), "/");
    return path.native().starts_with(top) && (path.size() == top.size() || path.native()[top.size()] == '/');
}

inline bool is_within_any(const fs::path& path, const std::vector<fs::path>& folders) {
    return std::ranges::any_of(folders, [&](const fs::path& folder) { return is_within(path, folder); });
}

/// The entries of a folder, sorted. Nothing, with errno set, if it cannot be read to its end.
inline std::optional<std::vector<fs::path>> try_entries_of(const fs::path& folder) {
    boost::system::error_code failed;
    std::vector<fs::path> entries;
    for (fs::directory_iterator at(folder, failed), end; !failed && at != end; at.increment(failed))
        entries.push_back(at->path());
    if (failed) {
        errno = failed.value();
        return std::nullopt;
    }
    std::ranges::sort(entries, {}, [](const fs::path& path) -> const std::string& { return path.native(); });
    return entries;
}

/// None if there is no such folder; an error if there is one and it cannot be read.
inline std::vector<fs::path> entries_of(const fs::path& folder) {
    auto entries = try_entries_of(folder);
    if (!entries && errno != ENOENT && errno != ENOTDIR)
        throw_errno(failure::bad_input, "cannot read the folder ", folder);
    return std::move(entries).value_or(std::vector<fs::path>());
}

/// For a search that only gives up something optional where a folder cannot be read.
inline std::vector<fs::path> visible_entries_of(const fs::path& folder) {
    return try_entries_of(folder).value_or(std::vector<fs::path>());
}

/// Nothing if the file does not exist; an error if it does and cannot be read.
inline std::optional<std::string> read_if_present(const fs::path& path) {
    // Non-blocking, so that a FIFO in a file's place is refused and not waited for.
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file && (errno == ENOENT || errno == ENOTDIR))
        return std::nullopt;
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0)
        throw_errno(failure::bad_input, "cannot read ", path);
    if (!S_ISREG(status.st_mode))
        throw error(failure::bad_input, path, " is not a regular file");
    return read_all(file.get(), path.native(), static_cast<std::size_t>(status.st_size));
}

inline std::string read_file(const fs::path& path) {
    auto bytes = read_if_present(path);
    if (!bytes)
        throw error(failure::bad_input, path, " does not exist");
    return std::move(*bytes);
}

/// A file that the user names, which may be a pipe, or `-` for standard input.
inline std::string read_named(const std::string& name) {
    if (name == "-")
        return read_all(STDIN_FILENO, "standard input");
    const descriptor file(::open(name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file)
        throw_errno(failure::bad_input, "cannot read ", name);
    return read_all(file.get(), name);
}

/// Up to `size` bytes from the start of a file, and none if it cannot be read.
inline std::string read_head(const fs::path& path, std::size_t size) {
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file)
        return "";
    // Clearing a large buffer would cost far more than reading the small file that most are.
    const std::unique_ptr<char[]> buffer(new char[size]); // NOLINT(*-avoid-c-arrays)
    const auto got = ::read(file.get(), buffer.get(), size);
    return {buffer.get(), got > 0 ? static_cast<std::size_t>(got) : 0};
}

/// Like `mkdir -p`, with `mode` for the folders that it creates.
inline void make_folders(const fs::path& folder, mode_t mode = 0777) {
    if (folder.empty() || is_folder(folder))
        return;
    make_folders(folder.parent_path(), mode);
    if (::mkdir(folder.c_str(), mode) != 0 && !(errno == EEXIST && is_folder(folder)))
        throw_errno(failure::cannot_write, "cannot create ", folder);
}

/// Whether the disk of a folder has hardly a block left.
inline bool is_full(const fs::path& folder) {
    boost::system::error_code unknown;
    const auto room = fs::space(folder, unknown);
    return !unknown && room.capacity != 0 && room.available < 8192;
}

inline void remove_file(const fs::path& path) {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT)
        throw_errno(failure::cannot_write, "cannot remove ", path);
}

namespace detail {

/// By descriptor, since a path may be too long. A folder that lies too deep to recurse into is moved up to
/// `top`.
inline bool remove_at(int parent, const char* name, int top, int depth) {
    if (::unlinkat(parent, name, AT_REMOVEDIR) == 0 || (errno == ENOTDIR && ::unlinkat(parent, name, 0) == 0))
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;
    ::fchmodat(parent, name, 0700, 0);
    if (depth == 100)
        return ::renameat(parent, name, top, fs::unique_path().c_str()) == 0;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(
        ::fdopendir(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)), &::closedir);
    for (bool any = folder != nullptr; std::exchange(any, false); ::rewinddir(folder.get())) {
        while (const dirent* entry = ::readdir(folder.get()))
            if (!is_one_of(entry->d_name, {".", ".."}))
                any = remove_at(::dirfd(folder.get()), entry->d_name,
                                depth == 0 ? ::dirfd(folder.get()) : top, depth + 1) ||
                      any;
        if (::unlinkat(parent, name, AT_REMOVEDIR) == 0)
            return true;
    }
    return false;
}

} // namespace detail

/// Removes a folder of our own with all that it holds, even where a program has taken its permissions away.
inline void remove_tree(const fs::path& top) {
    detail::remove_at(AT_FDCWD, top.c_str(), -1, 0);
}

/// Where a chain of symbolic links ends, whether or not a file is there.
inline fs::path link_target(fs::path path) {
    constexpr int max_links = 40;
    for (int links = 0; is_link(path); ++links) {
        if (links == max_links)
            throw error(failure::bad_input, path, ": ", describe_errno(ELOOP));
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

/// Holds an exclusive lock on an existing file or folder, waiting for it if need be.
inline descriptor lock_exclusively(const fs::path& path) {
    descriptor lock(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!lock || uninterrupted([&] { return ::flock(lock.get(), LOCK_EX); }) != 0)
        throw_errno(failure::cannot_write, "cannot lock ", path);
    return lock;
}

} // namespace cruft
