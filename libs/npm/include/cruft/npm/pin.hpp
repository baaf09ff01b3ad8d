#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/request.hpp>

// Rewriting a command so that it can only install the tree that was resolved for it.
namespace cruft::npm {

/// npm looks a named package up afresh, and a bare `npm install` would run the project's own scripts.
/// An update of a package that is not there does neither, and installs just what the lockfile says.
inline command_line lockfile_only_command(command_line line) {
    line.verb_word = "update";
    line.operands = {"cruft-keeps-the-judged-versions"};
    return line;
}

namespace detail {

inline std::string pinned_operand(const std::string& operand, const lockfile& tree) {
    const auto wanted = wanted_package::parse(operand);
    for (const auto& link : tree.packages.front().dependencies) {
        const auto& entry = tree.packages[link.target];
        if (entry.from != source_of(wanted.spec) || (!wanted.name.empty() && link.name != wanted.name))
            continue;
        if (entry.from == source::git &&
            git_reference::parse(entry.resolved).repository == git_reference::parse(wanted.spec).repository)
            return concat(link.name, '@', entry.resolved);
        if (entry.from == source::registry)
            return link.name == entry.name ? entry.label() : concat(link.name, "@npm:", entry.label());
    }
    return operand;
}

} // namespace detail

/// The command to run once the resolved manifests and lockfile are in the project.
inline command_line pinned_command(const install_request& request, const lockfile& tree) {
    auto line = request.line;
    if (line.keeps_tree() || request.is_dry_run())
        return line;
    if (request.is_global()) {
        for (auto& operand : line.operands)
            operand = detail::pinned_operand(operand, tree);
        // There is no lockfile; this holds the rest to the metadata that the resolution has just cached.
        line.set("prefer-online", "false");
        line.set("prefer-offline", "true");
        return line;
    }
    if (!request.uses_lockfile())
        line.set("package-lock", "true");
    return request.runs_root_scripts() ? line : lockfile_only_command(line);
}

} // namespace cruft::npm
