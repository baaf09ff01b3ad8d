#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/journal.hpp>

namespace cruft::sandbox {

/// Files that need a guard, and that only something else leads to: a link, a setting, or a place in a list.
/// Confined code can take that away, so each is noted for the runs that follow.
class remembered_files {
public:
    /// Reads those below `top`. An empty `note` keeps nothing.
    remembered_files(fs::path note, fs::path top) : note_(std::move(note)), top_(std::move(top)) {
        const auto text = note_.empty() ? "" : read_head(note_, 1U << 24);
        for (const auto name : split(text, '\0'))
            if (const fs::path file{std::string(name)}; is_within(file, top_) && link_status_of(file))
                add_once(known_, file);
    }

    /// A service may have no home.
    static fs::path users_note(const char* name) {
        return variable("HOME").value_or("").starts_with('/') ? state_folder() / name : fs::path();
    }

    const std::vector<fs::path>& known() const { return known_; }

    void add(const fs::path& file) {
        if (!is_within(file, top_) || includes(known_, file))
            return;
        known_.push_back(file);
        if (note_.empty())
            return;
        try {
            make_folders(note_.parent_path());
            journal(note_).append(file.native() + '\0');
        } catch (const error&) {
            return; // The file is guarded in this run all the same.
        }
    }

private:
    fs::path note_, top_;
    std::vector<fs::path> known_;
};

} // namespace cruft::sandbox
