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

    /// For all of a folder but the `withheld` paths in it, each entry gets a rule of its own. What is made
    /// there later has none, and is opened by the supervisor.
    void allow_around(const fs::path& path, const std::vector<fs::path>& withheld, bool is_exact) const {
        if (std::ranges::none_of(withheld, [&](const fs::path& inner) { return is_within(inner, path); }))
            return allow(path, landlock::reading, is_exact);
        if (includes(withheld, path))
            return;
        allow(path, landlock::read_dir, true);
        for (const auto& entry : visible_entries_of(path))
            allow_around(entry, withheld, true);
    }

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

/// So that /dev/stdout can be opened when it is a file or a terminal. Landlock has no rules for pipes and
/// needs none.
inline void allow_streams(const ruleset& rules) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        struct stat status {};
        if (::fstat(stream, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISCHR(status.st_mode)))
            continue;
        const int mode = ::fcntl(stream, F_GETFL) & O_ACCMODE;
        rules.allow(stream, landlock::ioctl_dev | (mode != O_WRONLY ? landlock::read_file : 0) |
                                (mode != O_RDONLY ? landlock::write_file | landlock::truncate : 0));
    }
}

inline void restrict_files(const plan& wanted) {
    const ruleset rules(wanted.handled);
    for (const auto& path : wanted.readable)
        rules.allow_around(path, wanted.unreadable, includes(wanted.link_free, path));
    for (const auto& path : wanted.writable) {
        const bool is_supervised = includes(wanted.supervised, path);
        const auto rights = is_supervised ? landlock::reading : ~(landlock::make_char | landlock::make_block);
        // A package's folder is taken by its descriptor, since another script could swap its name for a link.
        if (path == wanted.asked.package && wanted.asked.chosen == profile::install_script)
            rules.allow(".", rights);
        else if (is_supervised)
            rules.allow_around(path, wanted.unreadable, includes(wanted.link_free, path));
        else
            rules.allow(path, rights, includes(wanted.link_free, path));
    }
    const std::size_t usable_devices = is_strict(wanted.asked.chosen) ? 1 : harmless_devices.size();
    for (const char* device : std::span(harmless_devices).first(usable_devices))
        rules.allow(device, landlock::for_files);
    if (!wanted.listable.empty())
        rules.allow(wanted.listable, landlock::read_dir);
    allow_streams(rules);
    rules.restrict_self();
}

} // namespace cruft::sandbox::kernel
