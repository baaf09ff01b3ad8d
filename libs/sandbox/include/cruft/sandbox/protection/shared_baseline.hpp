#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/meeting_folder.hpp>

namespace cruft::sandbox {

/// What a package.json was before the first of the runs that are now changing it. Without this, a later run
/// would take an earlier one's forged approval for the user's, and put it back. It is deleted by the last of
/// those runs.
class shared_baseline {
public:
    /// `text` counts if no other run has this manifest.
    shared_baseline(const fs::path& manifest, const std::optional<std::string>& text)
        : file_(make_meeting_folder() / name_for(manifest)) {
        const auto turn = lock_exclusively(file_.parent_path());
        lock_ = descriptor(::open(concat(file_, ".lock").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
        if (lock_ && ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0)
            text ? write_file(file_, *text, 0600) : remove_file(file_);
        else if (const auto earlier = read_if_present(file_); earlier && text)
            write_file(file_, with_revocations(*earlier, *text), 0600);
        if (lock_ && ::flock(lock_.get(), LOCK_SH) != 0)
            lock_ = descriptor();
    }
    shared_baseline(const shared_baseline&) = delete;
    shared_baseline& operator=(const shared_baseline&) = delete;

    std::optional<std::string> text_or(std::optional<std::string> own) const {
        return lock_ ? read_if_present(file_) : std::move(own);
    }

    void leave() {
        const auto turn = lock_exclusively(file_.parent_path());
        if (lock_ && ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) {
            remove_file(file_);
            remove_file(concat(file_, ".lock"));
        }
        lock_ = descriptor();
    }

    /// Whoever approves something in a manifest makes the same edit in this file, if there is one.
    static std::optional<fs::path> find_for(const fs::path& manifest) {
        const auto file = meeting_folder() / name_for(manifest);
        return is_file(file) && is_this_users_alone(file.parent_path()) ? std::optional(file) : std::nullopt;
    }

private:
    static std::string name_for(const fs::path& manifest) {
        return concat(std::hash<std::string>()(manifest.native()));
    }

    fs::path file_;
    descriptor lock_;
};

} // namespace cruft::sandbox
