#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/plan/plan.hpp>

#include <csignal>

namespace cruft::sandbox {

/// Writes the user's name and address, as git gives them in this project, into the private home. It takes a
/// start of git, and so waits until the program looks for them.
inline void give_git_identity(const plan& wanted) {
    const auto program = process::find_in(process::search_path(), "git", [&](const fs::path& path) {
        return path.is_absolute() && !contains(path.native(), "/node_modules/") &&
               (wanted.asked.is_outside_project() ||
                !is_within(real_path(path).value_or(path), wanted.asked.project));
    });
    // `collect` takes the signal by which the supervisor learns of the program's end.
    struct sigaction on_child {};
    ::sigaction(SIGCHLD, nullptr, &on_child);
    const auto answer =
        program ? process::collect({*program,
                                    {"git", "config", "-z", "--get-regexp",
                                     R"(^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol))$)"}},
                                   {.timeout = std::chrono::seconds(5)})
                      .output.head
                : "";
    ::sigaction(SIGCHLD, &on_child, nullptr);
    ::raise(SIGCHLD);
    std::string text = wanted.overrides_permissions ? "[safe]\ndirectory = *\n" : "";
    for (const auto entry : split(answer, '\0'))
        if (const auto key = before(entry, "\n"), value = after(entry, "\n");
            !value.empty() && !contains(value, "\n"))
            text += as_config(
                {std::string(before(key, ".")), "", std::string(after(key, ".")), std::string(value)});
    write_git_settings(wanted.private_folder / "home", git::read_users_rules(), std::move(text));
}

} // namespace cruft::sandbox
