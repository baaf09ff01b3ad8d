// Prints the sandbox's seccomp filters as C++ data. Compiling one takes libseccomp longer than a whole
// sandboxed start may, so it is done once, when cruft is built.

#include <cruft/sandbox/linux/calls.hpp>

#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

static_assert(sizeof(long) == 8,
              "32-bit architectures have further calls, such as socketcall, that are not covered here");

namespace {

using namespace cruft::sandbox::kernel;

/// The kernel reads only the low half of an int argument, so the high half must not count here either.
scmp_arg_cmp has_bits(int argument, std::uint64_t mask, std::uint64_t value) {
    return {static_cast<unsigned>(argument), SCMP_CMP_MASKED_EQ, mask, value};
}

scmp_arg_cmp int_is(int argument, std::uint64_t value) {
    return has_bits(argument, 0xFFFF'FFFF, value);
}

class filter {
public:
    filter() {
        check(seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
        // On loading it, the kernel runs the filter for every call's number, which a binary tree makes
        // quicker.
        check(seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2));
    }

    void add(std::uint32_t action, long number, std::initializer_list<scmp_arg_cmp> conditions = {}) {
        check(seccomp_rule_add_array(context_.get(), action, static_cast<int>(number),
                                     static_cast<unsigned>(conditions.size()), conditions.begin()));
    }

    void add_all(std::uint32_t action, std::initializer_list<long> numbers) {
        for (const long number : numbers)
            add(action, number);
    }

    std::vector<sock_filter> instructions() const {
        // libseccomp cannot compare a call's number. Those after the last one that was reviewed, and x32's,
        // do not exist.
        constexpr std::uint32_t last_reviewed = 451;
        std::vector<sock_filter> program{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                         BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, last_reviewed, 0, 1),
                                         BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ERRNO(ENOSYS))};
        const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), &std::fclose);
        check(file ? seccomp_export_bpf(context_.get(), fileno(file.get())) : -1);
        std::rewind(file.get());
        for (sock_filter instruction{}; std::fread(&instruction, sizeof instruction, 1, file.get()) == 1;)
            program.push_back(instruction);
        return program;
    }

private:
    static void check(int result) {
        if (result != 0)
            throw std::runtime_error("libseccomp refused a rule");
    }

    std::unique_ptr<void, decltype(&seccomp_release)> context_{seccomp_init(SCMP_ACT_ALLOW),
                                                               &seccomp_release};
};

constexpr std::uint32_t forbid = SCMP_ACT_ERRNO(EPERM), absent = SCMP_ACT_ERRNO(ENOSYS),
                        ask = SCMP_ACT_NOTIFY;

void close_ways_out(filter& rules) {
    // These take their arguments from memory, or do their work, where no filter sees it. Programs fall back
    // on ENOSYS.
    rules.add_all(absent,
                  {SYS_clone3, SYS_openat2, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register});
    // No kernel or container gives this answer, so a shim can tell by it that it is confined already.
    rules.add_all(SCMP_ACT_ERRNO(EACCES), {SYS_process_vm_readv});
    rules.add_all(forbid, {SYS_ptrace,
                           SYS_process_vm_writev,
                           SYS_pidfd_getfd,
                           SYS_process_madvise,
                           SYS_add_key,
                           SYS_request_key,
                           SYS_keyctl,
                           SYS_bpf,
                           SYS_perf_event_open,
                           SYS_userfaultfd,
                           SYS_syslog,
                           SYS_fanotify_init,
                           SYS_open_by_handle_at,
                           SYS_mount,
                           SYS_umount2,
                           SYS_pivot_root,
                           SYS_move_mount,
                           SYS_open_tree,
                           SYS_fsopen,
                           SYS_fspick,
                           SYS_mount_setattr,
                           SYS_unshare,
                           SYS_setns,
                           SYS_shmget,
                           SYS_shmat,
                           SYS_shmctl,
                           SYS_semget,
                           SYS_semop,
                           SYS_semtimedop,
                           SYS_semctl,
                           SYS_msgget,
                           SYS_msgsnd,
                           SYS_msgrcv,
                           SYS_msgctl,
                           SYS_mq_open,
                           SYS_mq_unlink});
    // Without capabilities, a user namespace is the only kind that could be made.
    rules.add(forbid, SYS_clone, {has_bits(0, CLONE_NEWUSER | CLONE_THREAD, CLONE_NEWUSER)});
    rules.add(forbid, SYS_prlimit64, {{0, SCMP_CMP_NE, 0, 0}, {2, SCMP_CMP_NE, 0, 0}});
    // It would hide the process from its supervisor. Programs that ask for it give up if they are refused.
    rules.add(SCMP_ACT_ERRNO(0), SYS_prctl, {int_is(0, PR_SET_DUMPABLE)});
    rules.add_all(SCMP_ACT_ERRNO(ENOTSUP), {SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
                                            SYS_lremovexattr, SYS_fremovexattr});
    for (const std::uint64_t command : std::initializer_list<std::uint64_t>{
             TIOCSTI, TIOCLINUX, TIOCSETD, FS_IOC_SETFLAGS, FS_IOC_SETVERSION, FS_IOC_FSSETXATTR,
             FS_IOC_ENABLE_VERITY, FS_IOC_SET_ENCRYPTION_POLICY})
        rules.add(forbid, SYS_ioctl, {int_is(1, command)});
}

