// Runs a program under the least that a seccomp supervisor can cost: it is asked about each file that is
// opened, change of mode, removal, socket and connection, looks at nothing, and lets the kernel go on. The
// benchmark and the scripted day set this beside `locked`, which must hear of the same calls. After
// --entries it is asked only about changes to files, as the fence around a manager is.
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string_view>
#include <vector>

int main(int /*count*/, char** words) {
    const bool is_fence = std::string_view(words[1]) == "--entries";
    words += is_fence ? 2 : 1;
    const std::vector<int> of_sandbox{SCMP_SYS(openat), SCMP_SYS(chmod),    SCMP_SYS(fchmodat),
                                      SCMP_SYS(unlink), SCMP_SYS(unlinkat), SCMP_SYS(socket),
                                      SCMP_SYS(connect)},
        of_fence{SCMP_SYS(link),    SCMP_SYS(linkat),    SCMP_SYS(mkdir),  SCMP_SYS(mkdirat),
                 SCMP_SYS(symlink), SCMP_SYS(symlinkat), SCMP_SYS(rename), SCMP_SYS(renameat),
                 SCMP_SYS(chmod),   SCMP_SYS(fchmod),    SCMP_SYS(unlink), SCMP_SYS(rmdir)};
    auto* const filter = seccomp_init(SCMP_ACT_ALLOW);
    for (const int call : is_fence ? of_fence : of_sandbox)
        seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 0);
    const scmp_arg_cmp creates{2, SCMP_CMP_MASKED_EQ, O_CREAT, O_CREAT};
    if (is_fence)
        seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, SCMP_SYS(openat), 1, &creates);
    if (seccomp_load(filter) != 0)
        return 1;
    const int listener = seccomp_notify_fd(filter);
    if (!is_fence) // The wake-ups of Linux 6.6 are quicker only for a program with one busy thread.
        ::ioctl(listener, SECCOMP_IOW(4, __u64), 1UL);
    if (::fork() == 0)
        ::_exit(::execvp(words[0], words));
    int status = 0;
    for (pollfd waiting{listener, POLLIN, 0};
         ::poll(&waiting, 1, 1) > 0 || ::waitpid(-1, &status, WNOHANG) == 0;) {
        seccomp_notif call{};
        if ((waiting.revents & POLLIN) != 0 && ::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
            seccomp_notif_resp answer{call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
            ::ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
        }
    }
    return status == 0 ? 0 : 1;
}
