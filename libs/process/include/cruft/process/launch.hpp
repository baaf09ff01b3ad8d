#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/process/outcome.hpp>

// Plain POSIX, because Boost.Process closes inherited descriptors, loses signal masks and
// cannot tell `exit 15` from SIGTERM.
namespace cruft::process {

/// A program to start. What is not set here is inherited.
struct launch {
    fs::path program;
    strings argv;
    std::optional<environment> variables{};
    fs::path directory{};
    std::array<int, 3> streams{-1, -1, -1};
};

/// Turns this process into the program. Returns the errno if it cannot.
inline int try_exec(const launch& target) {
    const auto pointers_to = [](const strings& words) {
        std::vector<char*> pointers;
        for (const auto& word : words)
            pointers.push_back(const_cast<char*>(word.c_str()));
        pointers.push_back(nullptr);
        return pointers;
    };
    for (std::size_t stream = 0; stream < target.streams.size(); ++stream)
        if (target.streams.at(stream) >= 0 && ::dup2(target.streams.at(stream), static_cast<int>(stream)) < 0)
            return errno;
    if (!target.directory.empty() && ::chdir(target.directory.c_str()) != 0)
        return errno;
    const auto argv = pointers_to(target.argv);
    auto variables = target.variables ? pointers_to(target.variables->entries()) : std::vector<char*>();
    char** const inherited = target.variables ? std::exchange(environ, variables.data()) : environ;
    // execvp, since it hands a script without `#!` to sh as shells do.
    ::execvp(target.program.c_str(), argv.data());
    environ = inherited;
    return errno;
}

[[noreturn]] inline void exec(const launch& target) {
    throw start_failure(target.program.native(), try_exec(target));
}

} // namespace cruft::process
