#pragma once

#include <cruft/process/platform.hpp>
#include <cruft/sandbox/file_rules.hpp>
#include <cruft/sandbox/linux/calls.hpp>
#include <cruft/sandbox/linux/landlock.hpp>
#include <cruft/sandbox/linux/named_file.hpp>

#include <sys/time.h>
#include <utime.h>

namespace cruft::sandbox::kernel {

/// Notes the file accesses that Landlock is about to refuse, and carries out those that Landlock cannot
/// judge.
class file_broker {
public:
    file_broker(const plan& wanted, denial_log& log)
        : plan_(wanted), rules_(wanted, resolved_readable(wanted)), log_(log) {}

    const file_rules& rules() const { return rules_; }
    /// Whether some process kept the supervisor from reading its calls.
    bool was_blinded() const { return was_blinded_; }

    /// The protected paths that were about to be changed.
    const strings& attempts() const { return attempts_; }

    void handle(const notification& call, const file_call& form) {
        if (form.action >= file_action::set_mode)
            return carry_out(call, form);
        const int flags = form.action == file_action::open          ? call.int_argument(form.value)
                          : form.action == file_action::create_file ? O_WRONLY | O_CREAT
                                                                    : 0;
        // Before ABI 3 Landlock takes the first for a read, and before ABI 5 the second, which is good for
        // ioctl, for nothing at all.
        if (((flags & O_TRUNC) != 0 && (flags & O_ACCMODE) == O_RDONLY) || (flags & O_ACCMODE) == O_ACCMODE)
            return call.fail(EACCES);
        errno = 0;
        const auto route = route_of(call, form.file);
        // A program that it may not read, such as one that is only executable, gets nothing.
        if (!route && errno == EPERM) {
            was_blinded_ = true;
            return call.fail(EACCES);
        }
        if (route && (flags & O_PATH) == 0 && !observe(call, form, *route, flags))
            return call.fail(EACCES);
        call.proceed();
    }

private:
    using scope = file_rules::write_scope;

    static std::vector<fs::path> resolved_readable(const plan& wanted) {
        std::vector<fs::path> paths(harmless_devices.begin(), harmless_devices.end());
        for (const auto& path : wanted.watches_reads() ? wanted.readable : std::vector<fs::path>())
            paths.push_back(real_path(path).value_or(path));
        return paths;
    }

    static std::optional<std::string> route_of(const notification& call, const file_operand& operand) {
        const bool has_path = operand.path >= 0 && call.argument(operand.path) != 0;
        const auto path = has_path ? call.read_path(call.argument(operand.path)) : "";
        return path ? std::optional(route_to(
                          call, operand.base >= 0 ? call.int_argument(operand.base) : AT_FDCWD, *path))
                    : std::nullopt;
    }

    /// False for a change to a protected path. Refusing it here can be raced, so it only adds to the mounts
    /// and the final check.
    bool observe(const notification& call, const file_call& form, const std::string& route, int flags) {
        using enum file_action;
        if (form.action == probe || form.action == execute ||
            (form.action == open && (flags & writing_flags) == 0)) {
            observe_read(call, route, form.action == probe);
            return true;
        }
        const bool opens = form.action == open || form.action == create_file;
        const auto file = find_place(route, opens && (flags & (O_NOFOLLOW | O_EXCL)) == 0);
        const bool exists = static_cast<bool>(file.handle);
        if (opens)
            return (exists ? (flags & O_EXCL) != 0 : (flags & O_CREAT) == 0) || is_own_stream(call, file) ||
                   observe_write(file.path, exists ? scope::file : scope::parent);
        if (form.action == make_folder || form.action == make_node || form.action == make_symlink)
            return exists ||
                   observe_write(file.path, form.action == make_folder ? scope::new_folder : scope::parent,
                                 form.action == make_symlink);
        if (!exists)
            return true;
        // A hard link to what may be read is only a quicker copy, and programs fall back on one.
        const bool is_mere_copy = form.action == link && !rules_.guard_of(file.path) &&
                                  (rules_.may_read(file.path) || !plan_.watches_reads());
        const bool source_is_free = is_mere_copy || observe_write(file.path, scope::parent, true);
        const auto second = form.action == remove ? std::nullopt : route_of(call, form.second);
        return (!second || observe_write(find_place(*second, false).path, scope::parent, true)) &&
               source_is_free;
    }

    bool is_own_stream(const notification& call, const named_file& file) const {
        const auto devices =
            std::span(harmless_devices).first(is_strict(plan_.asked.chosen) ? 1 : harmless_devices.size());
        if (!file.handle || rules_.is_in_writable(file.path))
            return false;
        return includes(devices, file.path.native()) ||
               std::ranges::any_of(std::array{"fd/1", "fd/2"}, [&](const char* stream) {
                   return find_file(call.in_proc(stream), true).path == file.path;
               });
    }

