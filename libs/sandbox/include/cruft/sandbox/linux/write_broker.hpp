#pragma once

#include <cruft/sandbox/linux/callers_umask.hpp>
#include <cruft/sandbox/linux/landlock.hpp>
#include <cruft/sandbox/linux/link_rules.hpp>
#include <cruft/sandbox/linux/shared_files.hpp>
#include <cruft/sandbox/linux/threads.hpp>
#include <cruft/sandbox/linux/vetted_copy.hpp>
#include <cruft/sandbox/private_folder.hpp>

#include <sys/prctl.h>

#include <atomic>

// Makes the changes to a project on the program's behalf.
//
// Landlock lets the program only read a supervised path. So the program gains nothing by changing an argument
// or a link after the supervisor has looked: a call that is let through to the kernel is refused there, and
// one that the supervisor makes uses the folder or file that it holds open and has judged.
namespace cruft::sandbox::kernel {

class write_broker {
public:
    write_broker(const plan& wanted, file_rules& rules, write_guard& guard)
        : links(wanted, rules, guard), plan_(wanted), rules_(rules), guard_(guard) {}

    void open(const notification& call, const std::string& route, int flags, mode_t mode) {
        // The user's git would take the file's next change for the resolution of this commit's conflict.
        if (route.ends_with("/COMMIT_EDITMSG"))
            if (const auto message = find_entry(route); rules_.is_supervised(message.path))
                ::unlinkat(message.folder.get(), "MERGE_RR", 0);
        // git writes these in place, where the text could not be vetted, and does without them.
        if (is_step_counter(route))
            if (const auto counter = find_entry(route);
                rules_.is_supervised(counter.path) && !guard_.paths.git_folder_around(counter.path).empty()) {
                call.finish_with(descriptor(::open("/dev/null", O_WRONLY | O_CLOEXEC)),
                                 (flags & O_CLOEXEC) != 0);
                return;
            }
        has_begun_to_set_work_aside_ |= route.ends_with("lint-staged_unstaged.patch");
        const bool must_create = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
        const bool follows = (flags & O_NOFOLLOW) == 0 && !must_create;
        // Another process may make the file between the look and the creation.
        for (int attempt = 0; attempt < 3; ++attempt) {
            auto file = find_file(route, follows);
            if (file.handle)
                return must_create ? call.proceed() : open_existing(call, std::move(file), flags, mode);
            if (file.failure != ENOENT)
                return call.proceed();
            if ((flags & O_CREAT) == 0)
                return answer(call, route, ENOENT);
            const auto entry = find_entry(follows && is_link(route) ? link_target(route).native() : route);
            if (entry.is_folder_missing)
                return answer(call, route, ENOENT);
            if (!rules_.is_supervised(entry.path) || entry.must_be_folder)
                return leave_to_landlock(call, entry.path, scope::parent);
            if (create(call, entry, flags, mode))
                return;
        }
        call.fail(EAGAIN);
    }

    /// A folder, a node or a symbolic link.
    void make(const notification& call, const file_call& form, const std::string& route) {
        const auto entry = find_entry(route);
        const bool makes_folder = form.action == file_action::make_folder;
        if (was_done_before(call))
            return;
        if (entry.is_folder_missing)
            return answer(call, route, ENOENT);
        if (entry.status() && rules_.is_supervised(entry.path))
            return call.fail(EEXIST);
        if (entry.path.empty() || entry.status() || (entry.must_be_folder && !makes_folder))
            return call.proceed();
        if (makes_folder && rules_.may_make_project(entry.path))
            return make_folder_or_node(call, form, entry);
        if (makes_folder && link_on_demand(plan_, entry.path, entry.folder.get()))
            return finish(call, 0);
        if (!rules_.is_supervised(entry.path))
            return leave_to_landlock(call, entry.path, makes_folder ? scope::new_folder : scope::parent);
        const auto lock = lock_folder_of(entry);
        if (!lock || !guard_.permit(entry.path, makes_folder ? change::make_folder : change::make_special))
            return call.fail(EACCES);
        make_folder_or_node(call, form, entry);
    }

