#pragma once

#include <cruft/sandbox/protection/meeting_folder.hpp>

#include <set>
#include <thread>

namespace cruft::sandbox {

/// A forbidden change to a package.json stands until its run ends, and a manager outside the sandbox would
/// obey it meanwhile. So such managers, and runs with a change that is not known to be harmless, shut each
/// other out.
///
/// A process may have only one, since its locks on a file end together.
class manifest_turn {
public:
    /// Is set for the scripts of a manager that has its turn. Each is settled before the manager goes on.
    static constexpr const char* variable_name = "CRUFT_MANIFEST_TURN";
    static constexpr const char* for_packing = "packing"; ///< Its value then.

    /// For a run. False if a manager goes on working in that folder or below it.
    bool take_to_write(const fs::path& folder) {
        return variable(variable_name) || take({folder}, side::writes, std::chrono::seconds(15));
    }

    /// For a manager, which may look above its folders too.
    bool take_to_obey(const std::vector<fs::path>& folders) {
        std::set<fs::path> all;
        for (const auto& each : folders)
            for (auto folder = real_path(each).value_or(each); folder.has_relative_path();
                 folder = folder.parent_path())
                all.insert(folder);
        return take(std::move(all), side::obeys, std::chrono::seconds(2));
    }

    void end() { *this = {}; }

private:
    enum class side { writes, obeys };

    bool take(std::set<fs::path> folders, side own, std::chrono::milliseconds patience) {
        std::erase_if(folders, [&](const fs::path& each) { return held_.contains(each); });
        if (folders.empty() || ::access("/tmp", W_OK) != 0) // No runs can meet on such a machine.
            return true;
        if (!file_) {
            path_ = make_meeting_folder() / "turns";
            file_ = descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
        }
        const auto other = own == side::obeys ? side::writes : side::obeys;
        const auto is_free = [&](const fs::path& each) {
            return lock(F_GETLK, each, other, F_WRLCK) == F_UNLCK;
        };
        // The sides pause for different times, or each could keep finding the other's attempt.
        const std::chrono::milliseconds pause(own == side::obeys ? 23 : 50);
        for (;; patience -= pause) {
            for (const auto& each : folders)
                lock(F_SETLK, each, own, F_RDLCK);
            if (std::ranges::all_of(folders, is_free)) {
                held_.merge(folders);
                return true;
            }
            for (const auto& each : folders)
                lock(F_SETLK, each, own, F_UNLCK);
            if (patience < pause)
                return false;
            std::this_thread::sleep_for(pause);
        }
    }

    /// Each folder has a byte for each side. Gives the type of lock that fcntl leaves in its argument.
    short lock(int command, const fs::path& folder, side which, short type) const {
        struct flock range {};
        range.l_type = type;
        range.l_start = static_cast<off_t>((std::hash<std::string>()(folder.native()) >> 3) * 2) +
                        (which == side::obeys ? 1 : 0);
        range.l_len = 1;
        if (!file_ || ::fcntl(file_.get(), command, &range) != 0)
            throw_errno(failure::cannot_write, "cannot lock ", path_);
        return range.l_type;
    }

    fs::path path_;
    descriptor file_;
    std::set<fs::path> held_;
};

} // namespace cruft::sandbox
