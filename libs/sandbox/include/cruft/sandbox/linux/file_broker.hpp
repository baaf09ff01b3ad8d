#pragma once

#include <cruft/sandbox/linux/read_broker.hpp>
#include <cruft/sandbox/linux/terminals.hpp>
#include <cruft/sandbox/linux/write_broker.hpp>

#include <sys/time.h>
#include <utime.h>

namespace cruft::sandbox::kernel {

/// Takes each call on a file, and carries out itself the changes of attributes, which Landlock cannot judge.
class file_broker {
public:
    file_broker(const plan& wanted, file_access& access, manifest_watch& manifests, denial_log& log)
        : plan_(wanted), rules_(wanted, {harmless_devices.begin(), harmless_devices.end()}),
          guard_(wanted, rules_, manifests, log), reads_(wanted, rules_, access, log),
          writes_(wanted, rules_, guard_) {}

    const file_rules& rules() const { return rules_; }
    const read_broker& reads() const { return reads_; }
    write_broker& writes() { return writes_; }
    protection& protected_paths() { return guard_.paths; }

    void remove_own_locks() const { guard_.drafts.remove_locks(); }

    /// Whether some process kept the supervisor from reading its calls.
    bool was_blinded() const { return was_blinded_; }

    void handle(const notification& call, const file_call& form) {
        if (form.action >= file_action::set_mode)
            return carry_out(call, form);
        errno = 0;
        const auto route = route_of(call, form.file);
        const auto second = form.second.path >= 0 ? route_of(call, form.second) : "";
        // A program that it may not read, such as one that is only executable, gets nothing.
        if (!route && errno == EPERM) {
            was_blinded_ = true;
            return call.fail(EACCES);
        }
        if (!route || !second)
            return call.fail(errno == 0 ? ENAMETOOLONG : errno);
        // The kernel refuses an empty path, but where linkat takes it for the descriptor.
        const auto is_empty = [&](const file_operand& operand, const std::string& named) {
            return operand.path >= 0 &&
                   named ==
                       route_to(call, operand.base >= 0 ? call.int_argument(operand.base) : AT_FDCWD, "");
        };
        const bool takes_descriptor = form.action == file_action::link && form.at_flags >= 0 &&
                                      (call.int_argument(form.at_flags) & AT_EMPTY_PATH) != 0;
        if ((is_empty(form.file, *route) && !takes_descriptor) || is_empty(form.second, *second))
            return call.proceed();
        dispatch(call, form, *route, *second);
    }

private:
    void dispatch(const notification& call, const file_call& form, const std::string& route,
                  const std::string& second) {
        using enum file_action;
        const int at_flags = form.at_flags >= 0 ? call.int_argument(form.at_flags) : 0;
        switch (form.action) {
        case open:
            return open_file(call, route, call.int_argument(form.value),
                             static_cast<mode_t>(call.argument(form.value + 1)));
        case create_file:
            return open_file(call, route, O_WRONLY | O_CREAT | O_TRUNC,
                             static_cast<mode_t>(call.argument(form.value)));
        case make_folder:
        case make_node:
        case make_symlink:
            return writes_.make(call, form, route);
        case remove:
        case remove_folder:
            return writes_.remove(call, route, form.action == remove ? at_flags : AT_REMOVEDIR);
        case rename:
            return writes_.rename(call, route, second, static_cast<unsigned>(at_flags));
        case link:
            return writes_.link(call, route, second, at_flags);
        default:
            return reads_.handle(call, form.action, route,
                                 form.value >= 0 ? call.int_argument(form.value) : 0);
        }
    }

    /// Such a program would later run with this user's rights, whoever starts it.
    static mode_t without_set_id(std::uint64_t mode) {
        return static_cast<mode_t>(mode) & ~mode_t{S_ISUID | S_ISGID};
    }

