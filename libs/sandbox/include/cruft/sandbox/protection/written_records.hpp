#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/manager_traits/traits.hpp>

#include <set>

// A manager believes its records of the last install, and with the user's rights links and deletes what they
// name. A manager in the sandbox must be able to write them. So each that is written there is noted, and
// discarded before a manager outside reads it.
namespace cruft::sandbox {

namespace detail {

inline fs::path folder_of_record_notes() {
    return state_folder() / "written-records";
}

} // namespace detail

/// The records that a file is, or that a folder such as node_modules may hold.
inline std::vector<fs::path> records_at(const fs::path& path) {
    const auto name = after_last(path.native(), "/");
    std::vector<fs::path> found;
    if (!name.starts_with('.') && !is_one_of(name, {"node_modules", "lock.yaml", "install-state.gz"}))
        return found;
    for (const auto record : manager_traits::every<&manager_traits::traits::trusted_records>())
        if (const auto at = concat('/', record, '/').find(concat('/', name, '/')); at != std::string::npos)
            found.emplace_back(concat(path, record.substr(at + name.size())));
    return found;
}

class written_records {
public:
    void before_change(const fs::path& path) {
        for (const auto& record : records_at(path))
            try {
                if (!seen_.insert(record).second && status_of(note_of(record)))
                    continue;
                make_folders(detail::folder_of_record_notes(), 0700);
                write_file(note_of(record), record.native());
            } catch (const error&) {
                add_once(unnoted_, record);
            }
    }

    /// What could not be noted goes at once.
    void settle() {
        for (const auto& record : std::exchange(unnoted_, {}))
            if (real_path(record) == record)
                ::unlink(record.c_str());
    }

private:
    static fs::path note_of(const fs::path& record) {
        return detail::folder_of_record_notes() / std::to_string(std::hash<std::string>()(record.native()));
    }

    std::set<fs::path> seen_;
    std::vector<fs::path> unnoted_;
};

/// Deletes the records in a project that confined code has written.
inline void discard_written_records(const fs::path& project) {
    const auto top = real_path(project).value_or(project);
    for (const auto& note : visible_entries_of(detail::folder_of_record_notes())) {
        const fs::path record = read_head(note, 1U << 16);
        if (!is_within(record, top) && is_folder(record.parent_path()))
            continue;
        if (const auto folder = real_path(record.parent_path()); folder && is_within(*folder, top))
            remove_file(*folder / record.filename());
        ::unlink(note.c_str());
    }
}

} // namespace cruft::sandbox
