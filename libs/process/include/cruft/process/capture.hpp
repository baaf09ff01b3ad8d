#pragma once

#include <cruft/core/temporary.hpp>
#include <cruft/process/supervise.hpp>

namespace cruft::process {

/// Thrown when a helper was ended by a signal, most often the user's Ctrl-C.
/// The tool unwinds, which cleans up, and then dies the same way.
struct interrupted {
    outcome ended;
};

struct captured {
    outcome ended;
    std::string output;
    std::string errors;
};

/// Runs a helper with no input, and collects what it prints.
inline captured capture(launch target) {
    const temporary_folder folder("cruft-output");
    const auto open = [](const fs::path& path, int flags) {
        descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
        if (!file)
            throw_errno(failure::cannot_write, "cannot open ", path);
        return file;
    };
    const auto input = open("/dev/null", O_RDONLY);
    const auto output = open(folder.path() / "output", O_WRONLY | O_CREAT);
    const auto errors = open(folder.path() / "errors", O_WRONLY | O_CREAT);
    target.streams = {input.get(), output.get(), errors.get()};
    const auto ended = supervise(target);
    if (ended.how == outcome::ending::not_started)
        throw start_failure(target.program.native(), ended.value);
    if (ended.how == outcome::ending::signalled)
        throw interrupted{ended};
    return {ended, read_file(folder.path() / "output"), read_file(folder.path() / "errors")};
}

} // namespace cruft::process
