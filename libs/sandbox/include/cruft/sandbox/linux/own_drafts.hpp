#pragma once

#include <cruft/core/files/files.hpp>

#include <map>

namespace cruft::sandbox::kernel {

/// The drafts that this run has made, of the kinds that it shares with programs outside. It may touch no
/// other.
class own_drafts {
public:
    enum class kind { nameless, of_git };

    void note(const fs::path& path, kind which) { made_[path] = {identity_of(path), which}; }
    void forget(const fs::path& path) { made_.erase(path); }

    bool has(const fs::path& path) const {
        const auto found = made_.find(path);
        return found != made_.end() && found->second.first == identity_of(path);
    }

    /// When no confined process is left. A lock of a killed git would stop every later one.
    void remove_locks() const {
        for (const auto& [path, draft] : made_)
            if (draft.second == kind::of_git && has(path) && real_path(path) == path)
                ::unlink(path.c_str());
    }

private:
    /// With its birth, since a deleted file's number is soon given to another.
    using identity = std::tuple<std::uint64_t, std::int64_t, std::uint32_t>;

    static identity identity_of(const fs::path& path) {
        struct statx status {};
        ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status);
        return {std::uint64_t{status.stx_ino}, std::int64_t{status.stx_btime.tv_sec},
                std::uint32_t{status.stx_btime.tv_nsec}};
    }

    std::map<fs::path, std::pair<identity, kind>, by_text> made_;
};

} // namespace cruft::sandbox::kernel
