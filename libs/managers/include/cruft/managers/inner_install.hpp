#pragma once

#include <cruft/managers/commands.hpp>
#include <cruft/managers/npm/exec.hpp>
#include <cruft/packages/project.hpp>
#include <cruft/process/locate.hpp>

// Telling an install that a confined program starts, where cruft cannot judge it. Read `is_install_in` first.
namespace cruft::managers {

namespace detail {

inline bool lacks_tool(const npm::command_line& line, const fs::path& folder) {
    if (line.action == npm::verb::init)
        return true;
    const auto wanted = npm::understand_exec(line);
    return std::ranges::any_of(wanted.packages, [&](const wanted_package& each) {
        const bool may_be_command = wanted.names_package && each.spec.empty();
        return !npm::find_package_at_hand(each, folder) &&
               !(may_be_command &&
                 (npm::find_command_at_hand(each.name, folder, "/") || process::find_on_path(each.name) ||
                  includes(npm::commands_of(folder), each.name)));
    });
}

} // namespace detail

/// Such a script would fetch a package only to find that `manager` is the one that runs it.
inline bool only_insists_on(std::string_view manager, std::string_view script) {
    auto words = split(script, ' ');
    std::erase_if(words, [](std::string_view word) { return is_one_of(word, {"", "-y", "--yes"}); });
    return words.size() >= 3 && words.back() == manager &&
           before(words[words.size() - 2], "@") == "only-allow" &&
           is_one_of(join(std::vector(words.begin(), words.end() - 2), " "),
                     {"npx", "pnpx", "bunx", "bun x", "pnpm dlx", "yarn dlx"});
}

/// `argv` is started in `folder`. A tool that is at hand there needs no install, and a rebuild fetches
/// nothing.
inline bool is_install_in(const fs::path& folder, strings argv) {
    if (argv.size() > 1 && after_last(argv.front(), "/") == "node")
        argv.erase(argv.begin());
    auto name = without_suffix(after_last(argv.front(), "/"), "-cli.js");
    if (name.starts_with("yarn-") && name.ends_with("js"))
        name = "yarn";
    const strings arguments(argv.begin() + 1, argv.end());
    if (purpose_of(name, arguments) != purpose::installs)
        return false;
    if (name == "npm" || name == "npx") {
        const auto line = npm::parse_command_line(name == "npx" ? npm::npx_as_npm(arguments) : arguments);
        return line.action < npm::verb::exec ? line.action != npm::verb::rebuild
                                             : detail::lacks_tool(line, folder);
    }
    // What is a verb to one yarn is a script's name to the other.
    if (yarn_classic::grammar.is_program(name)) {
        const auto is_install = [&](const frozen::grammar& rules) {
            return installs(parse_command_line(rules, name, arguments).kind);
        };
        return is_install(contains(read_head(find_root(folder) / "yarn.lock", 512), "__metadata:")
                              ? yarn_berry::grammar
                              : yarn_classic::grammar);
    }
    if (pnpm::grammar.is_program(name))
        return !is_one_of(parse_command_line(pnpm::grammar, name, arguments).verb_words.back(),
                          {"rebuild", "rb"});
    const auto line = bun::grammar.is_program(name) ? parse_command_line(bun::grammar, name, arguments)
                                                    : frozen::command_line();
    return line.kind != frozen::action::run_tool ||
           detail::lacks_tool({npm::verb::exec, "", line.tool_words}, folder);
}

} // namespace cruft::managers