    void remove(const notification& call, const std::string& route, int flags) {
        const auto entry = find_entry(route);
        if (was_done_before(call))
            return;
        const auto status = entry.path.empty() ? std::nullopt : entry.status();
        if (entry.is_folder_missing || (!entry.path.empty() && !status && errno == ENOENT))
            return answer(call, route, ENOENT);
        if (!status)
            return call.proceed();
        if (S_ISLNK(status->st_mode) && flags == 0)
            clear_cache_behind(plan_, entry.path);
        if (!rules_.is_supervised(entry.path))
            return leave_to_landlock(call, entry.path, scope::parent);
        // git tries to remove each folder above a ref that it has deleted.
        if ((flags & AT_REMOVEDIR) != 0 && !guard_.paths.git_folder_around(entry.path).empty() &&
            !is_link(entry.path) && !visible_entries_of(entry.path).empty())
            return call.fail(ENOTEMPTY);
        if (flags == 0 && (has_begun_to_set_work_aside_ || protected_part(entry.path.native())) &&
            program_of(call) == "git" &&
            !guard_.permit_removal_by_git(entry.path, has_begun_to_set_work_aside_))
            return call.fail(EACCES);
        if (!guard_.permit(entry.path, change::remove))
            return call.fail(EACCES);
        if (S_ISLNK(status->st_mode))
            links.before_removal(entry.path);
        const int result = ::unlinkat(entry.folder.get(), spelling_of(entry).c_str(), flags);
        if (result == 0)
            note_departure(entry.path);
        finish(call, result);
    }

    void rename(const notification& call, const std::string& from_route, const std::string& to_route,
                unsigned flags) {
        const auto from = find_entry(from_route), to = find_entry(to_route);
        if (was_done_before(call))
            return;
        const auto status = from.status();
        if (!status || from.path.empty() || to.path.empty())
            return call.proceed();
        if (!rules_.is_supervised(from.path) && !rules_.is_supervised(to.path)) {
            guard_.observe(from.path, scope::parent);
            return leave_to_landlock(call, to.path, scope::parent);
        }
        if ((flags & ~unsigned{RENAME_NOREPLACE}) != 0) // As on a file system that cannot exchange.
            return call.fail(EINVAL);
        const auto lock = lock_folder_of(to);
        const auto ruling =
            lock && guard_.permit(from.path, change::move_away) ? permit_arrival(to, *status) : std::nullopt;
        if (!ruling || (rules_.is_supervised(from.path) && !links.permit_move(from.path, to.path)))
            return call.fail(EACCES);
        if (to.name == "node_modules" && brings_obeyed_folder(from.path, to.path))
            return call.fail(EACCES);
        const bool replaces_anothers = guard_.paths.is_gits_draft(to.path) && !guard_.drafts.has(to.path);
        const int result = ruling->check ? vetted_copier(plan_, rules_, guard_).put(from, to, *ruling->check)
                                         : move(from, to, *status, flags);
        const int cause = errno;
        if (result == 0 && from.path != to.path)
            note_departure(from.path);
        if (result == 0 && !replaces_anothers)
            guard_.note_arrival(to.path);
        errno = cause;
        finish(call, result);
    }

