#pragma once

#include <cruft/core/files/atomic_file.hpp>

#include <span>

namespace cruft::sandbox {

/// Writes a file's earlier text, also on a disk that the program has filled: room is then made by deleting
/// `dispensable` and the file itself. If that is not enough, the error says where the text is kept.
inline void put_back(const fs::path& file, std::string_view text, mode_t mode,
                     std::span<const fs::path> dispensable) try {
    write_file(file, text, mode);
} catch (const error&) {
    ::unlink(file.c_str());
    for (const auto& other : dispensable)
        ::unlink(other.c_str());
    try {
        write_file(file, text, mode);
    } catch (const error& problem) {
        const auto kept = temporary_root() / concat(fs::unique_path("earlier-%%%%%%%%-"), file.filename());
        write_file(kept, text, 0600);
        throw error(failure::cannot_write, problem.what(), "; its text is kept as ", kept);
    }
}

} // namespace cruft::sandbox
