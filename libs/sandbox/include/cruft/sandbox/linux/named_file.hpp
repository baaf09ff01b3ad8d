#pragma once

#include <cruft/sandbox/linux/calls.hpp>
#include <cruft/sandbox/linux/notification.hpp>

#include <linux/openat2.h>
#include <sys/syscall.h>

namespace cruft::sandbox::kernel {

/// A file that a sandboxed call names, as the supervisor finds it. They share their mounts.
struct named_file {
    descriptor handle; ///< Holds it, so that what is checked is what is acted on.
    fs::path path;     ///< Free of links. Empty if not even its folder exists.
    int failure = 0;

    std::string handle_path() const { return concat("/proc/self/fd/", handle.get()); }

    struct stat status() const {
        struct stat result {};
        ::fstat(handle.get(), &result);
        return result;
    }
};

inline fs::path text_of_link(const std::string& link) {
    std::array<char, PATH_MAX> buffer; // NOLINT: readlink fills it
    const auto length = ::readlink(link.c_str(), buffer.data(), buffer.size());
    return length < 0 ? fs::path() : fs::path(buffer.data(), buffer.data() + length);
}

inline fs::path path_of(int fd) {
    return text_of_link(concat("/proc/self/fd/", fd));
}

/// The supervisor's way to what the caller means by a path. An empty one is `base` itself.
inline std::string route_to(const notification& call, int base, std::string_view path) {
    for (const auto& [own, there] : {std::pair("/proc/self/", ""), std::pair("/proc/thread-self/", ""),
                                     std::pair("/dev/fd/", "fd/"), std::pair("/dev/stdin", "fd/0"),
                                     std::pair("/dev/stdout", "fd/1"), std::pair("/dev/stderr", "fd/2")})
        if (path.starts_with(own))
            return call.in_proc(concat(there, after(path, own)));
    if (path.starts_with('/'))
        return std::string(path);
    return call.in_proc(
        concat(base == AT_FDCWD ? "cwd" : concat("fd/", base), path.empty() ? "" : "/", path));
}

/// Nothing, with errno set, if the caller's memory cannot be read.
inline std::optional<std::string> route_of(const notification& call, const file_operand& operand) {
    const bool has_path = operand.path >= 0 && call.argument(operand.path) != 0;
    const auto path = has_path ? call.read_path(call.argument(operand.path)) : "";
    if (!path)
        return std::nullopt;
    return route_to(call, operand.base >= 0 ? call.int_argument(operand.base) : AT_FDCWD, *path);
}

/// Whether a route leads to a file of that very path, or to none. It takes one call where `find_file` takes
/// three, since asking for a folder tells of a link on the way without opening anything else.
inline bool leads_nowhere_else(const std::string& route) {
    if (contains(route, "/../") || contains(route, "/./") || contains(route, "//"))
        return false;
    open_how how{O_PATH | O_DIRECTORY | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS};
    const descriptor folder(
        static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, route.c_str(), &how, sizeof how)));
    return !folder && (errno == ENOTDIR || errno == ENOENT);
}

/// Asking to write to a folder fails in a way that tells, and leaves nothing to close.
inline bool is_folder_free_of_links(const std::string& path) {
    open_how how{O_WRONLY | O_DIRECTORY | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS};
    return ::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how) < 0 && errno == EISDIR;
}

/// The path of the entry that a call names, if no link and no dot lies on the way to it. Lookups in /proc are
/// slow, and this takes one at most.
inline std::optional<fs::path> plain_path_of(const notification& call, const file_operand& operand) {
    auto path = operand.path >= 0 ? call.read_path(call.argument(operand.path)).value_or("") : "";
    for (std::size_t start = path.starts_with('/') ? 1 : 0; start <= path.size();) {
        const auto end = std::min(path.find('/', start), path.size());
        if (end - start <= 2 && is_one_of(std::string_view(path).substr(start, end - start), {"", ".", ".."}))
            return std::nullopt;
        start = end + 1;
    }
    const bool has_folders = contains(path, "/");
    if (!path.starts_with('/')) {
        const int base = operand.base >= 0 ? call.int_argument(operand.base) : AT_FDCWD;
        const auto folder = text_of_link(route_to(call, base, ""));
        if (!folder.is_absolute())
            return std::nullopt;
        path = (folder / path).native();
    }
    if (has_folders && !is_folder_free_of_links(path.substr(0, path.rfind('/'))))
        return std::nullopt;
    return fs::path(std::move(path));
}

inline named_file find_file(const std::string& route, bool follows) {
    named_file file{
        descriptor(::open(route.c_str(), O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW))), {}, errno};
    if (file.handle)
        file.path = path_of(file.handle.get());
    return file;
}

inline std::string program_of(const notification& call) {
    return find_file(call.in_proc("exe"), true).path.filename().native();
}

/// The path of a file that cannot be reached, from the last folder on the way that can.
inline fs::path path_beyond_reach(const fs::path& route) {
    const auto file = find_file(route.native(), true);
    return file.handle || !route.has_relative_path()
               ? file.path
               : path_beyond_reach(route.parent_path()) / route.filename();
}

/// A name in a folder that the supervisor holds open. Nothing need have that name yet.
struct named_entry {
    descriptor folder;
    std::string name;
    fs::path path; ///< Empty if there is no such folder, or the route ends in a dot.
    bool must_be_folder = false;
    bool is_folder_missing = false;

    std::optional<struct stat> status() const {
        struct stat result {};
        return ::fstatat(folder.get(), name.c_str(), &result, AT_SYMLINK_NOFOLLOW) == 0
                   ? std::optional(result)
                   : std::nullopt;
    }
};

inline named_entry find_entry(std::string_view route) {
    const auto bare = route.substr(0, route.find_last_not_of('/') + 1);
    const std::string name(after_last(bare, "/"));
    if (is_one_of(name, {"", ".", ".."}))
        return {};
    descriptor folder(::open(std::string(bare.substr(0, bare.size() - name.size())).c_str(),
                             O_PATH | O_DIRECTORY | O_CLOEXEC));
    const bool is_missing = !folder && errno == ENOENT;
    const auto above = folder ? path_of(folder.get()) : fs::path();
    return {std::move(folder), name, above.is_absolute() ? above / name : fs::path(), bare != route,
            is_missing};
}

/// Like `find_file`, with the path that a file would get if it were made.
inline named_file find_place(const std::string& route, bool follows) {
    auto file = find_file(route, follows);
    if (file.handle || file.failure != ENOENT)
        return file;
    const fs::path wanted =
        follows && is_link(route) ? link_target(route) : fs::path(std::string(without_suffix(route, "/")));
    if (const auto folder = find_file(wanted.parent_path().native(), true); folder.handle)
        file.path = folder.path / wanted.filename();
    return file;
}

} // namespace cruft::sandbox::kernel