    bool observe_write(const fs::path& path, scope needs, bool moves_contents = false) {
        if (!path.is_absolute() || rules_.is_routine(path, access::write))
            return true;
        if (const auto twin = rules_.real_twin_of(path.native()); twin && file_rules::is_startup_file(*twin))
            log_.add({access::write, twin->native()});
        const bool is_guarded = rules_.is_in_writable(path) && rules_.guard_of(path, moves_contents);
        if (is_guarded || !rules_.may_write(path))
            log_.add(rules_.denied_write(path, needs));
        if (is_guarded && attempts_.size() < 100)
            add_once(attempts_, path.native());
        return !is_guarded;
    }

    void observe_read(const notification& call, const std::string& route, bool only_probes) {
        if (!plan_.watches_reads())
            return;
        // The program looked in its private home for a credential that is in the real one.
        if (const auto twin = rules_.real_twin_of(route);
            twin && secrets::is_credential_path(twin->native()) && !status_of(route) && status_of(*twin))
            return note_read(call, *twin);
        // The second is most of what a compiler opens.
        if (only_probes ||
            (!route.starts_with("/proc/") && rules_.may_read(route) && leads_nowhere_else(route)))
            return;
        const auto file = find_file(route, true);
        if (const auto path = !file.handle && file.failure == EACCES ? path_beyond_reach(route) : "";
            !path.empty() && rules_.is_hidden(path))
            note_read(call, path);
        if (file.path.is_absolute() && (is_outsiders_secret(call, file.path) ||
                                        (!rules_.may_read(file.path) && !is_own_input(call, file) &&
                                         !rules_.is_routine(file.path, access::read))))
            note_read(call, file.path);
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

    /// npm always tries its settings, and git its .netrc, so that is no cause for alarm. But any program can
    /// take their name.
    void note_read(const notification& call, const fs::path& path) {
        const auto title = read_head(call.in_proc("cmdline"), 256);
        const auto program = after_last(before(title, {"\0", 1}), "/");
        const bool is_own_settings = path.filename().native().ends_with("npmrc")
                                         ? title.starts_with("npm")
                                         : path.filename() == ".netrc" && program.starts_with("git");
        log_.add(is_own_settings
                     ? denial{access::read, concat(path, ", by ", title.starts_with("npm") ? "npm" : "git")}
                     : rules_.denied_read(path));
    }

    void carry_out(const notification& call, const file_call& form) {
        const int at_flags = form.at_flags >= 0 ? call.int_argument(form.at_flags) : 0;
        const auto route = route_of(call, form.file);
        if (!route)
            return call.fail(EFAULT);
        // A route that ends in the descriptor or cwd itself is a link of /proc, which stands for the file.
        const bool is_base =
            *route == route_to(call, form.file.base >= 0 ? call.int_argument(form.file.base) : AT_FDCWD, "");
        const bool may_be_base =
            form.file.path < 0 || call.argument(form.file.path) == 0 || (at_flags & AT_EMPTY_PATH) != 0;
        const auto file =
            find_file(*route, is_base || (form.follows && (at_flags & AT_SYMLINK_NOFOLLOW) == 0));
        if (!file.handle || (is_base && !may_be_base && route->ends_with("/cwd")))
            return call.fail(file.handle ? ENOENT : is_base ? EBADF : file.failure);
        const auto status = file.status();
        const bool is_nameless = !file.path.is_absolute() || file.path.native().starts_with("/memfd:");
        // A socket's age is what tells the sandbox's own from the host's.
        if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode) ||
            (S_ISSOCK(status.st_mode) && form.action > file_action::set_owner) || file.path.empty())
            return call.fail(EPERM);
        if (!is_nameless && (!observe_write(file.path, scope::file) || !rules_.may_write(file.path)))
            return call.fail(EACCES);
        if (call.is_waiting())
            call.finish(apply(call, form, file));
    }

    static int apply(const notification& call, const file_call& form, const named_file& file) {
        const auto value = call.argument(form.value);
        if (form.action == file_action::set_mode)
            return ::chmod(file.handle_path().c_str(), static_cast<mode_t>(value));
        if (form.action == file_action::set_owner)
            return ::fchownat(file.handle.get(), "", static_cast<uid_t>(value),
                              static_cast<gid_t>(call.argument(form.value + 1)), AT_EMPTY_PATH);
        if (form.action == file_action::truncate)
            return ::truncate(file.handle_path().c_str(), static_cast<off_t>(value));
        // Each form is two times: of seconds alone, or of seconds and a fraction.
        std::array<long, 4> given{};
        const bool has_fractions = form.action != file_action::set_times_buf;
        if (value != 0 && !call.read(value, given.data(), (has_fractions ? 4 : 2) * sizeof(long)))
            return errno = EFAULT, -1;
        const long scale = form.action == file_action::set_times_val ? 1000 : 1;
        const auto fraction = [&](long part) { return std::clamp(part, -1L, 1L << 31) * scale; };
        const std::array<timespec, 2> times{{{given[0], has_fractions ? fraction(given[1]) : 0},
                                             {given[has_fractions ? 2 : 1], fraction(given[3])}}};
        return ::utimensat(AT_FDCWD, file.handle_path().c_str(), value != 0 ? times.data() : nullptr, 0);
    }

    const plan& plan_;
    file_rules rules_;
    denial_log& log_;
    strings attempts_;
    bool was_blinded_ = false;
};

} // namespace cruft::sandbox::kernel
