#pragma once

#include <cruft/core/text/strings.hpp>

namespace cruft::packages {

/// A machine, in the words of package.json. A part that is empty is unknown, and fits every package.
struct platform {
    std::string os;
    std::string cpu;
    std::string libc;
};

inline platform this_platform() {
    platform host;
#if defined(__APPLE__)
    host.os = "darwin";
#elif defined(__FreeBSD__)
    host.os = "freebsd";
#else
    host.os = "linux";
#endif
#if defined(__x86_64__)
    host.cpu = "x64";
#elif defined(__aarch64__)
    host.cpu = "arm64";
#endif
#ifdef __GLIBC__
    host.libc = "glibc";
#endif
    return host;
}

/// The machines that a package is for. An empty list allows all, and `!name` leaves one out.
struct supported_platforms {
    strings os{};
    strings cpu{};
    strings libc{};

    bool is_limited() const { return !os.empty() || !cpu.empty() || !libc.empty(); }
    bool admits(const platform& machine) const {
        return admits(os, machine.os) && admits(cpu, machine.cpu) && admits(libc, machine.libc);
    }

private:
    static bool admits(const strings& list, const std::string& value) {
        const auto is_exclusion = [](const std::string& entry) { return entry.starts_with('!'); };
        return value.empty() ||
               (!includes(list, '!' + value) &&
                (includes(list, value) || includes(list, "any") || std::ranges::all_of(list, is_exclusion)));
    }
};

} // namespace cruft::packages
