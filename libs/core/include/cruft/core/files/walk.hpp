#pragma once

#include <cruft/core/files/files.hpp>

#include <functional>

#include <dirent.h>

// The one walk over a tree of files. Each folder is opened from the one above it, so no link is followed,
// even one that takes a folder's place meanwhile. Read `walk_tree` first.
namespace cruft {

enum class entry_kind { file, folder, link, special };

constexpr bool is_file_or_folder(entry_kind kind) {
    return kind == entry_kind::file || kind == entry_kind::folder;
}

enum class next_step { enter, skip, stop };

struct tree_visitor {
    /// `enter` and `skip` differ only for a folder.
    std::function<next_step(const fs::path& path, entry_kind kind, int open_parent)> on_entry;
    /// For a folder that cannot be read to its end, or lies deeper than `max_walk_depth`.
    std::function<void(const fs::path& folder)> on_unreadable = [](const fs::path&) {};
    /// After all that a folder which was entered holds.
    std::function<void(const fs::path& folder)> on_leave = [](const fs::path&) {};
};

inline constexpr int max_walk_depth = 200;

inline descriptor open_folder_at(int parent, const char* name) {
    return descriptor(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

namespace detail {

inline entry_kind kind_of(int folder, const dirent& entry) {
    auto type = entry.d_type;
    if (struct stat status{};
        type == DT_UNKNOWN && ::fstatat(folder, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = static_cast<unsigned char>(IFTODT(status.st_mode));
    switch (type) {
    case DT_REG:
        return entry_kind::file;
    case DT_DIR:
        return entry_kind::folder;
    case DT_LNK:
        return entry_kind::link;
    default:
        return entry_kind::special;
    }
}

/// Not by Boost's iterator, which works by path and would ask for the status of every file.
inline std::optional<std::vector<std::pair<std::string, entry_kind>>> sorted_entries_at(int parent,
                                                                                        const char* name) {
    const int folder = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(folder < 0 ? nullptr : ::fdopendir(folder), &::closedir);
    if (!stream)
        return std::nullopt;
    const auto next_entry = [&] {
        errno = 0;
        return ::readdir(stream.get());
    };
    std::vector<std::pair<std::string, entry_kind>> entries;
    while (const dirent* entry = next_entry()) {
        const auto kind = kind_of(folder, *entry);
        // With its slash, a folder sorts as its paths do.
        if (!is_one_of(entry->d_name, {".", ".."}))
            entries.emplace_back(concat(entry->d_name, kind == entry_kind::folder ? "/" : ""), kind);
    }
    if (errno != 0)
        return std::nullopt;
    std::ranges::sort(entries);
    for (auto& [entry, kind] : entries)
        if (kind == entry_kind::folder)
            entry.pop_back();
    return entries;
}

} // namespace detail

/// The names of the folders in a folder, sorted, without links to folders. It fails as `entries_of` does.
inline strings folders_in(const fs::path& folder) {
    auto entries = detail::sorted_entries_at(AT_FDCWD, folder.c_str());
    if (!entries && errno != ENOENT && errno != ENOTDIR)
        throw_errno(failure::bad_input, "cannot read the folder ", folder);
    strings names;
    if (entries)
        for (auto& [name, kind] : *entries)
            if (kind == entry_kind::folder)
                names.push_back(std::move(name));
    std::ranges::sort(names);
    return names;
}

/// Visits what lies below an open folder, in the order of the paths. False if it was stopped.
inline bool walk_tree(int folder, const fs::path& path, const tree_visitor& visitor, int depth = 0) {
    const auto entries = depth < max_walk_depth ? detail::sorted_entries_at(folder, ".") : std::nullopt;
    if (!entries) {
        visitor.on_unreadable(path);
        return true;
    }
    for (const auto& [name, kind] : *entries) {
        const auto inner = path / name;
        const auto next = visitor.on_entry(inner, kind, folder);
        if (next == next_step::stop)
            return false;
        if (next == next_step::skip || kind != entry_kind::folder)
            continue;
        if (!walk_tree(open_folder_at(folder, name.c_str()).get(), inner, visitor, depth + 1))
            return false;
        visitor.on_leave(inner);
    }
    return true;
}

inline bool walk_tree(const fs::path& top, const tree_visitor& visitor) {
    return walk_tree(open_folder_at(AT_FDCWD, top.c_str()).get(), top, visitor);
}

/// An `on_unreadable` for a walk that must see everything.
[[noreturn]] inline void fail_on_unreadable(const fs::path& folder) {
    throw error(failure::bad_input, "cannot read the folder ", folder, ", or it lies more than ",
                max_walk_depth, " deep");
}

} // namespace cruft