    void open_file(const notification& call, const std::string& route, int flags, mode_t mode) {
        // Before ABI 3 Landlock takes the first for a read, and before ABI 5 the second, which is good for
        // ioctl, for nothing at all.
        if (((flags & O_TRUNC) != 0 && (flags & O_ACCMODE) == O_RDONLY) || (flags & O_ACCMODE) == O_ACCMODE)
            call.fail(EACCES);
        else if ((flags & O_PATH) != 0)
            call.proceed();
        else if (!is_strict(plan_.asked.chosen) && terminals_.open(call, route, flags))
            return;
        else if ((flags & writing_flags) == 0)
            reads_.handle(call, file_action::open, route, flags);
        else
            writes_.open(call, route, flags, without_set_id(mode));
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
        auto file = find_file(*route, is_base || (form.follows && (at_flags & AT_SYMLINK_NOFOLLOW) == 0));
        if (!file.handle || (is_base && !may_be_base && route->ends_with("/cwd")))
            return call.fail(failure_for(file, is_base));
        const auto status = file.status();
        const bool is_nameless = !file.path.is_absolute() || file.path.native().starts_with("/memfd:");
        if (S_ISCHR(status.st_mode) && terminals_.has(file))
            return call.succeed(); // As grantpt has it set already.
        // A socket's age is what tells the sandbox's own from the host's. For a pipe, see
        // `seal_shared_input`.
        if ((is_nameless && S_ISFIFO(status.st_mode) && (status.st_mode & 0222) == 0) ||
            S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode) ||
            (S_ISSOCK(status.st_mode) && form.action > file_action::set_owner) || file.path.empty())
            return call.fail(EPERM);
        const auto kind = form.action == file_action::truncate ? change::write : change::set_attributes;
        if (!is_nameless &&
            (!guard_.observe(file.path, file_rules::write_scope::file) || !guard_.permit(file.path, kind)))
            return call.fail(EACCES);
        const bool is_supervised = !is_nameless && rules_.is_supervised(file.path);
        const auto mode = static_cast<mode_t>(call.argument(form.value)) & 07777;
        const bool changes_mode = form.action == file_action::set_mode && mode != (status.st_mode & 07777);
        if (is_supervised && changes_mode && S_ISDIR(status.st_mode) &&
            !guard_.permit_folder_mode(file.path, status.st_mode, mode))
            return call.fail(EACCES);
        // It has another name somewhere, as in a manager's store.
        if (file.path.native().ends_with(" (deleted)") && status.st_nlink > 0)
            return call.fail(EACCES);
        if (is_supervised && (form.action != file_action::set_mode || changes_mode) &&
            !writes_.shared.make_private(file))
            return call.fail(errno);
        if (call.is_waiting())
            call.finish(apply(call, form, file));
    }

    static int failure_for(const named_file& file, bool is_base) {
        if (file.handle)
            return ENOENT;
        return is_base ? EBADF : file.failure;
    }

    static int apply(const notification& call, const file_call& form, const named_file& file) {
        const auto value = call.argument(form.value);
        if (form.action == file_action::set_mode)
            return ::chmod(file.handle_path().c_str(), S_ISDIR(file.status().st_mode)
                                                           ? static_cast<mode_t>(value)
                                                           : without_set_id(value));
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
        std::array<timespec, 2> times{{{given[0], has_fractions ? fraction(given[1]) : 0},
                                       {given[has_fractions ? 2 : 1], fraction(given[3])}}};
        if (value == 0)
            times.fill({0, UTIME_NOW});
        // See `may_be_made_in_sandbox`.
        if (auto& changed = times[1]; S_ISLNK(file.status().st_mode) && changed.tv_nsec != UTIME_OMIT)
            changed = {changed.tv_nsec == UTIME_NOW ? ::time(nullptr) : changed.tv_sec, 0};
        return ::utimensat(AT_FDCWD, file.handle_path().c_str(), times.data(), 0);
    }

    const plan& plan_;
    terminal_broker terminals_;
    file_rules rules_;
    write_guard guard_;
    read_broker reads_;
    write_broker writes_;
    bool was_blinded_ = false;
};

} // namespace cruft::sandbox::kernel
