#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/manager_traits/traits.hpp>

// A manager writes through links with the user's rights, and deletes through them.
namespace cruft::sandbox {

/// A manager writes a file of that name wherever it leads, or fills and empties a folder of it.
inline bool is_written_by_manager(const fs::path& link) {
    const auto name = link.filename().native();
    return name.ends_with(".tgz") ||
           (name.starts_with('@') && link.parent_path().filename() == "node_modules") ||
           name == "install-state.gz" || manager_traits::has<&manager_traits::traits::lockfiles>(name) ||
           manager_traits::has<&manager_traits::traits::install_records>(name);
}

/// The one kind of link that may lead out of a project: to a program that the user cannot change, or as a
/// virtual environment and node-gyp link to their interpreter, under a name that no manager writes.
inline bool is_link_to_program(const fs::path& link, const fs::path& target) {
    const auto status = status_of(target);
    const auto name = link.filename().native();
    const bool is_interpreter = name.starts_with("python") || name.starts_with("pypy") || name == "node";
    return status && S_ISREG(status->st_mode) && (status->st_mode & 0111) != 0 &&
           !is_written_by_manager(link) &&
           (is_interpreter
                ? link.parent_path().filename() != ".bin"
                : ::geteuid() != 0 && status->st_uid != ::geteuid() && ::access(target.c_str(), W_OK) != 0);
}

} // namespace cruft::sandbox
