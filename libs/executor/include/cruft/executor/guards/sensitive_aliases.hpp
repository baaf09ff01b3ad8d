#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/executor/files/beneath.hpp>
#include <cruft/sandbox/plan/remembered_files.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <set>

namespace cruft::executor {

/// The files that are sensitive under another name: those that a sensitive link leads to, as in `.env ->
/// config/local`, those that a setting names as a key or a store of logins, and the hard links of a sensitive
/// file. What is once learnt of a link is kept, since an agent can delete the link.
class sensitive_aliases {
public:
    sensitive_aliases(const fs::path& note, const fs::path& workspace)
        : targets_(note, workspace), has_any_(!targets_.known().empty()) {}

    /// `path` has a sensitive name.
    void learn(const fs::path& path, const fs::path& workspace) {
        const auto status = link_status_of(path);
        const auto target = status && S_ISLNK(status->st_mode) ? real_path(path) : std::nullopt;
        const bool has_twin = status && S_ISREG(status->st_mode) && status->st_nlink > 1;
        if (!has_twin && !(target && is_within(*target, workspace) && !is_within(path, *target)))
            return;
        const std::lock_guard lock(mutex_);
        if (target)
            targets_.add(*target);
        else
            twins_.insert({status->st_dev, status->st_ino});
        has_any_ = true;
    }

    void add(const fs::path& real) {
        const std::lock_guard lock(mutex_);
        targets_.add(real);
        has_any_ = true;
    }

    bool has(const fs::path& path) const {
        if (!has_any_)
            return false;
        const auto status = link_status_of(path);
        const std::lock_guard lock(mutex_);
        return is_within_any(path, targets_.known()) ||
               (status && status->st_nlink > 1 && twins_.contains({status->st_dev, status->st_ino}));
    }

    std::vector<fs::path> targets() const {
        const std::lock_guard lock(mutex_);
        return targets_.known();
    }

    /// True if it is time to look through that root again, which is too slow to do for every read.
    bool is_due(const fs::path& root) const {
        const std::lock_guard lock(mutex_);
        const auto last = looked_.find(root);
        return last == looked_.end() || now() - last->second.time > std::chrono::seconds(5) ||
               std::ranges::any_of(last->second.folders,
                                   [](const auto& each) { return stamp_of(each.first) != each.second; });
    }

    /// The folders in which a secret is likely to appear, each with its stamp from before the look.
    using likely_folders = std::map<fs::path, std::int64_t>;

    static void note_folder(const fs::path& folder, likely_folders& folders) {
        constexpr std::size_t most = 32;
        if (folders.size() < most)
            folders.try_emplace(folder, stamp_of(folder));
    }

    void note_look(const fs::path& root, likely_folders folders) {
        const std::lock_guard lock(mutex_);
        looked_[root] = {now(), std::move(folders)};
    }

private:
    struct look {
        instant time;
        likely_folders folders;
    };

    static std::int64_t stamp_of(const fs::path& folder) {
        const auto status = status_of(folder);
        return status ? change_time_of(*status) : 0;
    }

    mutable std::mutex mutex_;
    sandbox::remembered_files targets_;
    std::atomic<bool> has_any_;
    std::set<std::pair<dev_t, ino_t>> twins_;
    std::map<fs::path, look> looked_;
};

} // namespace cruft::executor
