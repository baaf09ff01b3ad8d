#pragma once

#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/users_git.hpp>

namespace cruft::sandbox {

/// The name in the private home that confined git is given for its signing program. There is no such file.
inline constexpr std::string_view absent_signer = ".cruft-withholds-your-signing-key";

/// Writes the user's name, address and rules, as git gives them in this project, into the private home. It
/// takes a start of git, and so waits until the program looks for them.
inline void give_git_identity(const plan& wanted) {
    const child_signal_keeper keeper;
    const auto& git_folders = wanted.protection.other_roots;
    const auto rules = users_git_rules(
        wanted.asked.project, wanted.asked.is_outside_project(), git_folders,
        R"(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol)|(commit|tag)\.gpgsign)");
    const auto home = wanted.private_folder / "home";
    git_settings settings(home, git_folders);
    settings.add(wanted.overrides_permissions ? "[safe]\ndirectory = *\n" : "");
    std::vector<git::setting> signing;
    for (const auto& each : rules.others)
        each.name == "gpgsign" ? signing.push_back(each) : settings.add(as_config({each}));
    // Where the user signs, a commit must fail rather than be unsigned. A test's own repository needs no
    // signature.
    if (!signing.empty())
        signing.push_back({"gpg", "", "program", concat(home, '/', absent_signer)});
    settings.add_for_project(signing);
    settings.add_rules(rules, wanted.variables);
    settings.finish();
}

} // namespace cruft::sandbox