    void link(const notification& call, const std::string& from_route, const std::string& to_route,
              int flags) {
        const auto file = find_file(from_route, (flags & (AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) != 0);
        const auto to = find_entry(to_route);
        if (was_done_before(call))
            return;
        if (!file.handle || to.path.empty() || to.must_be_folder || to.status())
            return call.proceed();
        if (is_other_packages(file) && rules_.is_supervised(to.path))
            return copy_in_place_of_link(call, file, to);
        // A hard link to what may be read is only a quicker copy, and programs fall back on one.
        const bool is_mere_copy =
            !rules_.may_write(file.path) && (rules_.may_read(file.path) || !plan_.watches_reads());
        const bool would_expose = shared.is_shared(file.status()) && !rules_.is_supervised(to.path) &&
                                  rules_.is_supervised(file.path);
        if (is_mere_copy || would_expose || is_only_writable(file.path) ||
            guard_.is_watched_manifest(file.path) || guard_.is_watched_manifest(to.path))
            return call.fail(EXDEV);
        shared.note_link(file.status());
        if (!rules_.is_supervised(file.path) && !rules_.is_supervised(to.path)) {
            guard_.observe(file.path, scope::parent);
            return leave_to_landlock(call, to.path, scope::parent);
        }
        const auto lock = lock_folder_of(to);
        const auto ruling = lock && guard_.permit(file.path, change::write)
                                ? permit_arrival(to, file.status())
                                : std::nullopt;
        if (!ruling || ruling->check ||
            (S_ISLNK(file.status().st_mode) && !links.permit_move(file.path, to.path)))
            return call.fail(EACCES);
        const int result = link_held_file(file, to.folder.get(), to.name);
        if (result == 0)
            guard_.note_arrival(to.path);
        finish(call, result);
    }

    /// `bind` names the file by the caller's own path, which the socket keeps as its address. So it runs in
    /// the caller's working directory, on a thread that Landlock holds to the folder that was judged.
    void make_socket(const notification& call, const std::string& name, const std::function<int()>& bind) {
        const auto entry = find_entry(route_to(call, AT_FDCWD, name));
        if (entry.path.empty() || entry.status())
            return call.proceed();
        if (!rules_.is_supervised(entry.path))
            return leave_to_landlock(call, entry.path, scope::parent);
        const descriptor own_folder(::open(".", O_PATH | O_CLOEXEC));
        if (protection::is_part_of_repository(entry.path) ||
            !guard_.permit(entry.path, change::make_special) || ::chdir(call.in_proc("cwd").c_str()) != 0)
            return call.fail(EACCES);
        const callers_umask mask(call);
        start_thread([&] {
            const ruleset rules({.files = landlock::make_socket});
            rules.allow(entry.folder.get(), landlock::make_socket);
            ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            rules.restrict_self();
            call.finish(bind());
        }).get();
        if (::fchdir(own_folder.get()) != 0)
            throw_errno(failure::internal, "cannot return to the working directory");
    }

    shared_files shared;
    link_rules links;

private:
    using scope = file_rules::write_scope;

    /// What it holds is hidden, so it gets no other name and no handle that could read it.
    bool is_only_writable(const fs::path& path) const {
        return plan_.is_emptied(path) || rules_.is_reflog_with_login(path);
    }

    int move(const named_entry& from, const named_entry& to, const struct stat& status, unsigned flags) {
        // Nobody watches what is written there, and a folder may hold shared files.
        if (!rules_.is_supervised(to.path) && (S_ISDIR(status.st_mode) || shared.is_shared(status)))
            return errno = EXDEV, -1;
        if (is_crossing(from.path, to.path))
            return move_across(from, to, flags);
        if (S_ISDIR(status.st_mode))
            guard_.note_moved_folder(from.path, to.path);
        const int result = ::renameat2(from.folder.get(), spelling_of(from).c_str(), to.folder.get(),
                                       spelling_of(to).c_str(), flags);
        if (result == 0)
            rules_.note_own(to.path);
        return result;
    }

    void note_departure(const fs::path& path) {
        guard_.drafts.forget(path);
        rules_.forget_own(path);
    }

    /// An installer links its platform's program into its own folder, and is slower ever after if it cannot.
    bool is_other_packages(const named_file& file) const {
        return plan_.asked.chosen == profile::install_script && S_ISREG(file.status().st_mode) &&
               is_within(file.path, plan_.asked.project) && contains(file.path.native(), "/node_modules/") &&
               rules_.may_read(file.path) &&
               (!rules_.may_write(file.path) || is_within(file.path, plan_.asked.package / "node_modules"));
    }

    void copy_in_place_of_link(const notification& call, const named_file& file, const named_entry& to) {
        const auto lock = lock_folder_of(to);
        const auto ruling =
            lock && !guard_.is_watched_manifest(to.path) ? permit_arrival(to, file.status()) : std::nullopt;
        if (!ruling || ruling->check)
            return call.fail(EXDEV);
        const descriptor source(::open(file.handle_path().c_str(), O_RDONLY | O_CLOEXEC));
        const descriptor copy(
            source ? ::openat(to.folder.get(), to.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                   : -1);
        const bool is_copied = copy && shared_files::copy_content(source.get(), copy.get());
        finish(call, is_copied ? ::fchmod(copy.get(), file.status().st_mode & 0777) : -1);
    }

    /// The kernel would give the same error, unless another thread has made or removed the file by then.
    /// Landlock would then refuse a call that had every right to succeed.
    void answer(const notification& call, const std::string& route, int number) const {
        if (rules_.is_supervised(path_beyond_reach(route)))
            call.fail(number);
        else
            call.proceed();
    }

    void leave_to_landlock(const notification& call, const fs::path& path, scope needs) {
        guard_.observe(path, needs);
        call.proceed();
    }

    /// Before Linux 5.19 a signal can interrupt a call that has been carried out, and it is then made again.
    void finish(const notification& call, int result) {
        if (result != 0)
            call.fail(errno);
        else if (!call.try_succeed())
            unanswered_.insert_or_assign(call.thread(), call);
    }

    bool was_done_before(const notification& call) {
        const auto earlier = unanswered_.extract(call.thread());
        if (!earlier || !call.repeats(earlier.mapped()))
            return false;
        finish(call, 0);
        return true;
    }

    /// Two sandboxes must not each add one of the last two entries that make a folder a repository. Nothing
    /// if the lock is needed and cannot be had.
    static std::optional<descriptor> lock_folder_of(const named_entry& entry) {
        if (!protection::is_part_of_repository(entry.path))
            return descriptor();
        descriptor folder(::openat(entry.folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        for (int attempt = 0; folder && attempt < 500; ++attempt, ::usleep(2000))
            if (::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
                return folder;
        return std::nullopt;
    }

    bool is_own_stream(const notification& call, const named_file& file) const {
        const auto devices =
            std::span(harmless_devices).first(is_strict(plan_.asked.chosen) ? 1 : harmless_devices.size());
        // Node opens its terminal anew for reading and writing, even if only its input is one.
        return includes(devices, file.path.native()) ||
               (S_ISCHR(file.status().st_mode) && find_file(call.in_proc("fd/0"), true).path == file.path) ||
               std::ranges::any_of(std::array{"fd/1", "fd/2"}, [&](const char* stream) {
                   return find_file(call.in_proc(stream), true).path == file.path;
               });
    }

    void open_existing(const notification& call, named_file file, int flags, mode_t mode) {
        if (!rules_.is_supervised(file.path)) {
            const bool is_stream = !rules_.may_write(file.path) && is_own_stream(call, file);
            return is_stream ? call.proceed() : leave_to_landlock(call, file.path, scope::file);
        }
        const auto status = file.status();
        const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE && S_ISDIR(status.st_mode);
        if (S_ISSOCK(status.st_mode))
            return call.fail(ENXIO);
        const bool has_lost_its_name = file.path.native().ends_with(" (deleted)") && status.st_nlink > 0;
        if ((!is_nameless && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) || has_lost_its_name)
            return call.proceed();
        if (!is_nameless && !guard_.permit(file.path, change::write))
            return call.fail(EACCES);
        if ((flags & O_ACCMODE) != O_WRONLY && is_only_writable(file.path))
            return call.fail(EACCES);
        if (!shared.make_private(file))
            return call.fail(errno);
        const auto mask = is_nameless ? std::make_optional<callers_umask>(call) : std::nullopt;
        const auto reopen = [call, flags, mode](const named_file& held) {
            const int plain = (flags & ~(O_CREAT | O_NOFOLLOW)) | O_CLOEXEC | O_NOCTTY;
            call.finish_with(descriptor(::open(held.handle_path().c_str(), plain, mode)),
                             (flags & O_CLOEXEC) != 0);
        };
        if (!S_ISFIFO(status.st_mode))
            return reopen(file);
        // It waits for a reader.
        constexpr int most_waiting = 256;
        if (waiting_ >= most_waiting)
            return call.fail(EAGAIN);
        ++waiting_;
        start_thread([this, reopen, file = std::move(file)] {
            reopen(file);
            --waiting_;
        });
    }

    /// False if the file has appeared meanwhile, and is to be opened as it is.
    bool create(const notification& call, const named_entry& entry, int flags, mode_t mode) {
        const auto lock = lock_folder_of(entry);
        if (!lock || !guard_.permit(entry.path, change::write, true)) {
            call.fail(EACCES);
            return true;
        }
        const callers_umask mask(call);
        descriptor file(
            ::openat(entry.folder.get(), entry.name.c_str(), flags | O_EXCL | O_NOFOLLOW | O_CLOEXEC, mode));
        const bool is_made = static_cast<bool>(file);
        if (!is_made && errno == EEXIST && (flags & O_EXCL) == 0)
            return false;
        if (is_made) {
            rules_.note_own(entry.path);
            guard_.note_arrival(entry.path);
        }
        if (!call.finish_with(std::move(file), (flags & O_CLOEXEC) != 0) && is_made)
            ::unlinkat(entry.folder.get(), entry.name.c_str(), 0);
        return true;
    }

    void make_folder_or_node(const notification& call, const file_call& form, const named_entry& entry) {
        const int result = make_entry(call, form, entry);
        if (result == 0 && form.action == file_action::make_folder) {
            rules_.note_own(entry.path);
            guard_.paths.note_made_folder(entry.path);
        }
        finish(call, result);
    }

    int make_entry(const notification& call, const file_call& form, const named_entry& entry) {
        const auto value = call.argument(form.value);
        if (form.action == file_action::make_symlink) {
            const auto target = call.read_path(value);
            if (target && !links.permit(entry.path, *target))
                return errno = EACCES, -1;
            return target ? make_link(*target, entry) : -1;
        }
        const auto mode = static_cast<mode_t>(value);
        const callers_umask mask(call);
        if (form.action == file_action::make_folder)
            return ::mkdirat(entry.folder.get(), entry.name.c_str(), mode);
        if (S_ISCHR(mode) || S_ISBLK(mode))
            return errno = EPERM, -1;
        return ::mknodat(entry.folder.get(), entry.name.c_str(), mode & ~mode_t{S_ISUID | S_ISGID}, 0);
    }

    std::optional<write_ruling> permit_arrival(const named_entry& to, const struct stat& what) {
        // A manifest with a second name could later be changed under that.
        const bool is_plain =
            S_ISREG(what.st_mode) && (what.st_nlink <= 1 || !guard_.is_watched_manifest(to.path));
        return guard_.permit(to.path, is_plain ? change::receive_file : change::receive_other);
    }

    bool brings_obeyed_folder(const fs::path& from, const fs::path& modules) {
        return std::ranges::any_of(
            manager_traits::every<&manager_traits::traits::obeyed_in_modules>(), [&](std::string_view name) {
                return link_status_of(from / std::string(name)) &&
                       !guard_.permit(modules / std::string(name), change::receive_other);
            });
    }

    /// Whether what is moved comes from where laxer rules hold, and so may be or hold what they would refuse
    /// here.
    bool is_crossing(const fs::path& from, const fs::path& to) {
        if (!rules_.is_supervised(to))
            return false;
        auto& paths = guard_.paths;
        return !rules_.is_supervised(from) || (paths.guards_names_at(to) && !paths.guards_names_at(from)) ||
               paths.git_folder_around(to) != paths.git_folder_around(from);
    }

    const plan& plan_;
    file_rules& rules_;
    write_guard& guard_;

    std::map<pid_t, notification> unanswered_;
    std::atomic<int> waiting_ = 0;
    bool has_begun_to_set_work_aside_ = false;
};

} // namespace cruft::sandbox::kernel
