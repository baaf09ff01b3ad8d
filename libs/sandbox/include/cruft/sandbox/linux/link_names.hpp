#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/sandbox/protection/names.hpp>

// A manager writes through links with the user's rights, and deletes through them.
namespace cruft::sandbox {

inline bool is_interpreter_name(std::string_view name) {
    return is_one_of(name.substr(0, name.find_last_not_of("0123456789.t") + 1),
                     {"python", "pypy", "node", "\U0001D70Bthon"});
}

/// A user namespace shows every other owner as 65534, who is also a user. Only an owner may ask for
/// O_NOATIME.
inline bool can_change(const fs::path& file) {
    return ::geteuid() == 0 || ::access(file.c_str(), W_OK) == 0 ||
           descriptor(::open(file.c_str(), O_RDONLY | O_NOATIME | O_CLOEXEC)) || errno != EPERM;
}

/// The one kind of link that may lead out of a project: to a program that the user cannot change, or as a
/// virtual environment and node-gyp link to their interpreter, under a name that no manager writes.
inline bool is_link_to_program(const fs::path& link, const fs::path& target) {
    const auto status = status_of(target);
    const bool is_interpreter = is_interpreter_name(link.filename().native());
    return status && S_ISREG(status->st_mode) && (status->st_mode & 0111) != 0 &&
           !is_written_by_manager(link) &&
           (is_interpreter ? link.parent_path().filename() != ".bin" : !can_change(target));
}

} // namespace cruft::sandbox
