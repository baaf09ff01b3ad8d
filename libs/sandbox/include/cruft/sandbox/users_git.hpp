#pragma once

#include <cruft/process/locate.hpp>

#include <csignal>

// The supervisor's own questions to git.
namespace cruft::sandbox {

/// One that no confined program can have put on PATH. `project` is empty if there is none.
inline std::optional<fs::path> find_users_program(const char* name, const fs::path& project) {
    return process::find_in(process::search_path(), name, [&](const fs::path& path) {
        return path.is_absolute() && !contains(path.native(), "/node_modules/") &&
               (project.empty() || !is_within(real_path(path).value_or(path), project));
    });
}

/// `process::collect` takes the signal by which the supervisor learns of the program's end.
class child_signal_keeper {
public:
    child_signal_keeper() { ::sigaction(SIGCHLD, nullptr, &on_child_); }
    child_signal_keeper(const child_signal_keeper&) = delete;
    child_signal_keeper& operator=(const child_signal_keeper&) = delete;

    ~child_signal_keeper() {
        ::sigaction(SIGCHLD, &on_child_, nullptr);
        ::raise(SIGCHLD);
    }

private:
    struct sigaction on_child_ {};
};

} // namespace cruft::sandbox
