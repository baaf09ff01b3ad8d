#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/users_git.hpp>

namespace cruft::sandbox {

/// Writes the user's name and address, as git gives them in this project, into the private home. It takes a
/// start of git, and so waits until the program looks for them.
inline void give_git_identity(const plan& wanted) {
    const auto program =
        find_users_program("git", wanted.asked.is_outside_project() ? "" : wanted.asked.project);
    const child_signal_keeper keeper;
    const auto answer =
        program ? process::collect({*program,
                                    {"git", "config", "-z", "--get-regexp",
                                     R"(^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol))$)"}},
                                   {.timeout = std::chrono::seconds(5)})
                      .output.head
                : "";
    std::string text = wanted.overrides_permissions ? "[safe]\ndirectory = *\n" : "";
    for (const auto entry : split(answer, '\0'))
        if (const auto key = before(entry, "\n"), value = after(entry, "\n");
            !value.empty() && !contains(value, "\n"))
            text += as_config(
                {std::string(before(key, ".")), "", std::string(after(key, ".")), std::string(value)});
    write_git_settings(wanted.private_folder / "home", git::read_users_rules(wanted.protection.other_roots),
                       text);
}

} // namespace cruft::sandbox
