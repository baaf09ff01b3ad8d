#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/process/outcome.hpp>

#ifdef CRUFT_LINUX
#include <sys/syscall.h>
#endif

// Becoming another program. Plain POSIX, because a wrapper must pass on the descriptors and the signal mask
// that Boost.Process takes away.
namespace cruft::process {

/// A program to start. What is not set here is inherited.
struct launch {
    fs::path program; ///< A path: PATH is not searched.
    strings argv;
    std::optional<environment> variables{};
    fs::path directory{};
    std::array<int, 3> streams{-1, -1, -1};
};

/// The form in which execve takes a list.
inline std::vector<char*> pointers_to(const strings& words) {
    std::vector<char*> pointers;
    for (const auto& word : words)
        pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

/// Turns this process into the program. Returns the errno if it cannot.
/// A `key` rides along in a register that execve ignores, for a sandbox's filter to know this call by.
inline int try_exec(const launch& target, [[maybe_unused]] std::uint64_t key = 0) {

    for (std::size_t stream = 0; stream < target.streams.size(); ++stream)
        if (target.streams.at(stream) >= 0 && ::dup2(target.streams.at(stream), static_cast<int>(stream)) < 0)
            return errno;
    if (!target.directory.empty() && ::chdir(target.directory.c_str()) != 0)
        return errno;
    auto argv = pointers_to(target.argv);
    auto variables = target.variables ? pointers_to(target.variables->entries()) : std::vector<char*>();
    const auto execute = [&](const char* program) {
        char** const environment = target.variables ? variables.data() : environ;
#ifdef CRUFT_LINUX
        ::syscall(SYS_execve, program, argv.data(), environment, key);
#else
        ::execve(program, argv.data(), environment);
#endif
        return errno;
    };
    if (const int number = execute(target.program.c_str()); number != ENOEXEC)
        return number;
    // As shells do with a script that has no `#!`.
    argv.front() = const_cast<char*>(target.program.c_str());
    argv.insert(argv.begin(), const_cast<char*>("/bin/sh"));
    return execute(argv.front());
}

[[noreturn]] inline void exec(const launch& target) {
    throw start_failure(target.program.native(), try_exec(target));
}

} // namespace cruft::process
