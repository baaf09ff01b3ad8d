#pragma once

#include <cruft/managers/commands.hpp>

// Which script or command a command line runs, by its words alone. Read `script_run_of` first.
namespace cruft::managers {

struct script_run {
    /// Empty where the command line names none, or may run the scripts of several packages.
    std::string name{};
    bool may_be_script = true;
    bool may_be_command = true;
    std::string directory{}; ///< The one that it changes to first.
    std::string workspace{}; ///< A name or a path.
};

namespace detail {

inline script_run run_by_npm(const strings& arguments) {
    const auto line = npm::parse_command_line(arguments);
    script_run run{.may_be_command = false};
    if (is_one_of(line.verb_word, {"run", "run-script", "rum", "urn"}) && !line.operands.empty())
        run.name = line.operands.front();
    else if (is_one_of(line.verb_word, {"test", "tst", "t", "start", "stop"}))
        run.name = line.verb_word.starts_with('t') ? "test" : line.verb_word;
    for (const auto& [name, value] : line.settings) {
        if (name == "prefix")
            run.directory = value;
        if (is_one_of(name, {"workspaces", "include-workspace-root"}) ||
            (name == "workspace" && !run.workspace.empty()))
            run.name.clear();
        if (name == "workspace")
            run.workspace = value;
    }
    return run;
}

inline script_run run_by(const frozen::grammar& rules, std::string_view program, const strings& arguments) {
    auto line = parse_command_line(rules, program, arguments);
    const auto verb = line.verb_words.empty() ? "" : line.verb_words.back();
    script_run run{.name = frozen::is_listed(verb, rules.runs_code_itself) ? "" : verb,
                   .may_be_script = !frozen::is_listed(verb, rules.runs_command)};
    if (frozen::is_listed(verb, rules.runs_script) || !run.may_be_script) {
        const auto inner = parse_command_line(rules, program, line.rest);
        run.name = line.rest.empty() || inner.verb_words.empty() ? "" : inner.verb_words.front();
        line.is_verb_in_doubt |= inner.is_verb_in_doubt;
        line.arguments.insert(line.arguments.end(), inner.arguments.begin(), inner.arguments.end());
    }
    if (const auto* directory = line.find(rules.directory_options))
        run.directory = directory->value;
    auto chosen = line.values_of(rules.choosing_options);
    if (line.verb_words.size() > 1 && frozen::is_listed(line.verb_words.front(), rules.named_prefixes))
        chosen.push_back(line.verb_words[1]);
    run.workspace = chosen.empty() ? "" : chosen.front();
    if (line.is_verb_in_doubt || chosen.size() > 1 || line.has(rules.spreading_words) ||
        (line.verb_words.size() > 1 && frozen::is_listed(line.verb_words.front(), rules.spreading_words)))
        run.name.clear();
    return run;
}

} // namespace detail

inline script_run script_run_of(std::string_view program, const strings& arguments) {
    if (program == "npm")
        return detail::run_by_npm(arguments);
    if (program == "node" && arguments.size() > 1 && arguments.front() == "--run")
        return {.name = arguments[1], .may_be_command = false};
    // The later yarn has the options of both that matter here, but gives this one a value.
    if (yarn_classic::grammar.is_program(program) && includes(arguments, "-s"))
        return detail::run_by(yarn_classic::grammar, program, arguments);
    for (const auto* rules : {&pnpm::grammar, &yarn_berry::grammar, &bun::grammar})
        if (rules->is_program(program))
            return detail::run_by(*rules, program, arguments);
    return {};
}

} // namespace cruft::managers
