#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/shim/changes.hpp>
#include <cruft/shim/status.hpp>

// Plans and the shims' state, for a person.
namespace cruft::shim {

inline void print(const console& out, const plan& steps, bool dry_run) {
    if (steps.empty())
        out.line("Nothing to change.");
    else
        out.line(dry_run ? "Dry run. These changes would be made:" : "Changed:");
    for (const auto& step : steps)
        out.line("  ", padded(before(name_of(step.what), "-"), 7), step.path,
                 styled{tone::faint, concat("  (", step.purpose, ')')});
}

inline void print(const console& out, const status& found) {
    auto colour = found.overall == state::partial ? tone::bad : tone::warning;
    if (found.overall == state::active_current_shell)
        colour = tone::good;
    out.line("Shims: ", styled{colour, std::string(name_of(found.overall))},
             found.profile ? concat(", policy ", name_of(*found.profile)) : "");
    for (const auto& command : found.commands) {
        const auto real = command.real ? command.real->native() : "not found";
        const auto* otherwise = command.real ? ", not through cruft" : "";
        out.line("  ", padded(command.name + ' ', 8), real,
                 command.through_cruft ? ", through cruft" : otherwise);
    }
    if (found.manager && found.manager->refusal)
        out.line("  This project's installs by ", found.manager->name,
                 " are refused: ", *found.manager->refusal);
    else if (found.manager && found.overall != state::inactive)
        out.line("  This project's installs by ", found.manager->name,
                 found.manager->guards_installs ? " are judged and confined" : " are not guarded");
    for (const auto& profile : found.profiles)
        out.line("  PATH block in ", profile);
    for (const auto& problem : found.problems)
        out.line("  ", styled{tone::bad, "problem: "}, problem);
}

inline strings next_steps(const status& found) {
    if (found.unshimmed_login && found.overall != state::partial)
        return {concat("A login shell reads ", *found.unshimmed_login,
                       ", and may get no shims. To add them there: ", found.install_command)};
    switch (found.overall) {
    case state::inactive:
        return {concat("To send ", managed_commands_in_words(), " through cruft: cruft-wrap install")};
    case state::partial: {
        auto steps = found.manual_steps;
        steps.insert(steps.end(), {"To repair the shims: " + found.install_command,
                                   "To remove what is left of them: cruft-unwrap"});
        return steps;
    }
    case state::active_next_shell:
        return {concat("Open a new shell, or run: ", found.path_command),
                "If a new shell is no different, something later in its profile (nvm, fnm, asdf, Volta, "
                "Homebrew) "
                "puts its own folder first: move cruft's block below it."};
    case state::active_current_shell:
        for (const auto& each : found.commands)
            if (!each.through_cruft)
                return {concat(each.name, " does not go through cruft here. Run: ", found.install_command,
                               " && ", found.path_command)};
    }
    return {};
}

} // namespace cruft::shim
