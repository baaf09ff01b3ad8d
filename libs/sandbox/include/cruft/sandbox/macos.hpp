#pragma once

#include <cruft/process/launch.hpp>
#include <cruft/sandbox/plan.hpp>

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
    strings lines{"(version 1)",        "(allow default)",
                  "(deny file-write*)", "(allow file-write-data (literal \"/dev/null\"))",
                  "(deny lsopen)",      "(deny appleevent-send)",
                  "(deny process-exec)"};
    lines.push_back(concat("(allow process-exec (literal ", parameter(target.program), "))"));
    if (!granted.open_network)
        lines.emplace_back("(deny network*)");
    for (const auto& path : granted.write)
        lines.push_back(concat("(allow file-write* (subpath ", parameter(path), "))"));
    for (const auto& path : granted.hidden)
        lines.push_back(concat("(deny file-read* file-write* (subpath ", parameter(path), "))"));
    argv.insert(argv.end(), {"-p", join(lines, "\n"), target.program.native()});
    argv.insert(argv.end(), target.argv.begin() + 1, target.argv.end());
    return {argv.front(), argv, rules.variables};
}

} // namespace cruft::sandbox
