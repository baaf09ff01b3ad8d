#pragma once

#include <cruft/git/repository.hpp>
#include <cruft/git/users_rules.hpp>

#include <csignal>

// Questions to the user's own git, outside the sandbox.
namespace cruft::sandbox {

/// One that no confined program can have put on PATH. `project` is empty if there is none.
inline std::optional<fs::path> find_users_program(const char* name, const fs::path& project) {
    return process::find_in(process::search_path(), name, [&](const fs::path& path) {
        return path.is_absolute() && !contains(path.native(), "/node_modules/") &&
               (project.empty() || !is_within(real_path(path).value_or(path), project));
    });
}

/// `more` is a regular expression for further settings.
inline git::users_rules users_git_rules(const fs::path& project, bool is_outside_project,
                                        const std::vector<fs::path>& git_folders,
                                        std::string_view more = "$^") {
    const auto top = git::top_around(project).value_or(project);
    const auto program = find_users_program("git", is_outside_project ? "" : project);
    return program ? git::ask_for_users_rules(*program, top, git_folders, more) : git::default_rules(top);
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
