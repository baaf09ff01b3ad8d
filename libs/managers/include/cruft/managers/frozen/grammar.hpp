#pragma once

#include <cruft/managers/vocabulary.hpp>

// The verbs and options of pnpm, yarn or bun. Each gives its own in its grammar.hpp.
namespace cruft::managers::frozen {

enum class action {
    other,    ///< A script's name, or a verb that runs the project's code.
    own_work, ///< It installs nothing, and may need the user's credentials.
    install,  ///< What the manifests want.
    add,
    update,
    remove,
    dedupe,
    keep_tree, ///< Rebuild, prune and the like. It goes by the lockfile, and is run as it was typed.
    run_tool,
    create,    ///< It runs the tool `create-NAME`.
    unguarded, ///< It may install, and cruft cannot tell what.
};

constexpr bool installs(action kind) {
    return kind != action::other && kind != action::own_work;
}

inline bool is_listed(std::string_view word, std::string_view list) {
    return !word.empty() && includes(split(list, ' '), word);
}

/// Each member is a list of words with blanks between them. A verb of two words has a plus between those.
struct grammar {
    std::string_view programs{};      ///< The names under which it is started,
    std::string_view tool_programs{}; ///< and those that stand for it with the first of `runs_tool`.

    std::string_view installs{}, frozen_installs{}, testing_installs{}, adds{}, updates{}, removes{},
        dedupes{}, keeps_tree{}, runs_tool{}, creates{}, unguarded{}, own_work{};
    std::string_view unguarded_with_operands{}; ///< Of its own work.
    std::string_view fetching_work{};   ///< Of its own work, what could build a git dependency and need not.
    std::string_view installing_work{}; ///< Of its own work, what ends with an install that can be left out.
    std::string_view deploys{};         ///< They unpack into the folder that is their operand.
    std::string_view global_linking{};  ///< They may note a folder among the global packages.
    std::string_view resolved_by_guard{}; ///< The last words of verbs that have no option for only resolving.
    std::string_view patches_folder = "patches";
    std::string_view runs_script{}, runs_command{};
    std::string_view runs_code_itself{}; ///< Verbs that win over a script of the same name.
    std::string_view choosing_options{}; ///< Their value names the workspace in which a script runs,
    std::string_view spreading_words{};  ///< and with these options or prefixes it may run in others.
    std::string_view
        unnaming_options{};           ///< Of those, the ones with which it may be no single script of theirs,
    std::string_view root_options{};  ///< and the ones that choose the project's root.
    std::string_view names_of_test{}; ///< Further verbs for the script `test`.
    bool installs_without_verb = false;
    bool takes_first_word = false;          ///< For its verb, even if that is an option's value.
    bool takes_leading_folder = false;      ///< A first word with a slash is the working directory.
    std::string_view prefixes{};            ///< Words that a verb follows,
    std::string_view named_prefixes{};      ///< those that a name and a verb follow,
    std::string_view global_prefixes{};     ///< and those that make it global.
    std::string_view running_other_verbs{}; ///< Verbs that have any other verb among their operands.
    std::string_view repeated_own_work{};   ///< Its own work that `foreach` may follow those verbs with,
    std::string_view repeating_flags{}, valued_repeating_options{}; ///< after these.

    std::string_view evaluating_options{};  ///< With these it runs code, and all other words are that code's.
    std::string_view flags{};               ///< Options without a value that often come before the verb.
    std::string_view valued_options{};      ///< Those whose value may be the next word,
    std::string_view optionally_valued{};   ///< those that take the next word unless it is an option,
    std::string_view valued_tool_options{}; ///< and those that have one only before a tool's name.
    std::string_view directory_options{};   ///< Those that change the working directory.
    std::string_view global_options{};
    std::string_view freezing_options{};   ///< They forbid a change of the lockfile,
    std::string_view unfreezing_options{}; ///< and these allow it where CI would not.
    std::string_view unsaving_options{};   ///< The lockfile is resolved, and not written.
    std::string_view resolving_options{};  ///< Those of an install that only bear on which versions it takes.
    std::string_view placing_options{};    ///< Those of any verb that bear on what is put in place, and how.
    std::string_view unpacking_options{};  ///< They do their work only if the command itself unpacks.
    std::string_view installing_options{}; ///< They turn the manager's own work into an install.
    std::string_view checking_options{};   ///< With these, it installs nothing new.
    std::string_view building_options{};   ///< Their values are packages whose scripts `add` approves.
    std::string_view refused_options{};    ///< With these, another tree could be installed than was judged.

    bool is_program(std::string_view name) const {
        return is_listed(name, programs) || is_listed(name, tool_programs);
    }

    bool takes_value(std::string_view option) const {
        return is_listed(option, valued_options) || is_listed(option, directory_options);
    }

    bool is_flag(std::string_view option) const {
        return option.starts_with("--no-") ||
               std::ranges::any_of(std::array{flags, global_options, freezing_options, placing_options},
                                   [&](std::string_view list) { return is_listed(option, list); });
    }

    action action_of(std::string_view verb) const {
        for (const auto& [list, kind] : {std::pair{installs, action::install},
                                         {frozen_installs, action::install},
                                         {testing_installs, action::install},
                                         {adds, action::add},
                                         {updates, action::update},
                                         {removes, action::remove},
                                         {dedupes, action::dedupe},
                                         {keeps_tree, action::keep_tree},
                                         {runs_tool, action::run_tool},
                                         {creates, action::create},
                                         {unguarded, action::unguarded},
                                         {own_work, action::own_work}})
            if (is_listed(verb, list))
                return kind;
        return action::other;
    }
};

} // namespace cruft::managers::frozen
