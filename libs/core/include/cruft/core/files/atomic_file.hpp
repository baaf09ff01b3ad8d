#pragma once

#include <cruft/core/files/temporary.hpp>

namespace cruft {

/// The next content of a file, built beside it. The file is untouched until `commit`.
/// A symbolic link is written through, and an existing file keeps its mode and owner.
class draft_file {
public:
    explicit draft_file(const fs::path& destination, mode_t mode = 0666)
        : destination_(link_target(destination)) {
        const auto prefix = fs::path(prefix_for(destination_)).filename().native();
        clear_abandoned(open_for_listing(destination_.parent_path()).get(),
                        [&](std::string_view name) { return name.starts_with(prefix); });
        do {
            path_ = concat(prefix_for(destination_), fs::unique_path("%%%%%%%%"));
            file_ = descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
            if (!file_)
                throw_errno(failure::cannot_write, "cannot write ", destination_);
        } while (!claim(file_.get()));
    }
    draft_file(const draft_file&) = delete;
    draft_file& operator=(const draft_file&) = delete;
    ~draft_file() { ::unlink(path_.c_str()); }

    const fs::path& path() const { return path_; }

    void write(std::string_view bytes) {
        if (!write_all(file_.get(), bytes))
            throw_errno(failure::cannot_write, "cannot write ", destination_);
    }

    void commit() {
        if (const auto old = status_of(destination_)) {
            // Only root may give a file away; anyone else's copy is rightly their own.
            const bool owned = ::fchown(file_.get(), old->st_uid, old->st_gid) == 0 || errno == EPERM;
            if (!owned || ::fchmod(file_.get(), old->st_mode & 07777) != 0)
                throw_errno(failure::cannot_write, "cannot keep the permissions of ", destination_);
        }
        if (::fsync(file_.get()) != 0 || ::rename(path_.c_str(), destination_.c_str()) != 0)
            throw_errno(failure::cannot_write, "cannot write ", destination_);
    }

    /// The drafts of a file that killed processes left. The caller holds a lock that keeps writers out.
    static std::vector<fs::path> abandoned(const fs::path& destination) {
        const auto target = link_target(destination);
        auto drafts = visible_entries_of(target.parent_path());
        const auto prefix = prefix_for(target);
        std::erase_if(drafts, [&](const fs::path& entry) { return !entry.native().starts_with(prefix); });
        return drafts;
    }

private:
    /// The file's own name may be as long as a name can be.
    static std::string prefix_for(const fs::path& file) {
        return (file.parent_path() / concat('.', file.filename().native().substr(0, 200), ".cruft-draft-"))
            .native();
    }

    fs::path destination_;
    fs::path path_;
    descriptor file_;
};

/// Writes all of the file or none of it. `mode` is for a file that does not exist yet.
inline void write_file(const fs::path& path, std::string_view bytes, mode_t mode = 0666) {
    const auto old = status_of(path);
    draft_file draft(path, old ? old->st_mode & 0777 : mode);
    draft.write(bytes);
    draft.commit();
}

} // namespace cruft
