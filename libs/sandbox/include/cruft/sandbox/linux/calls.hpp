#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>

// The system calls that the supervisor is told of. The filter and the supervisor are both made from these
// tables.
namespace cruft::sandbox::kernel {

/// Which of the prebuilt filters a run needs.
struct filter_options {
    bool forbids_processes = false;
    bool watches_reads = false;
    bool supervises_signals = false;

    static constexpr unsigned count = 8;
    static constexpr filter_options at(unsigned index) {
        return {(index & 1U) != 0, (index & 2U) != 0, (index & 4U) != 0};
    }
    constexpr unsigned index() const {
        return (forbids_processes ? 1U : 0U) | (watches_reads ? 2U : 0U) | (supervises_signals ? 4U : 0U);
    }
};

/// What the prebuilt filters have in the place of each half of the key of the first exec.
inline constexpr unsigned key_placeholder_low = 0x10E7'C0DE, key_placeholder_high = 0x41E7'C0DE;

enum class file_action {
    // Landlock decides these, but for the changes that the supervisor makes below a supervised path.
    open,
    create_file,
    make_folder,
    make_node,
    make_symlink,
    remove,
    remove_folder,
    rename,
    link,
    execute,
    probe,
    // Landlock does not cover these, so the supervisor does them itself.
    set_mode,
    set_owner,
    set_times_spec,
    set_times_val,
    set_times_buf,
    truncate
};

/// Which arguments name a file. Without a path the descriptor is the file; without a descriptor the base is
/// the cwd.
struct file_operand {
    int base = -1;
    int path = -1;
};

struct file_call {
    long number;
    file_action action;
    file_operand file;
    int value = -1; ///< The flags of an open, a mode, the text of a link, or the first of what is to be set.
    int at_flags = -1;
    bool follows = true;
    file_operand second{};
};

inline constexpr auto file_calls = std::to_array<file_call>({
    {SYS_openat, file_action::open, {0, 1}, 2},
    {SYS_mkdirat, file_action::make_folder, {0, 1}, 2},
    {SYS_mknodat, file_action::make_node, {0, 1}, 2},
    {SYS_symlinkat, file_action::make_symlink, {1, 2}, 0},
    {SYS_unlinkat, file_action::remove, {0, 1}, -1, 2},
    {.number = SYS_renameat2, .action = file_action::rename, .file = {0, 1}, .at_flags = 4, .second = {2, 3}},
    {.number = SYS_linkat, .action = file_action::link, .file = {0, 1}, .at_flags = 4, .second = {2, 3}},
    {SYS_execve, file_action::execute, {-1, 0}},
    {SYS_execveat, file_action::execute, {0, 1}},
    {SYS_faccessat, file_action::probe, {0, 1}, 2},
    {SYS_faccessat2, file_action::probe, {0, 1}, 2},
    {SYS_fchmod, file_action::set_mode, {0, -1}, 1},
    {SYS_fchmodat, file_action::set_mode, {0, 1}, 2},
    {SYS_fchown, file_action::set_owner, {0, -1}, 1},
    {SYS_fchownat, file_action::set_owner, {0, 1}, 2, 4},
    {SYS_utimensat, file_action::set_times_spec, {0, 1}, 2, 3},
    {SYS_truncate, file_action::truncate, {-1, 0}, 1},
#ifdef SYS_renameat
    {.number = SYS_renameat, .action = file_action::rename, .file = {0, 1}, .second = {2, 3}},
#endif
#ifdef SYS_open // The older calls, which newer architectures lack.
    {SYS_open, file_action::open, {-1, 0}, 1},
    {SYS_creat, file_action::create_file, {-1, 0}, 1},
    {SYS_mkdir, file_action::make_folder, {-1, 0}, 1},
    {SYS_mknod, file_action::make_node, {-1, 0}, 1},
    {SYS_symlink, file_action::make_symlink, {-1, 1}, 0},
    {SYS_unlink, file_action::remove, {-1, 0}},
    {SYS_rmdir, file_action::remove_folder, {-1, 0}},
    {.number = SYS_rename, .action = file_action::rename, .file = {-1, 0}, .second = {-1, 1}},
    {.number = SYS_link, .action = file_action::link, .file = {-1, 0}, .second = {-1, 1}},
    {SYS_access, file_action::probe, {-1, 0}, 1},
    {SYS_chmod, file_action::set_mode, {-1, 0}, 1},
    {SYS_chown, file_action::set_owner, {-1, 0}, 1},
    {SYS_lchown, file_action::set_owner, {-1, 0}, 1, -1, false},
    {SYS_utime, file_action::set_times_buf, {-1, 0}, 1},
    {SYS_utimes, file_action::set_times_val, {-1, 0}, 1},
    {SYS_futimesat, file_action::set_times_val, {0, 1}, 2},
#endif
});

inline constexpr int writing_flags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

inline constexpr std::array<long, 4> socket_calls{SYS_socket, SYS_bind, SYS_listen, SYS_connect};

/// They change how a process is scheduled, or where its memory lies. Each has its target in the first
/// argument.
inline constexpr std::array<long, 6> scheduling_calls{SYS_sched_setaffinity, SYS_sched_setscheduler,
                                                      SYS_sched_setparam,    SYS_sched_setattr,
                                                      SYS_migrate_pages,     SYS_move_pages};

/// These have the kind of target first, and then the target.
inline constexpr std::array<long, 2> priority_calls{SYS_setpriority, SYS_ioprio_set};

/// Each has its target in the first argument.
inline constexpr std::array<long, 5> signal_calls{SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo,
                                                  SYS_rt_tgsigqueueinfo};

} // namespace cruft::sandbox::kernel