void supervise_sockets(filter& rules) {
    for (const long number : socket_calls)
        rules.add(ask, number);
    // A pair of datagram sockets could send to any address.
    for (const std::uint64_t type : {SOCK_DGRAM, SOCK_RAW})
        rules.add(forbid, SYS_socketpair, {has_bits(1, 0xF, type)});
    rules.add(forbid, SYS_socketpair, {{0, SCMP_CMP_NE, AF_UNIX, 0}});
    // TCP Fast Open connects without connect.
    for (const auto& [number, flags] :
         {std::pair(SYS_sendto, 3), std::pair(SYS_sendmsg, 2), std::pair(SYS_sendmmsg, 3)})
        rules.add(SCMP_ACT_ERRNO(EOPNOTSUPP), number, {has_bits(flags, MSG_FASTOPEN, MSG_FASTOPEN)});
}

void ask_about_writing(filter& rules, const file_call& opening) {
    for (const std::uint64_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC})
        rules.add(ask, opening.number, {has_bits(opening.value, flag, flag)});
}

void supervise_files(filter& rules, const filter_options& options) {
    rules.add(ask, SYS_umask);
    for (const auto& call : file_calls) {
        if (call.action == file_action::open && !options.watches_reads) {
            ask_about_writing(rules, call);
        } else if (options.watches_reads ||
                   (call.action == file_action::execute ? options.forbids_processes
                                                        : call.action != file_action::probe)) {
            constexpr auto key = std::uint64_t{key_placeholder_high} << 32 | key_placeholder_low;
            call.number == SYS_execve ? rules.add(ask, call.number, {{3, SCMP_CMP_NE, key, 0}})
                                      : rules.add(ask, call.number);
        }
    }
}

void supervise_processes(filter& rules, const filter_options& options) {
    if (options.forbids_processes) {
        rules.add(ask, SYS_clone, {has_bits(0, CLONE_NEWUSER | CLONE_THREAD, 0)});
#ifdef SYS_fork
        rules.add_all(ask, {SYS_fork, SYS_vfork});
#endif
    }
    for (const long number : scheduling_calls)
        rules.add(ask, number);
    for (const long number : priority_calls)
        rules.add(ask, number);
    if (!options.supervises_signals)
        return;
    for (const long number : signal_calls)
        rules.add(ask, number);
    rules.add(absent, SYS_pidfd_send_signal);
    // The owner of a descriptor gets SIGIO.
    rules.add(ask, SYS_fcntl, {int_is(1, F_SETOWN)});
    rules.add(forbid, SYS_fcntl, {int_is(1, F_SETOWN_EX)});
    rules.add(forbid, SYS_ioctl, {int_is(1, FIOSETOWN)});
    rules.add(forbid, SYS_ioctl, {int_is(1, SIOCSPGRP)});
}

/// A package manager is asked about each change that it makes to a file, but for that of its times.
filter for_fence() {
    filter rules;
    rules.add_all(absent, {SYS_openat2, SYS_io_uring_setup});
    for (const auto& call : file_calls) {
        if (call.action == file_action::open) {
            ask_about_writing(rules, call);
        } else if (call.action < file_action::execute || call.action == file_action::set_mode ||
                   call.action == file_action::set_owner || call.action == file_action::truncate) {
            rules.add(ask, call.number);
        }
    }
    return rules;
}

void print(const std::string& name, const filter& rules) {
    std::printf("inline constexpr sock_filter %s[] = {", name.c_str());
    for (const auto& [code, if_true, if_false, operand] : rules.instructions())
        std::printf("{%u, %u, %u, %u},", code, if_true, if_false, operand);
    std::puts("};");
}

} // namespace

int main() {
    print("fence_filter", for_fence());
    for (unsigned index = 0; index < filter_options::count; ++index) {
        filter rules;
        close_ways_out(rules);
        supervise_sockets(rules);
        supervise_files(rules, filter_options::at(index));
        supervise_processes(rules, filter_options::at(index));
        print("filter_" + std::to_string(index), rules);
    }
    std::printf("inline constexpr std::span<const sock_filter> filters[] = {");
    for (unsigned index = 0; index < filter_options::count; ++index)
        std::printf("filter_%u,", index);
    std::puts("};");
    return std::fflush(stdout);
}
