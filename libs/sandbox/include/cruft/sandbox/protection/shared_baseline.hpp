#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>

namespace cruft::sandbox {

/// What a package.json was before the first of the runs that are now changing it. Without this, a later run
/// would take an earlier one's forged approval for the user's, and put it back. It lies in /tmp, where runs
/// with any HOME meet and no sandbox writes, and is deleted by the last of those runs.
class shared_baseline {
public:
    /// `text` counts if no other run has this manifest.
    shared_baseline(const fs::path& manifest, const std::optional<std::string>& text)
        : file_(file_for(manifest)) {
        make_folders(file_.parent_path(), 0700);
        if (!is_own(file_.parent_path()))
            throw error(failure::cannot_write, file_.parent_path(), " is not this user's alone");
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
        const auto file = file_for(manifest);
        return is_file(file) && is_own(file.parent_path()) ? std::optional(file) : std::nullopt;
    }

private:
    /// Another user may have taken a name, as in a container that shares /tmp and has the same number.
    static fs::path folder() {
        const auto first = concat("/tmp/cruft-baselines-", ::geteuid());
        fs::path name = first;
        for (int next = 1; link_status_of(name) && !is_own(name); ++next)
            name = concat(first, '.', next);
        return name;
    }

    static fs::path file_for(const fs::path& manifest) {
        return folder() / concat(std::hash<std::string>()(manifest.native()));
    }

    static bool is_own(const fs::path& folder) {
        const auto status = link_status_of(folder);
        return status && S_ISDIR(status->st_mode) && status->st_uid == ::geteuid() &&
               (status->st_mode & 077) == 0;
    }

    fs::path file_;
    descriptor lock_;
};

} // namespace cruft::sandbox
