#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/managers/commands.hpp>

// Under a policy, a command of pnpm, yarn or bun that is no install must not start one that no shim sees.
namespace cruft::managers {

inline constexpr std::string_view other_commands_guard =
#include <cruft/generated/other-commands-guard.inc>
    ;

namespace detail {

inline void set_all(environment& variables, const manager_traits::names& entries) {
    for (const auto entry : entries)
        variables.set(before(entry, "="), after(entry, "="));
}

/// It must outlast this process, which becomes the manager.
inline std::string preload_of_guard() {
    const auto file = cache_folder() / "other-commands-guard.cjs";
    if (read_if_present(file) != other_commands_guard) {
        make_folders(cache_folder(), 0700);
        write_file(file, other_commands_guard);
    }
    return concat(
        " --require=\"",
        replace_all(replace_all(real_path(file).value_or(file).native(), "\\", "\\\\"), "\"", "\\\""), '"');
}

} // namespace detail

/// `argv` starts with the manager, and `program` is its file.
inline environment guarded_for_other_command(environment variables, const strings& argv,
                                             const fs::path& program) {
    using manager_traits::every, manager_traits::traits;
    const auto name = after_last(argv.front(), "/");
    for (const auto entry : every<&traits::no_own_install_variables>())
        if (!is_one_of(variables.get(before(entry, "=")).value_or(""), {"false", "error"}))
            detail::set_all(variables, {entry});
    for (const auto* rules : grammars) {
        const auto verbs = rules->is_program(name)
                               ? parse_command_line(*rules, name, {argv.begin() + 1, argv.end()}).verb_words
                               : strings();
        if (!verbs.empty() && frozen::is_listed(verbs.back(), rules->fetching_work))
            detail::set_all(variables, every<&traits::no_script_variables>());
    }
    if (yarn_classic::grammar.is_program(name) ||
        (pnpm::grammar.is_program(name) && read_head(program, 2) == "#!")) {
        const auto preload = detail::preload_of_guard();
        variables.set("NODE_OPTIONS",
                      replace_all(variables.get("NODE_OPTIONS").value_or(""), preload, "") + preload);
    }
    return variables;
}

} // namespace cruft::managers
