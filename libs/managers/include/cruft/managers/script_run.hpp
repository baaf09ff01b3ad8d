#pragma once

#include <cruft/managers/commands.hpp>

// Which script or command a command line runs, by its words alone. Read `script_run_of` first.
namespace cruft::managers {

struct script_run {
    std::string name{}; ///< Empty where the command line names none, or several.
    bool may_be_script = true;
    bool may_be_command = true;
    std::string directory{}; ///< The one that it changes to first.
    std::string workspace{}; ///< A name or a path.
    bool is_in_root = false;
    bool is_in_several = false; ///< It may run that script of several workspaces.
};

namespace detail {

inline script_run run_by_npm(const strings& arguments) {
    const auto line = npm::parse_command_line(arguments);
    script_run run{.may_be_command = false};
    if (is_one_of(line.verb_word, {"run", "run-script", "rum", "urn"}) && !line.operands.empty())
        run.name = line.operands.front();
    else if (is_one_of(line.verb_word, {"test", "tst", "t", "start", "stop", "restart"}))
        run.name = line.verb_word.starts_with('t') ? "test" : line.verb_word;
    for (const auto& [name, value] : line.settings) {
        if (name == "prefix")
            run.directory = value;
        if (is_one_of(name, {"workspaces", "include-workspace-root"}) ||
            (name == "workspace" && !run.workspace.empty()))
            run.is_in_several = true;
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
    if (frozen::is_listed(verb, rules.names_of_test))
        run.name = "test";
    if (const auto* directory = line.find(rules.directory_options))
        run.directory = directory->value;
    auto chosen = line.values_of(rules.choosing_options);
    if (line.verb_words.size() > 1 && frozen::is_listed(line.verb_words.front(), rules.named_prefixes))
        chosen.push_back(line.verb_words[1]);
    run.workspace = chosen.empty() ? "" : chosen.front();
    const auto spreads = [&](std::string_view word) {
        return !frozen::is_listed(word, rules.root_options) &&
               (line.has(word) || (line.verb_words.size() > 1 && line.verb_words.front() == word));
    };
    run.is_in_root = line.has(rules.root_options);
    run.is_in_several = chosen.size() + (run.is_in_root ? 1 : 0) > 1 ||
                        std::ranges::any_of(split(rules.spreading_words, ' '), spreads);
    if (line.is_verb_in_doubt || line.has(rules.unnaming_options))
        run.name.clear();
    return run;
}

/// `yarn workspaces run NAME`, or `yarn workspaces foreach OPTIONS run NAME`.
inline script_run run_in_yarns_workspaces(const strings& arguments) {
    const auto verb = std::ranges::find_if(arguments, [](const std::string& word) {
        return is_one_of(word, {"run", "exec", "node", "dlx"});
    });
    const bool is_named = arguments.end() - verb > 1 && *verb == "run";
    return {.name = is_named ? verb[1] : "", .is_in_several = true};
}

} // namespace detail

inline script_run script_run_of(std::string_view program, const strings& arguments) {
    if (program == "npm")
        return detail::run_by_npm(arguments);
    if (program == "node" && arguments.size() > 1 && arguments.front() == "--run")
        return {.name = arguments[1], .may_be_command = false};
    const auto verb =
        std::ranges::find_if(arguments, [](const std::string& word) { return !word.starts_with('-'); });
    if (yarn_classic::grammar.is_program(program) && verb != arguments.end() && *verb == "workspaces")
        return detail::run_in_yarns_workspaces(arguments);
    // The later yarn has the options of both that matter here, but gives this one a value.
    if (yarn_classic::grammar.is_program(program) && includes(arguments, "-s"))
        return detail::run_by(yarn_classic::grammar, program, arguments);
    for (const auto* rules : {&pnpm::grammar, &yarn_berry::grammar, &bun::grammar})
        if (rules->is_program(program))
            return detail::run_by(*rules, program, arguments);
    return {};
}

} // namespace cruft::managers
