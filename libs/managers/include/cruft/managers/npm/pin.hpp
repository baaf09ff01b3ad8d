#pragma once

#include <cruft/managers/npm/install_context.hpp>
#include <cruft/packages/lockfile.hpp>

// Rewriting a command so that it can only install the tree that was resolved for it.
namespace cruft::managers::npm {

/// npm looks a named package up afresh, and a bare `npm install` would run the project's own scripts.
/// An update of a package that is not there does neither, and installs just what the lockfile says.
inline command_line lockfile_only_command(command_line line) {
    line.verb_word = "update";
    line.operands = {"cruft-keeps-the-judged-versions"};
    return line;
}

namespace detail {

inline std::string pinned_operand(const std::string& operand, const lockfile& lock) {
    const auto wanted = wanted_package::parse(operand);
    for (const auto& link : lock.packages.front().dependencies) {
        const auto& entry = lock.packages[link.target];
        if (entry.origin != source_of(wanted.spec) || (!wanted.name.empty() && link.name != wanted.name))
            continue;
        if (entry.origin == source::git &&
            git_reference::parse(entry.resolved).repository == git_reference::parse(wanted.spec).repository)
            return concat(link.name, '@', entry.resolved);
        if (entry.origin == source::registry)
            return link.name == entry.name ? entry.label() : concat(link.name, "@npm:", entry.label());
    }
    return operand;
}

} // namespace detail

/// The command to run once the resolved manifests and lockfile are in the project.
inline command_line pinned_command(const install_context& context, const lockfile& lock) {
    auto line = context.line;
    if (line.keeps_tree() || context.is_dry_run())
        return line;
    if (context.is_global()) {
        for (auto& operand : line.operands)
            operand = detail::pinned_operand(operand, lock);
        // There is no lockfile; this holds the rest to the metadata that the resolution has just cached.
        line.set("prefer-online", "false");
        line.set("prefer-offline", "true");
        return line;
    }
    if (!context.uses_lockfile())
        line.set("package-lock", "true");
    return context.runs_root_scripts() || context.removes_from_workspaces() ? line
                                                                            : lockfile_only_command(line);
}

} // namespace cruft::managers::npm
