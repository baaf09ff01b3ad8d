#pragma once

#include <cruft/core/files/atomic_file.hpp>

// Where a user's overlapping runs learn of each other. It lies in /tmp, where runs with any HOME meet and no
// sandbox writes.
namespace cruft::sandbox {

inline bool is_this_users_alone(const fs::path& folder) {
    const auto status = link_status_of(folder);
    return status && S_ISDIR(status->st_mode) && status->st_uid == ::geteuid() &&
           (status->st_mode & 077) == 0;
}

/// It need not exist. Another user may have taken a name, as in a container that shares /tmp and has the same
/// number.
inline fs::path meeting_folder() {
    const auto first = concat("/tmp/cruft-baselines-", ::geteuid());
    fs::path name = first;
    for (int next = 1; link_status_of(name) && !is_this_users_alone(name); ++next)
        name = concat(first, '.', next);
    return name;
}

inline fs::path make_meeting_folder() {
    auto folder = meeting_folder();
    make_folders(folder, 0700);
    if (!is_this_users_alone(folder))
        throw error(failure::cannot_write, folder, " is not this user's alone");
    return folder;
}

} // namespace cruft::sandbox
