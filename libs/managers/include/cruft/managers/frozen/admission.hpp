#pragma once

#include <cruft/managers/frozen/installer.hpp>
#include <cruft/packages/range.hpp>

namespace cruft::managers::frozen {

inline void require_known_version(const command_context& context) {
    const auto known = context.speech.known_versions();
    if (!context.number || !range::parse(known).value().admits(*context.number))
        throw error(failure::unavailable, "cruft knows how ", context.owner.name(),
                    " runs install scripts in the versions ", known, ", and this ",
                    context.number ? "is " + context.number->text() : "one does not tell its version",
                    ". Move to one of those, as with `packageManager` in package.json");
}

inline std::unique_ptr<packages::installer> installer_for(const command_context& context) {
    const auto name = context.owner.name();
    const auto& line = context.line;
    require_known_version(context);
    if (line.kind == action::unguarded)
        throw error(failure::blocked, "cruft cannot tell what this command of ", name,
                    " would install; use a plain install, add or update, and write each option before it as "
                    "--name=value");
    // A command that goes by the lockfile is run as it was typed, and its options are its own.
    if (const auto* refused = line.find(context.speech.words().refused_options);
        refused != nullptr && (line.kind != action::keep_tree ||
                               is_listed(refused->name, context.speech.words().installing_options)))
        throw error(failure::usage, "cruft cannot judge an install by ", name, " that has the option ",
                    refused->name);
    for (const auto& each : line.arguments)
        if (context.speech.is_hooks_own(each.name))
            throw error(failure::usage, "cruft cannot guard an install by ", name, " that has the option ",
                        each.name);
    if (const auto setting = context.speech.refused_setting(context); setting && !line.is_global)
        throw error(failure::unavailable, "cruft cannot judge an install by ", name, " that has the setting ",
                    *setting);
    return std::make_unique<installer>(context);
}

} // namespace cruft::managers::frozen
