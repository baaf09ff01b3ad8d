#pragma once

#include <cruft/sandbox/git_identity.hpp>
#include <cruft/sandbox/linux/file_access.hpp>
#include <cruft/sandbox/linux/read_observer.hpp>

#include <sys/mman.h>

// Answers the reads for which Landlock has no rule: with the file itself if it may be read, and otherwise
// with what stands in for it. Any other read goes on to Landlock, so a race with the supervisor gains
// nothing.
namespace cruft::sandbox::kernel {

class read_broker {
public:
    read_broker(const plan& wanted, const file_rules& rules, file_access& access, denial_log& log)
        : plan_(wanted), rules_(rules), access_(access), log_(log), observer_(wanted, rules, log) {}

    const strings& emptied() const { return emptied_; }

    void handle(const notification& call, file_action action, const std::string& route, int flags) {
        if (!plan_.watches_reads())
            return call.proceed();
        if (const auto twin = rules_.real_twin_of(route)) {
            observer_.observe_private_home(call, route, *twin, action == file_action::execute);
            if (twin->filename().native() == absent_signer)
                log_.add({access::read, "your key, with which git is set to sign"});
            if (plan_.asked.everyday && twin->native().starts_with(concat(plan_.home, "/.gitconfig")) &&
                !std::exchange(has_git_identity_, true))
                give_git_identity(plan_);
            if (action == file_action::open && show_users_settings(call, route, *twin, flags))
                return;
        }
        if (action == file_action::probe && (flags & W_OK) != 0 && is_unwritable_folder(route))
            return call.fail(EACCES);
        if (action == file_action::probe || is_plainly_readable(call, route))
            return call.proceed();
        const auto file = find_file(route, (flags & O_NOFOLLOW) == 0);
        if (action == file_action::open &&
            (show_stand_in(call, route, file, flags) || open_for(call, file, flags)))
            return;
        if (action == file_action::execute && may_open(file) && !access_.has_rule(file.path))
            make_startable(file);
        const bool is_denied = observer_.observe(call, route, file);
        if (!is_denied || action != file_action::open)
            return call.proceed();
        const auto& everyday = plan_.asked.everyday;
        // yarn 1 lists each folder above that has a manifest. It gets one that holds nothing of the user's.
        if (plan_.asked.chosen == profile::install_script && is_within(plan_.asked.package, file.path) &&
            is_manager(call))
            return give(call, plan_.private_folder.native(), flags);
        if (!S_ISREG(file.status().st_mode))
            return call.proceed();
        // Tools look for settings above their project, and many fail on a file that they may not read.
        const bool is_settings = secrets::is_manager_settings(file.path.native());
        const bool is_projects_settings =
            !everyday && may_hold_tokens(file.path) && !is_git_config(file.path);
        // A manager reads its `cafile` at each start.
        const bool is_for_manager =
            is_settings || is_projects_settings || file_rules::is_certificate(file.path);
        if ((is_settings && everyday && !has_tokens(file.path)) || (is_for_manager && is_manager(call)))
            give(call, "/dev/null", flags);
        else if (everyday && !plan_.asked.is_outside_project() &&
                 is_within(plan_.asked.project, file.path.parent_path()))
            call.fail(ENOENT);
        else
            call.proceed();
    }

private:
    /// Each program opens several by way of links, which only the system's owner can change.
    static bool is_systems_library(std::string_view route) {
        return route.starts_with("/lib/") && contains(after_last(route, "/"), ".so.") &&
               !contains(route, "..") && !contains(route, "/node_modules/");
    }

    /// Node reads these at each start. They are no links, and tell nothing of another process.
    static bool is_own_statistic(const notification& call, std::string_view route) {
        return route == "/proc/meminfo" || route == call.in_proc("maps") || route == call.in_proc("cgroup");
    }

    /// It is most of what a compiler opens.
    bool is_plainly_readable(const notification& call, const std::string& route) const {
        const fs::path path = route;
        const auto lies_in_ruled_packages = [&] {
            return contains(route, "/node_modules/") &&
                   access_.has_own_rule(concat(before(route, "/node_modules/"), "/node_modules"));
        };
        if (route.starts_with("/proc/"))
            return is_own_statistic(call, route) && rules_.may_read(path) &&
                   !rules_.is_opened_by_supervisor(path);
        return rules_.may_read(path) && (!rules_.is_opened_by_supervisor(path) || lies_in_ruled_packages()) &&
               !may_hold_tokens(path) && (is_systems_library(route) || leads_nowhere_else(route));
    }

    /// Landlock lets `access` succeed, and a tool that asks first would then not turn to another folder.
    bool is_unwritable_folder(const std::string& route) const {
        const auto file = plan_.asked.everyday ? find_file(route, true) : named_file();
        return S_ISDIR(file.status().st_mode) && !rules_.may_write(file.path) &&
               file.path != plan_.asked.project;
    }

