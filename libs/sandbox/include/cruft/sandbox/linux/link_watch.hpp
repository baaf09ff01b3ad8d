#pragma once

#include <climits>
#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/linux/link_names.hpp>
#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>
#include <cruft/sandbox/protection/protection.hpp>

#include <linux/openat2.h>
#include <sys/syscall.h>

namespace cruft::sandbox::kernel {

/// After a script, the manager goes on outside the sandbox: it makes commands executable and writes its
/// lockfile, and follows links in both. So a link that a script has made, or has made lead elsewhere, may
/// only lead to the project's packages, a program or its own files.
class link_watch {
public:
    link_watch(const plan& wanted, const file_rules& rules, protection& guarded)
        : top_(wanted.asked.chosen == profile::workspace ? wanted.asked.project : wanted.asked.package),
          project_(wanted.asked.project), rules_(rules), guarded_(guarded) {}

    /// To be called while a call that could make or move a link is still waiting. Most scripts never make
    /// one.
    void note_links() {
        if (!known_)
            find_links(top_, known_.emplace(), false);
    }

    /// False if some folder could not be searched.
    bool remove_links_out(denial_log& log) const {
        links latest;
        bool is_whole = !known_ || find_links(top_, latest, true);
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

    /// Empty if it passes through /proc's links, and so would mean something else to the manager.
    static fs::path target_of(const fs::path& link) try {
        open_how how{O_PATH | O_CLOEXEC, 0, RESOLVE_NO_MAGICLINKS};
        const descriptor file(
            static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, link.c_str(), &how, sizeof how)));
        if (file)
            return path_of(file.get());
        return errno == ENOENT ? normal_path(fs::weakly_canonical(link_target(link))) : "";
    } catch (const std::exception&) {
        return "";
    }

    static bool find_links(const fs::path& top, links& found, bool may_open_up) {
        bool is_whole = true;
        const auto on_entry = [&](const fs::path& path, entry_kind kind, int) {
            if (kind == entry_kind::link)
                found[path] = target_of(path);
            else if (kind == entry_kind::folder && may_open_up)
                open_up(path, S_IRUSR | S_IXUSR);
            // A link could not be looked at, or removed, by so long a path.
            is_whole = is_whole && path.size() < PATH_MAX;
            return next_step::enter;
        };
        const auto on_unreadable = [&](const fs::path& folder) {
            // A folder of another user's was out of the script's reach as well.
            const auto status = status_of(folder);
            is_whole = is_whole && status && status->st_uid != ::geteuid();
        };
        on_entry(top, entry_kind::folder, AT_FDCWD);
        walk_tree(top, {on_entry, on_unreadable});
        return is_whole;
    }

    bool may_lead_to(const fs::path& link, const fs::path& target) const {
        if (target.empty() || is_within(target, "/dev/shm"))
            return !target.empty() && is_within(target, top_);
        // git takes the name of a remote that it does not know for a path, and a package can bring a
        // repository.
        if (contains(target.native(), "/node_modules/") && !contains(link.native(), "/node_modules/") &&
            (git::has_repository_layout(target) || link_status_of(target / ".git")))
            return false;
        const auto name = link.filename().native();
        const bool is_managers =
            is_one_of(name, {"package.json", "node_modules", ".bin"}) || is_written_by_manager(link);
        const bool is_own_package =
            is_within(target, project_) && contains(target.native(), "/node_modules/");
        const bool is_own =
            rules_.may_write(target) &&
            !(rules_.is_supervised(target) && guarded_.rule_on(target, change::set_attributes).forbidden_by);
        return is_own || (!is_managers && rules_.may_read(target) &&
                          (is_link_to_program(link, target) || is_own_package));
    }

    fs::path top_, project_;
    const file_rules& rules_;
    protection& guarded_;
    std::optional<links> known_;
};

} // namespace cruft::sandbox::kernel
