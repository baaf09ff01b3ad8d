#pragma once

#include <cruft/sandbox/file_rules.hpp>
#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/protection/protection.hpp>

#include <linux/openat2.h>
#include <sys/syscall.h>

namespace cruft::sandbox::kernel {

/// After a script, npm goes on outside the sandbox: it makes commands executable and writes its lockfile, and
/// follows links in both. So a link that a script has made, or has made lead elsewhere, may only lead to
/// packages, programs or its own files.
class link_watch {
public:
    link_watch(const plan& wanted, const file_rules& rules, protection& guarded)
        : top_(wanted.asked.chosen == profile::workspace ? wanted.asked.project : wanted.asked.package),
          rules_(rules), guarded_(guarded) {}

    /// To be called while a call that could make or move a link is still waiting. Most scripts never make
    /// one.
    void note_links() {
        if (!known_)
            collect(top_, known_.emplace(), false);
    }

    /// False if some folder could not be searched.
    bool remove_links_out(denial_log& log) const {
        links latest;
        bool is_whole = !known_ || collect(top_, latest, true);
        for (const auto& [link, target] : latest) {
            if (const auto old = known_.value().find(link);
                (old != known_.value().end() && old->second == target) || may_lead_to(link, target))
                continue;
            log.add({access::write, target.empty() ? concat("the link ", link) : concat("a link to ", target),
                     std::nullopt, rules_.is_credential(target)});
            is_whole = open_up(link.parent_path(), S_IRWXU) && ::unlink(link.c_str()) == 0 && is_whole;
        }
        return is_whole;
    }

private:
    using links = std::map<fs::path, fs::path>;

    static bool open_up(const fs::path& folder, mode_t rights) {
        const auto status = status_of(folder);
        return status && ((status->st_mode & rights) == rights ||
                          ::chmod(folder.c_str(), (status->st_mode & 07777) | rights) == 0);
    }

    /// Empty if it passes through /proc's links, and so would mean something else to npm.
    static fs::path target_of(const fs::path& link) try {
        open_how how{O_PATH | O_CLOEXEC, 0, RESOLVE_NO_MAGICLINKS};
        const descriptor file(
            static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, link.c_str(), &how, sizeof how)));
        return file              ? path_of(file.get())
               : errno == ENOENT ? normal_path(fs::weakly_canonical(link_target(link)))
                                 : "";
    } catch (const std::exception&) {
        return "";
    }

    static bool collect(const fs::path& top, links& found, bool may_open_up) {
        bool is_whole = true;
        for (std::vector<fs::path> folders{top}; !folders.empty();) {
            const auto folder = std::move(folders.back());
            folders.pop_back();
            if (may_open_up)
                open_up(folder, S_IRUSR | S_IXUSR);
            boost::system::error_code failed;
            for (fs::directory_iterator at(folder, failed), end; !failed && at != end; at.increment(failed)) {
                // Not the entry's own symlink_status, which in newer Boosts fails for a link that leads
                // nowhere.
                const auto type = fs::symlink_status(at->path(), failed).type();
                if (type == fs::symlink_file)
                    found[at->path()] = target_of(at->path());
                else if (type == fs::directory_file)
                    folders.push_back(at->path());
                is_whole = is_whole && !failed;
            }
            // A folder of another user's was out of the script's reach as well.
            is_whole = is_whole &&
                       (!failed || (status_of(folder) && status_of(folder).value().st_uid != ::geteuid()));
        }
        return is_whole;
    }

    bool may_lead_to(const fs::path& link, const fs::path& target) const {
        if (target.empty() || is_within(target, "/dev/shm"))
            return !target.empty() && is_within(target, top_);
        const bool is_npms =
            is_one_of(link.filename().native(), {"package.json", "package-lock.json", ".package-lock.json",
                                                 "npm-shrinkwrap.json", "yarn.lock", "node_modules", ".bin"});
        const auto status = status_of(target);
        const bool is_program = status && (status->st_mode & 0177777) == (S_IFREG | 0755);
        const bool is_own =
            rules_.may_write(target) &&
            !(rules_.is_supervised(target) && guarded_.rule_on(target, change::set_attributes).guard);
        return is_own || (!is_npms && rules_.may_read(target) &&
                          (is_program || contains(target.native(), "/node_modules/")));
    }

    fs::path top_;
    const file_rules& rules_;
    protection& guarded_;
    std::optional<links> known_;
};

} // namespace cruft::sandbox::kernel