    bool may_open(const named_file& file) const {
        const auto mode = file.status().st_mode;
        return file.handle && (S_ISREG(mode) || S_ISDIR(mode)) && rules_.may_read(file.path) &&
               rules_.is_opened_by_supervisor(file.path) && !file.path.native().ends_with(" (deleted)");
    }

    /// Any program can claim that.
    static bool is_manager(const notification& call) {
        return manager_traits::manager_running_as(read_head(call.in_proc("cmdline"), 1024)).has_value();
    }

    /// Bun lists every folder above its own, and otherwise finds neither its settings nor a `.env`.
    bool is_listing_above(const notification& call, const named_file& file) const {
        return plan_.asked.everyday && S_ISDIR(file.status().st_mode) &&
               is_within(plan_.asked.project, file.path) &&
               manager_traits::has<&manager_traits::traits::listing_programs>(program_of(call));
    }

    bool open_for(const notification& call, const named_file& file, int flags) const {
        if (!may_open(file) && !is_listing_above(call, file))
            return false;
        give(call, file.handle_path(), flags);
        return true;
    }

    static void give(const notification& call, const std::string& path, int flags) {
        call.finish_with(descriptor(::open(path.c_str(), (flags & ~O_NOFOLLOW) | O_CLOEXEC)),
                         (flags & O_CLOEXEC) != 0);
    }

    static void give_text(const notification& call, std::string_view text, int flags) {
        const descriptor copy(::memfd_create("hidden", MFD_CLOEXEC));
        write_all(copy.get(), text);
        give(call, concat("/proc/self/fd/", copy.get()), flags);
    }

    /// No file is made, so that another program's look for it is still seen.
    bool show_users_settings(const notification& call, const std::string& route, const fs::path& twin,
                             int flags) const {
        const auto& everyday = plan_.asked.everyday;
        if (!everyday ||
            twin != plan_.home / std::string(manager_traits::default_manager().token_files.front()) ||
            link_status_of(route) || !is_manager(call))
            return false;
        const auto& granted = plan_.asked.granted;
        give_text(call, everyday->users_settings(granted.open_network || !granted.hosts.empty()), flags);
        return true;
    }

    bool show_stand_in(const notification& call, const std::string& route, const named_file& file,
                       int flags) {
        for (const auto& [shown, real] : plan_.asked.granted.substitutes)
            if (const auto path = file.handle ? file.path : normal_path(path_beyond_reach(route), "/");
                is_within(path, real)) {
                give(call, shown.native() + path.native().substr(real.size()), flags);
                return true;
            }
        // A formatter that is given the whole project would fail on them, since they cannot be written.
        if (plan_.asked.everyday && file.path.native().ends_with("/.cruft/runs") &&
            S_ISDIR(file.status().st_mode) && !program_of(call).starts_with("cruft") &&
            !is_within_any(file.path, plan_.asked.granted.read) &&
            !is_within_any(file.path, plan_.asked.granted.write)) {
            make_folders(plan_.private_folder / "empty");
            give(call, (plan_.private_folder / "empty").native(), flags);
            return true;
        }
        const bool is_emptied = plan_.is_emptied(file.path);
        if (!is_emptied && !(S_ISREG(file.status().st_mode) && !rules_.is_hidden(file.path) &&
                             rules_.is_redacted(file.path)))
            return false;
        // git would commit what it is shown.
        if (program_of(call) == "git" &&
            (is_emptied || (may_hold_tokens(file.path) && !is_git_config(file.path)))) {
            log_.add({.kind = access::read,
                      .target = concat(file.path, " for git, since it holds a secret"),
                      .is_minor = true,
                      .is_only_gits = true});
            call.fail(EACCES);
            return true;
        }
        if (is_emptied)
            add_once(emptied_, file.path.native());
        const auto text = is_emptied ? "" : read_file(file.handle_path());
        const bool is_reflog = rules_.is_reflog_with_login(file.path);
        auto shown = is_reflog || includes(plan_.asked.granted.redacted, file.path)
                         ? secrets::without_url_logins(text)
                         : secrets::without_tokens(text);
        // An archiver fails if it gets less than the file's size. git would write the blanks back.
        if (shown.size() < text.size() && !is_git_config(file.path) && !is_reflog)
            shown.resize(text.size(), '\n');
        give_text(call, shown, flags);
        return true;
    }

    void make_startable(const named_file& program) {
        if (S_ISREG(program.status().st_mode) && (program.status().st_mode & 0111) != 0 &&
            !(rules_.may_write(program.path) && access_.give_rule(program)))
            log_.add(
                {access::process, concat(program.path, ", which is new beside a hidden file; run it again")});
    }

    const plan& plan_;
    const file_rules& rules_;
    file_access& access_;
    denial_log& log_;
    read_observer observer_;
    strings emptied_;
    bool has_git_identity_ = false;
};

} // namespace cruft::sandbox::kernel
