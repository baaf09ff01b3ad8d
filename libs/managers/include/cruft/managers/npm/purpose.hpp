#pragma once

#include <cruft/managers/npm/command_line.hpp>
#include <cruft/managers/purpose.hpp>
#include <cruft/managers/vocabulary.hpp>

namespace cruft::managers::npm {

/// The entry for the command that a word names, in full or by its start. One that runs a package's code ends
/// in `=`.
inline std::string_view entry_of_command(std::string_view word) {
    static const auto commands =
        split("access add-user adduser approve-scripts audit bugs c cache completion "
              "config deny-scripts deprecate diff dist-tag dist-tags docs doctor "
              "explain find fund get help home info install-scripts la list ll login logout ls org "
              "outdated owner pack ping pkg prefix profile publish query "
              "repo root s sbom search set show stage star stars team token trust undeprecate "
              "unpublish unstar v version view whoami why "
              "verison=version edit= explore= patch= restart= rum= run= run-script= start= stop= t= test= "
              "tst= urn=",
              ' ');
    return detail::expand(word, commands).value_or("");
}

/// Empty unless the word names a command that runs no package's code.
inline std::string_view own_command_named(std::string_view word) {
    return after_last(entry_of_command(word), "=");
}

/// One that starts no tool, in any spelling.
inline bool is_plain_init(const command_line& line) {
    return line.operands.empty() && detail::verb_of(line.verb_word) == verb::init;
}

/// Whether its own work is known neither to run a script nor to read the tree of packages, for which npm
/// loads the project's extension.
inline bool leaves_project_alone(const strings& arguments) {
    static const auto commands =
        split("access add-user adduser c completion config deprecate dist-tag dist-tags get help info login "
              "logout org owner ping pkg prefix profile root s search set show star stars team token "
              "undeprecate unpublish unstar v view whoami",
              ' ');
    const auto line = parse_command_line(arguments);
    return line.asks_for_help() || line.verb_word.empty() || is_plain_init(line) ||
           includes(commands, own_command_named(line.verb_word));
}

/// `name` is "npm", "npx", or that of any other program.
inline purpose purpose_of(std::string_view name, const strings& arguments) {
    if (is_one_of(name, {"node", "npm", "npx"}) && arguments.size() == 1 &&
        is_one_of(arguments[0], {"-v", "--version"}))
        return purpose::own_work;
    if (name != "npm")
        return name == "npx" ? purpose::installs : purpose::runs_code;
    const auto line = parse_command_line(arguments);
    // An install is spelt out anew for npm, so no doubt remains there.
    if (line.action != verb::other && !line.asks_for_help())
        return purpose::installs;
    const auto may_install = [](const std::string& word) { return detail::verb_of(word) != verb::other; };
    if (line.is_in_doubt)
        return arguments.front().starts_with('-') && std::ranges::any_of(arguments, may_install)
                   ? purpose::unclear
                   : purpose::runs_code;
    if (line.asks_for_help() || line.verb_word.empty())
        return purpose::own_work;
    const auto is_git = [](const std::string& word) {
        return source_of(wanted_package::parse(word).spec) == source::git;
    };
    const auto command = own_command_named(line.verb_word);
    const bool packs = is_one_of(command, {"cache", "diff", "pack", "publish", "stage"});
    if (packs && (std::ranges::any_of(line.operands, is_git) ||
                  std::ranges::any_of(line.settings, [&](const setting& each) {
                      return each.name == "diff" && is_git(each.value);
                  })))
        return purpose::builds_unguarded;
    // It ends with a rebuild.
    if (entry_of_command(line.verb_word) == "edit=")
        return purpose::installs_unforeseen;
    if (entry_of_command(line.verb_word) == "patch=")
        return !line.operands.empty() && is_one_of(line.operands.front(), {"commit", "update", "rm"})
                   ? purpose::installs_unforeseen
                   : purpose::own_work;
    // Only this option could bring back the install that cruft leaves out in a workspace.
    if (is_plain_init(line) && std::ranges::count(line.settings, "workspaces-update", &setting::name) == 0)
        return purpose::own_work;
    return command.empty() ? purpose::runs_code : purpose::own_work;
}

} // namespace cruft::managers::npm
