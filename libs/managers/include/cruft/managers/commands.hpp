#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/managers/bun/grammar.hpp>
#include <cruft/managers/frozen/command_line.hpp>
#include <cruft/managers/npm/purpose.hpp>
#include <cruft/managers/pnpm/grammar.hpp>
#include <cruft/managers/yarn_berry/grammar.hpp>
#include <cruft/managers/yarn_classic/grammar.hpp>

// What a command line is for, by its words alone, so that a shim can tell without reading any project. Read
// `purpose_of` first.
namespace cruft::managers {

inline constexpr std::array grammars{&pnpm::grammar, &yarn_classic::grammar, &yarn_berry::grammar,
                                     &bun::grammar};

inline bool has_grammar(std::string_view program) {
    return std::ranges::any_of(grammars, [&](const auto* each) { return each->is_program(program); });
}

/// Which yarn will run is not known here, so a word that installs in either counts.
inline purpose purpose_of(std::string_view program, const strings& arguments) {
    if (!has_grammar(program))
        return npm::purpose_of(program, arguments);
    auto found = purpose::runs_code;
    for (const auto* rules : grammars) {
        const auto kind = rules->is_program(program) ? parse_command_line(*rules, program, arguments).kind
                                                     : frozen::action::other;
        if (installs(kind))
            return purpose::installs;
        if (kind == frozen::action::own_work)
            found = purpose::own_work;
    }
    return found;
}

/// Whether a manager's own work may run a script, or code that the project has it load. What is a verb to one
/// version of pnpm, yarn or bun is a script's name to another.
inline bool may_run_project_code(std::string_view program, const strings& arguments) {
    return has_grammar(program) || (program == "npm" && !npm::leaves_project_alone(arguments));
}

/// corepack installs after it has pinned a version, and can run any version for one command.
inline bool is_install_by_corepack(const strings& arguments) {
    if (arguments.size() < 2 || !is_one_of(after_last(arguments[0], "/"), {"corepack", "corepack.js"}))
        return false;
    const auto name = before(arguments[1], "@");
    return is_one_of(name, {"use", "up"}) ||
           purpose_of(name, {arguments.begin() + 2, arguments.end()}) == purpose::installs;
}

/// The manager's own command line, if that is what Node is given to run, directly or through corepack.
inline std::optional<strings> command_run_by_node(strings arguments) {
    if (arguments.size() > 1 && is_one_of(after_last(arguments[0], "/"), {"corepack", "corepack.js"}) &&
        has_grammar(arguments[1])) {
        arguments[1] =
            (real_path(arguments[0]).value_or("/").parent_path() / (arguments[1] + ".js")).native();
        arguments.erase(arguments.begin());
    }
    const bool is_manager = !arguments.empty() && contains(arguments[0], "/") &&
                            has_grammar(after_last(arguments[0], "/")) &&
                            ::access(arguments[0].c_str(), X_OK) == 0;
    return is_manager ? std::optional(std::move(arguments)) : std::nullopt;
}

} // namespace cruft::managers
