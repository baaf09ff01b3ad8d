#pragma once

#include <cruft/manager_traits/traits.hpp>
#include <cruft/process/platform.hpp>
#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>

#include <sys/mman.h>

namespace cruft::sandbox::kernel {

/// Notes the reads that Landlock is about to refuse, and answers those for which it cannot have a rule.
class read_observer {
public:
    read_observer(const plan& wanted, const file_rules& rules, denial_log& log)
        : plan_(wanted), rules_(rules), log_(log) {
        if (!wanted.unreadable.empty())
            for (const auto& withheld : wanted.emptied)
                std::ranges::copy(visible_entries_of(withheld.parent_path()), std::back_inserter(ruled_));
    }

    const strings& emptied() const { return emptied_; }

    void handle(const notification& call, file_action action, const std::string& route, int flags) {
        if (!plan_.watches_reads())
            return call.proceed();
        // The program looked in its private home for a credential that is in the real one.
        if (const auto twin = rules_.real_twin_of(route);
            twin && rules_.is_credential(*twin) && !status_of(route) && status_of(*twin))
            note(call, *twin);
        if (action == file_action::probe || is_plainly_readable(route))
            return call.proceed();
        const auto file = find_file(route, (flags & O_NOFOLLOW) == 0);
        if (action == file_action::open && includes(plan_.emptied, file.path)) {
            add_once(emptied_, file.path.native());
            call.finish_with(descriptor(::memfd_create("empty", MFD_CLOEXEC)), (flags & O_CLOEXEC) != 0);
        } else if (action == file_action::open && may_lack_a_rule(file)) {
            const int plain = (flags & ~O_NOFOLLOW) | O_CLOEXEC;
            call.finish_with(descriptor(::open(file.handle_path().c_str(), plain)), (flags & O_CLOEXEC) != 0);
        } else {
            if (action == file_action::execute && may_lack_a_rule(file))
                note_new_program(file.path);
            observe(call, route, file);
            call.proceed();
        }
    }

private:
    /// It is most of what a compiler opens.
    bool is_plainly_readable(const std::string& route) const {
        return !route.starts_with("/proc/") && rules_.may_read(route) && !includes(plan_.emptied, route) &&
               !lies_beside_withheld(route) && leads_nowhere_else(route);
    }

    bool lies_beside_withheld(const fs::path& path) const {
        return !plan_.unreadable.empty() && rules_.is_supervised(path);
    }

    bool may_lack_a_rule(const named_file& file) const {
        return file.handle && lies_beside_withheld(file.path) && rules_.may_read(file.path) &&
               S_ISREG(file.status().st_mode) && !file.path.native().ends_with(" (deleted)");
    }

    void observe(const notification& call, const std::string& route, const named_file& file) {
        if (const auto path = !file.handle && file.failure == EACCES ? path_beyond_reach(route) : "";
            !path.empty() && rules_.is_hidden(path))
            note(call, path);
        if (!file.path.is_absolute())
            return;
        if (is_outsiders_secret(call, file.path) ||
            (!rules_.may_read(file.path) && !is_own_input(call, file) &&
             !rules_.is_routine(file.path, access::read)))
            note(call, is_credential_by_link(route, file) ? normal_path(route, "/") : file.path);
    }

    /// People keep their dotfiles elsewhere, and link to them.
    bool is_credential_by_link(const std::string& route, const named_file& file) const {
        return !route.starts_with("/proc/") && !rules_.is_credential(file.path) &&
               !rules_.may_write(normal_path(route, "/")) && rules_.is_credential(normal_path(route, "/"));
    }

    /// Landlock has no rule for what was made beside a withheld file, and a program cannot be opened in its
    /// place.
    void note_new_program(const fs::path& program) {
        for (const auto& withheld : plan_.emptied) {
            const auto folder = withheld.parent_path();
            if (is_within(program, folder) &&
                !includes(ruled_, folder / *program.lexically_relative(folder).begin()))
                return log_.add({access::process,
                                 concat(program, ", which is new beside a hidden ", withheld.filename()),
                                 remedy{"allow-read", withheld.native()}});
        }
    }

    static bool is_own_input(const notification& call, const named_file& file) {
        return file.status().st_nlink == 0 || find_file(call.in_proc("fd/0"), true).path == file.path;
    }

    static bool is_outsiders_secret(const notification& call, const fs::path& path) {
        if (!path.native().starts_with("/proc/") || !secrets::is_credential_path(path.native()))
            return false;
        const auto pid = parse_number<pid_t>(path.parent_path().filename().native());
        return pid && *pid != call.thread() && !process::is_descendant(*pid);
    }

    /// npm always tries its settings, and git and wget their .netrc, so that is no cause for alarm. Any
    /// program can take npm's name, but its settings raise no alarm anyway; the others are known by their
    /// files.
    void note(const notification& call, const fs::path& path) {
        const auto program = find_file(call.in_proc("exe"), true).path;
        const auto name = program.filename().native();
        if (const auto manager =
                manager_traits::reader_of_settings(path.native(), read_head(call.in_proc("cmdline"), 16)))
            log_.add({access::read, concat(path, ", by ", *manager)});
        else if (path.filename() == ".netrc" && !rules_.may_write(program) &&
                 !contains(program.native(), "/node_modules/") &&
                 (name.starts_with("git-remote-") || name == "wget"))
            log_.add({access::read, concat(path, ", by ", before(name, "-"))});
        else
            log_.add(rules_.denied_read(path));
    }

    const plan& plan_;
    const file_rules& rules_;
    denial_log& log_;
    strings emptied_;
    std::vector<fs::path> ruled_; ///< What lay beside the hidden files at the start.
};

} // namespace cruft::sandbox::kernel
