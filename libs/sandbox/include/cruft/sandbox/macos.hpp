#pragma once

#include <cruft/process/launch.hpp>
#include <cruft/sandbox/plan/plan.hpp>

namespace cruft::sandbox {

/// `target` behind sandbox-exec. Paths are parameters and never part of the profile's text. The last matching
/// rule wins.
inline process::launch behind_sandbox_exec(const process::launch& target, const plan& rules) {
    const auto& granted = rules.asked.granted;
    strings argv{"/usr/bin/sandbox-exec"};
    const auto parameter = [&](const fs::path& path) {
        const auto name = concat("PATH", argv.size() / 2);
        argv.insert(argv.end(), {"-D", concat(name, '=', path)});
        return concat("(param \"", name, "\")");
    };
    // Preferences and most Mach services write or start programs on a process's behalf, so none is allowed
    // but the one that gives users' names. `process-info` is not covered by the default.
    strings lines{
        "(version 1)",
        "(deny default)",
        "(deny process-info* nvram*)",
        "(allow file-read* file-map-executable sysctl-read process-fork)",
        "(allow file-write-data (literal \"/dev/null\"))",
        "(allow file-ioctl (literal \"/dev/tty\") (regex #\"^/dev/ttys[0-9]+$\"))",
        "(deny file-ioctl (ioctl-command 2147578994))", // TIOCSTI, which older systems do not know by name

        "(allow signal process-info* (target same-sandbox))",
        "(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\"))"};
    lines.push_back(concat("(allow process-exec (literal ", parameter(target.program), "))"));
    if (granted.open_network)
        lines.insert(lines.end(),
                     {"(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))",
                      "(allow network-bind network-inbound (local ip))"});
    for (const auto& path : granted.write)
        lines.push_back(concat("(allow file-write* (subpath ", parameter(path), "))"));
    for (const auto& path : granted.hidden)
        lines.push_back(concat("(deny file-read* file-write* (subpath ", parameter(path), "))"));
    argv.insert(argv.end(), {"-p", join(lines, "\n"), target.program.native()});
    argv.insert(argv.end(), target.argv.begin() + 1, target.argv.end());
    return {argv.front(), argv, rules.variables};
}

} // namespace cruft::sandbox
