#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/managers/commands.hpp>
#include <cruft/managers/node_options.hpp>
#include <cruft/managers/npm/closing_install.hpp>
#include <cruft/packages/project.hpp>

// Under a policy, a command of pnpm, yarn or bun that is no install must not start one that no shim sees.
namespace cruft::managers {

inline constexpr std::string_view other_commands_guard =
#include <cruft/generated/other-commands-guard.inc>
    ;

inline constexpr std::string_view no_install_plugin =
#include <cruft/generated/no-install-plugin.inc>
    ;

inline constexpr std::string_view own_modules_guard =
#include <cruft/generated/own-modules-guard.inc>
// In the same file, since each preload costs every thread of the manager some time.
#include <cruft/generated/copy-guard.inc>
    ;

namespace detail {

inline constexpr const char* own_modules_file = "own-modules-guard.cjs";

inline void set_all(environment& variables, const manager_traits::names& entries) {
    for (const auto entry : entries)
        variables.set(before(entry, "="), after(entry, "="));
}

/// It must outlast this process, which becomes the manager.
inline fs::path file_of_guard(const char* name, std::string_view source) try {
    const auto file = cache_folder() / name;
    if (read_if_present(file) != source) {
        make_folders(cache_folder(), 0700);
        write_file(file, source);
    }
    return real_path(file).value_or(file);
} catch (const error&) {
    // yarn works without a home that can be written, as in many containers.
    static const temporary_folder spare("cruft-guard");
    write_file(spare.path() / name, source);
    return spare.path() / name;
}

/// bun adds the words of this variable to its own. Only running code takes this one.
inline constexpr std::string_view bun_options = "BUN_OPTIONS", no_fetching = " --no-install";

/// Only an install reads this one, and fails on it. So does one that gets past the shims, as under `--bun`.
inline constexpr std::string_view no_installing =
    " --omit=cruft-cannot-judge-this-install-so-run-it-yourself";

/// Every file that bun might take its settings from. It takes its options after `run` too, so any word
/// counts.
inline std::vector<fs::path> bun_settings_for(strings words, std::string_view further_options) {
    std::ranges::copy(bun::words_of_options(further_options), std::back_inserter(words));
    strings folders{"."}, names{"bunfig.toml"};
    for (auto word = words.begin(); word != words.end(); ++word) {
        const auto option = before(*word, "=");
        auto value = std::string(after(*word, "="));
        if (option == *word && word + 1 != words.end())
            value = word[1];
        if (option == "--cwd")
            folders.push_back(value);
        else if (is_one_of(option, {"-c", "--config"}))
            names.push_back(value);
        else if (word->starts_with("-c"))
            names.push_back(word->substr(2));
    }
    std::vector<fs::path> files;
    for (const auto& folder : folders)
        for (const auto& name : names)
            if (const auto file = normal_path(name, normal_path(folder)); is_file(file))
                add_once(files, file);
    return files;
}

/// A `-c` may be the script's own option, and then names a file of any other kind.
inline bool turns_fetching_on(const fs::path& file) {
    const auto text = read_file(file);
    if (!contains(text, "auto") && !contains(text, "\\u"))
        return false;
    try {
        const auto settings = file.extension() == ".toml"
                                  ? read_toml_or_empty(file)
                                  : parse_json(text, file.native(), json_dialect::with_comments);
        const document_node chosen =
            packages::object_or_null(packages::object_or_null(settings.root())["install"])["auto"];
        return chosen && !chosen.is_false() && chosen.text_if_string() != "disable";
    } catch (const error&) {
        if (file.extension() == ".toml")
            throw;
        return contains(before(after(text, "install"), "}"), "auto") && trim(text).starts_with('{');
    }
}

/// bun would take it for its verb, in the place of the one that cruft has seen.
inline void refuse_command_among_options(const environment& variables) {
    const auto words = bun::words_of_options(variables.get(bun_options).value_or(""));
    if (!words.empty() &&
        (!words.front().starts_with('-') || installs(parse_command_line(bun::grammar, "bun", words).kind)))
        throw error(failure::blocked, bun_options,
                    " holds a command, which cruft cannot judge there. Keep only options in it");
}

/// Where there is no node_modules, bun fetches what a program imports. Its settings win over the option.
inline void keep_bun_from_fetching(environment& variables, const strings& argv) {
    for (const auto& file : bun_settings_for(argv, variables.get(bun_options).value_or("")))
        if (turns_fetching_on(file))
            throw error(failure::blocked, file,
                        " has bun fetch packages while a program runs, where cruft cannot judge them. "
                        "Delete install.auto there, and install them with bun add");
    variables.set(bun_options, concat(variables.get(bun_options).value_or(""), no_fetching));
}

} // namespace detail

/// For a manager that runs outside the sandbox, so that no package's code gets into it.
inline environment without_foreign_modules(environment variables, std::string_view manager,
                                           const fs::path& project) {
    variables = holding_back_preloads(std::move(variables), project);
    if (const auto name = after_last(manager, "/"); has_grammar(name) && !bun::grammar.is_program(name))
        preload_into_node(variables, detail::file_of_guard(detail::own_modules_file, own_modules_guard));
    return variables;
}

/// That guard cannot be read in a sandbox.
inline environment without_guard_of_modules(environment variables) {
    auto words = detail::node_options_in(variables.get("NODE_OPTIONS").value_or(""));
    if (std::erase_if(words, [](const std::string& word) {
            return word.ends_with(concat('/', detail::own_modules_file, '"'));
        }) == 0)
        return variables;
    variables.unset_if([](std::string_view name) { return name == "NODE_OPTIONS"; });
    if (!words.empty())
        variables.set("NODE_OPTIONS", join(words, " "));
    return variables;
}

/// bun then runs a script by itself, and starts no shell in whose place cruft could confine it.
inline void require_system_shell(const strings& argv, const fs::path& root) {
    const auto runs_scripts = [](const std::string& word) {
        return is_one_of(word, {"pack", "version", "publish"});
    };
    if (!bun::grammar.is_program(after_last(argv.front(), "/")) || std::ranges::none_of(argv, runs_scripts))
        return;
    auto files = detail::bun_settings_for(argv, variable("BUN_OPTIONS").value_or(""));
    for (const auto& file :
         {root / "bunfig.toml", packages::nearest_package(fs::current_path()) / "bunfig.toml",
          home_folder() / ".bunfig.toml", settings_folder().parent_path() / ".bunfig.toml"})
        add_once(files, file);
    for (const auto& file : files) {
        const bool is_toml = file.extension() == ".toml";
        const auto settings = read_toml_or_empty(is_toml ? file : "/nonexistent");
        if (is_toml ? packages::object_or_null(settings.root()["run"])["shell"].text_if_string() == "bun"
                    : contains(read_file(file), "shell"))
            throw error(failure::blocked, file,
                        " has bun run scripts in its own shell, where cruft cannot confine them. Delete "
                        "run.shell there for this command");
    }
}

/// An outer bun's guard would spoil an install.
inline environment without_inherited_guard(environment variables) {
    const auto options = variables.get(detail::bun_options).value_or("");
    const auto own = replace_all(replace_all(options, detail::no_installing, ""), detail::no_fetching, "");
    if (own != options) {
        variables.unset_if([](std::string_view name) { return name == detail::bun_options; });
        if (!own.empty())
            variables.set(detail::bun_options, own);
    }
    return variables;
}

/// Whether the manager would end the command with an install, which `without_own_installs` leaves out.
inline bool ends_with_install(const strings& argv) {
    const auto name = after_last(argv.front(), "/");
    if (name == "npm")
        return npm::command_with_closing_install({argv.begin() + 1, argv.end()}) == "init";
    return std::ranges::any_of(grammars, [&](const auto* rules) {
        const auto verbs = rules->is_program(name)
                               ? parse_command_line(*rules, name, {argv.begin() + 1, argv.end()}).verb_words
                               : strings();
        return !verbs.empty() && frozen::is_listed(verbs.back(), rules->installing_work);
    });
}

/// `argv` starts with the manager.
inline environment without_own_installs(environment variables, const strings& argv) {
    using manager_traits::every, manager_traits::traits;
    const auto name = after_last(argv.front(), "/");
    manager_traits::turn_off_own_installs(variables);
    if (ends_with_install(argv))
        detail::set_all(variables, every<&traits::no_unpacking_variables>());
    for (const auto* rules : grammars) {
        if (!rules->is_program(name))
            continue;
        const auto line = parse_command_line(*rules, name, {argv.begin() + 1, argv.end()});
        if (!line.verb_words.empty() && frozen::is_listed(line.verb_words.back(), rules->fetching_work))
            detail::set_all(variables, every<&traits::no_script_variables>());
        if (rules == &yarn_berry::grammar && line.kind == frozen::action::own_work &&
            includes(line.verb_words, "init")) {
            const auto file = detail::file_of_guard("no-install-plugin.cjs", no_install_plugin);
            const auto others = variables.get("YARN_PLUGINS");
            variables.set("YARN_PLUGINS", others ? concat(*others, ';', file) : file.native());
        }
        if (rules == &bun::grammar)
            detail::refuse_command_among_options(variables);
        if (rules == &bun::grammar && line.kind == frozen::action::other)
            detail::keep_bun_from_fetching(variables, argv);
    }
    return variables;
}

/// The same outside a sandbox, where it must build nothing either. `program` is the manager's file.
inline environment guarded_for_other_command(environment variables, const strings& argv,
                                             const fs::path& program) {
    const auto name = after_last(argv.front(), "/");
    if (yarn_classic::grammar.is_program(name) ||
        (pnpm::grammar.is_program(name) && read_head(program, 2) == "#!"))
        preload_into_node(variables, detail::file_of_guard("other-commands-guard.cjs", other_commands_guard));
    variables = without_own_installs(std::move(variables), argv);
    if (const auto options = variables.get(detail::bun_options).value_or("");
        options.ends_with(detail::no_fetching))
        variables.set(detail::bun_options, concat(options, detail::no_installing));
    return variables;
}

} // namespace cruft::managers
