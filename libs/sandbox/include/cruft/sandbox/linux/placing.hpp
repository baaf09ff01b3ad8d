#pragma once

#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/protection/protection.hpp>

// How the supervisor gives a file its name, so that nothing else can take its place meanwhile.
namespace cruft::sandbox::kernel {

inline std::string new_draft_name() {
    return fs::unique_path(concat(draft_of_supervisor, "%%%%%%%%")).native();
}

inline std::string spelling_of(const named_entry& entry) {
    return entry.name + (entry.must_be_folder ? "/" : "");
}

inline int link_held_file(const named_file& file, int folder, const std::string& name) {
    return ::linkat(AT_FDCWD, file.handle_path().c_str(), folder, name.c_str(), AT_SYMLINK_FOLLOW);
}

inline int replace_with(const std::string& draft, const named_entry& from, const named_entry& to,
                        unsigned flags) {
    const int result =
        ::renameat2(to.folder.get(), draft.c_str(), to.folder.get(), spelling_of(to).c_str(), flags);
    const int cause = errno;
    ::unlinkat(to.folder.get(), draft.c_str(), 0);
    return result == 0 ? ::unlinkat(from.folder.get(), from.name.c_str(), 0) : (errno = cause, -1);
}

/// Only a regular file crosses, by its descriptor, so that nothing can take its place meanwhile. For
/// anything else the answer is that of two file systems, on which programs copy.
inline int move_across(const named_entry& from, const named_entry& to, unsigned flags) {
    const named_file file{
        descriptor(::openat(from.folder.get(), from.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC))};
    const auto draft = new_draft_name();
    if (!file.handle || !S_ISREG(file.status().st_mode) || link_held_file(file, to.folder.get(), draft) != 0)
        return errno = EXDEV, -1;
    return replace_with(draft, from, to, flags);
}

/// See `may_be_made_in_sandbox`. It has its time before it has its name.
inline int make_link(const std::string& target, const named_entry& entry) {
    const int folder = entry.folder.get();
    if (!target.starts_with('/') && !contains(target, ".."))
        return ::symlinkat(target.c_str(), folder, entry.name.c_str());
    const auto draft = new_draft_name();
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {::time(nullptr), 0}}};
    if (::symlinkat(target.c_str(), folder, draft.c_str()) != 0)
        return -1;
    const bool is_made = ::utimensat(folder, draft.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) == 0 &&
                         ::linkat(folder, draft.c_str(), folder, entry.name.c_str(), 0) == 0;
    const int cause = errno;
    ::unlinkat(folder, draft.c_str(), 0);
    return errno = cause, is_made ? 0 : -1;
}

} // namespace cruft::sandbox::kernel
