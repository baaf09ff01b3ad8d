#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/shim/layout.hpp>

// A cruft that was installed as a global package lies inside one version of Node, and would go with it. So
// the shims keep a copy to fall back on, by hard links where they can.
namespace cruft::shim {

inline bool comes_with_node(const fs::path& binary) {
    return contains(binary.native(), "/node_modules/");
}

/// Whether the shims of this cruft need one, or it is that copy itself.
inline bool wants_kept_copy(const layout& places) {
    const auto own = process::own_binary();
    return comes_with_node(own) || own.parent_path() == real_path(places.kept_copy() / "bin");
}

/// Makes it, or brings it up to date after an upgrade.
inline void keep_copy(const layout& places) {
    const auto own = process::own_binary();
    const auto kept = places.kept_copy();
    const auto original = status_of(own), copy = status_of(kept / "bin" / own.filename());
    if (!comes_with_node(own) || !original ||
        (copy && copy->st_size == original->st_size && copy->st_mtime == original->st_mtime))
        return;
    const temporary_folder draft("cruft-copy", places.root());
    for (const char* part : {"bin", "lib"}) {
        make_folders(draft.path() / "new" / part);
        for (const auto& file : entries_of(own.parent_path().parent_path() / part)) {
            const auto place = draft.path() / "new" / part / file.filename();
            if (is_file(file) && ::link(file.c_str(), place.c_str()) != 0) {
                fs::copy_file(file, place);
                fs::last_write_time(place, fs::last_write_time(file));
            }
        }
    }
    ::rename(kept.c_str(), (draft.path() / "old").c_str());
    fs::rename(draft.path() / "new", kept);
}

/// For each run of a shim, which must go on where the copy cannot be written.
inline void refresh_kept_copy(const fs::path& shim_folder) try {
    if (const layout places{.home = normal_path(shim_folder).parent_path().parent_path()};
        is_folder(places.kept_copy()))
        keep_copy(places);
} catch (const std::exception&) {
    return;
}

} // namespace cruft::shim
