#pragma once

#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/plan/plan.hpp>

#include <sys/syscall.h>

#include <span>

namespace cruft::sandbox::kernel {

/// Devices that any program may write. A strict one may write only the first.
inline constexpr std::array harmless_devices{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty"};

class ruleset {
public:
    explicit ruleset(const landlock::rights& handled)
        : handled_(handled.files),
          fd_(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0))) {
        if (!fd_)
            throw_errno(failure::no_sandbox, "cannot create a Landlock ruleset");
    }

    /// What is not there, or cannot be reached, needs no rule.
    void allow(const fs::path& path, std::uint64_t rights, bool is_exact = false) const {
        const descriptor file(::open(path.c_str(), O_PATH | O_CLOEXEC));
        // Another script that runs at the same time may have put a link there since the path was chosen.
        if (file && (!is_exact || path_of(file.get()) == path) && !allow(file.get(), rights))
            throw_errno(failure::no_sandbox, "cannot make a Landlock rule for ", path);
    }

    int fd() const { return fd_.get(); }

    bool allow(int file, std::uint64_t rights) const {
        const auto add = [&](std::uint64_t allowed) {
            const struct [[gnu::packed]] {
                std::uint64_t allowed;
                std::int32_t file;
            } rule{allowed & handled_, file};
            constexpr int path_beneath = 1;
            return rule.allowed == 0 ||
                   ::syscall(SYS_landlock_add_rule, fd_.get(), path_beneath, &rule, 0) == 0;
        };
        // EINVAL says that it is no folder, at less cost than a stat.
        return add(rights) || (errno == EINVAL && add(rights & landlock::for_files));
    }

    void restrict_self() const {
        if (::syscall(SYS_landlock_restrict_self, fd_.get(), 0) != 0)
            throw_errno(failure::no_sandbox, "cannot enter the Landlock ruleset");
    }

private:
    std::uint64_t handled_;
    descriptor fd_;
};

} // namespace cruft::sandbox::kernel
