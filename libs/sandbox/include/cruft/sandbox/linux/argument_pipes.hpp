#pragma once

#include <cruft/core/files/files.hpp>

namespace cruft::sandbox::kernel {

/// The pipes that a command line names as `/dev/fd/N`, as a shell makes them for `<(command)`. Whoever names
/// one means the program to have it. A descriptor of cruft's own is closed on exec, and is never among them.
inline std::vector<int> pipes_named_in(const strings& argv) {
    std::vector<int> pipes;
    for (const auto& word : argv)
        for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"})
            // A word may be a whole command line for a shell.
            for (auto rest = after(word, folder); !rest.empty(); rest = after(rest, folder)) {
                const auto number = parse_number<int>(rest.substr(0, rest.find_first_not_of("0123456789")));
                struct stat status {};
                if (number && ::fcntl(*number, F_GETFD) == 0 && ::fstat(*number, &status) == 0 &&
                    S_ISFIFO(status.st_mode))
                    pipes.push_back(*number);
            }
    return pipes;
}

} // namespace cruft::sandbox::kernel
