#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/users_git.hpp>

namespace cruft::sandbox {

/// The name in the private home that confined git is given for its signing program. There is no such file.
inline constexpr std::string_view absent_signer = ".cruft-withholds-your-signing-key";

namespace detail {

/// Where the user signs, a commit in the project must fail rather than be unsigned. A test's own repository
/// needs no signature. Gives the text for `.gitconfig`.
inline std::string demand_signatures(const plan& wanted, const fs::path& home, const std::string& settings) {
    constexpr const char* name = ".gitconfig-signing";
    write_new_file(home, name,
                   settings + as_config({"gpg", "", "program", concat(home, '/', absent_signer)}));
    std::string text;
    for (const auto& folder : wanted.protection.other_roots)
        for (const char* below : {"", "/"})
            if (is_folder(folder))
                text += as_config(
                    {"includeif", concat("gitdir:", git::as_literal_pattern(folder), below), "path", name});
    return text;
}

} // namespace detail

/// Writes the user's name and address, as git gives them in this project, into the private home. It takes a
/// start of git, and so waits until the program looks for them.
inline void give_git_identity(const plan& wanted) {
    const auto program =
        find_users_program("git", wanted.asked.is_outside_project() ? "" : wanted.asked.project);
    const child_signal_keeper keeper;
    const auto answer =
        program
            ? process::collect(
                  {*program,
                   {"git", "config", "-z", "--get-regexp",
                    R"(^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol)|(commit|tag)\.gpgsign)$)"}},
                  {.timeout = std::chrono::seconds(5)})
                  .output.head
            : "";
    std::string text = wanted.overrides_permissions ? "[safe]\ndirectory = *\n" : "";
    std::string signing;
    for (const auto entry : split(answer, '\0'))
        if (const auto key = before(entry, "\n"), value = after(entry, "\n");
            (!value.empty() || key.ends_with(".gpgsign")) && !contains(value, "\n"))
            (key.ends_with(".gpgsign") ? signing : text) +=
                as_config({std::string(before(key, ".")), "", std::string(after(key, ".")),
                           std::string(value), contains(entry, "\n")});
    const auto home = wanted.private_folder / "home";
    if (!signing.empty())
        text += detail::demand_signatures(wanted, home, signing);
    write_git_settings(home, git::read_users_rules(wanted.protection.other_roots), text);
}

} // namespace cruft::sandbox
