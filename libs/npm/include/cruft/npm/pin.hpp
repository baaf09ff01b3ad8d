#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/range.hpp>
#include <cruft/npm/request.hpp>

// Rewriting a command so that it can only install the tree that was resolved for it.
namespace cruft::npm {

namespace detail {

inline bool answers(const edge& link, const package& entry, const wanted_package& wanted) {
    if (entry.from != source_of(wanted.spec) || (!wanted.name.empty() && link.name != wanted.name))
        return false;
    if (entry.from == source::git)
        return git_reference::parse(entry.resolved).repository ==
               git_reference::parse(wanted.spec).repository;
    const auto limits = range::parse(wanted.real().spec);
    const auto found = version::parse(entry.version);
    return entry.from == source::registry && entry.name == wanted.real().name && found &&
           (!limits || is_one_of(wanted.real().spec, {"", "*"}) || limits->admits(*found));
}

/// npm looks an operand up afresh even when the lockfile has it, unless it names one version or commit.
inline std::string pinned_operand(const std::string& operand, const lockfile& tree, const project& owner) {
    const auto wanted = wanted_package::parse(operand);
    // npm refuses a spec that differs from the project's override for that package.
    if (std::ranges::count(owner.top().overrides, wanted.name, &wanted_package::name) != 0)
        return operand;
    const edge* best = nullptr;
    for (const auto& importer : tree.packages) {
        if (importer.from != source::local || owner.member_at(importer.place) == nullptr)
            continue;
        for (const auto& link : importer.dependencies)
            if (answers(link, tree.packages[link.target], wanted) &&
                (best == nullptr || version::parse(tree.packages[link.target].version) >
                                        version::parse(tree.packages[best->target].version)))
                best = &link;
    }
    if (best == nullptr)
        return operand;
    const auto& entry = tree.packages[best->target];
    if (entry.from == source::git)
        return concat(best->name, '@', entry.resolved);
    return best->name == entry.name ? entry.label() : concat(best->name, "@npm:", entry.label());
}

} // namespace detail

/// The command to run once the resolved lockfile is in the project. It leaves package.json to the caller.
inline command_line pinned_command(const install_request& request, const lockfile& tree) {
    auto line = request.line;
    if (line.is_clean_install())
        return line;
    if (!request.is_global() && !request.uses_lockfile())
        line.set("package-lock", "true");
    if (line.action == verb::update) {
        // An update of a package that is not there installs what the lockfile says, and nothing newer.
        line.operands = {"cruft-keeps-the-judged-versions"};
    } else if (!line.operands.empty()) {
        for (auto& operand : line.operands)
            operand = detail::pinned_operand(operand, tree, request.owner);
        line.set("save", "false");
        // A global install has no lockfile; this holds it to the metadata that the resolution has just
        // cached.
        line.set("prefer-online", "false");
        line.set("prefer-offline", "true");
    }
    return line;
}

} // namespace cruft::npm
