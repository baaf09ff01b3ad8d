// Runs a program under the least that a seccomp supervisor can cost: it is asked about each file that is
// opened, change of mode, removal, socket and connection, looks at nothing, and lets the kernel go on. The
// benchmark and the scripted day set this beside `locked`, which must hear of the same calls.
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <initializer_list>

int main(int /*count*/, char** words) {
    auto* const filter = seccomp_init(SCMP_ACT_ALLOW);
    for (const int call : {SCMP_SYS(openat), SCMP_SYS(chmod), SCMP_SYS(fchmodat), SCMP_SYS(unlink),
                           SCMP_SYS(unlinkat), SCMP_SYS(socket), SCMP_SYS(connect)})
        seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 0);
    if (seccomp_load(filter) != 0)
        return 1;
    const int listener = seccomp_notify_fd(filter);
    ::ioctl(listener, SECCOMP_IOW(4, __u64), 1UL); // The quicker wake-ups of Linux 6.6.
    if (::fork() == 0)
        ::_exit(::execvp(words[1], words + 1));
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
