#pragma once

#include <cruft/managers/all.hpp>

// The one way to tell which manager a project uses. Read `detect` first.
namespace cruft::managers {

struct detected_manager {
    const manager* used_manager = all().front(); ///< The one whose lockfile counts.
    std::optional<std::string> lockfile{};
    strings other_lockfiles{}; ///< Of other managers or versions, where package.json does not say which one
                               ///< counts.
    const manager* declared =
        nullptr; ///< By `packageManager` or by its settings, whatever lockfile there is.

    bool is_by_default() const { return !lockfile && declared == nullptr; }
};

/// `declared_in_manifest` is the project's `packageManager`, and `chosen` the name of a lockfile that the
/// user has picked.
inline detected_manager detect(const fs::path& root, const wanted_package& declared_in_manifest,
                               const std::optional<std::string>& chosen = {}) {
    std::vector<detected_manager> present;
    for (const auto* each : all())
        if (auto name = each->find_lockfile(root, chosen))
            present.push_back({each, std::move(name)});
    if (chosen && present.empty())
        throw error(failure::usage, root, " has no lockfile named \"", *chosen, '"');
    for (const auto& each : present)
        if (each.used_manager->name() == declared_in_manifest.name)
            return each;
    auto named = std::ranges::find_if(
        all(), [&](const manager* each) { return each->is_named_by(declared_in_manifest); });
    if (named == all().end() && present.empty())
        named = std::ranges::find_if(all(), [&](const manager* each) { return each->has_settings_in(root); });
    const auto* declared = named == all().end() ? nullptr : *named;
    if (present.empty())
        return {.used_manager = declared != nullptr ? declared : all().front(), .declared = declared};
    auto found = present.front();
    found.declared = declared;
    if (!chosen)
        found.other_lockfiles = found.used_manager->rival_lockfiles(root, found.lockfile.value());
    for (const auto& other : std::span(present).subspan(1))
        found.other_lockfiles.push_back(other.lockfile.value());
    return found;
}

/// For a project whose files do not tell yet. `name` is written as in `packageManager`.
inline detected_manager manager_named(const fs::path& root, const std::string& name) {
    for (const auto* each : all())
        if (each->is_named_by(wanted_package::parse(name)))
            return {.used_manager = each, .lockfile = each->find_lockfile(root, {}), .declared = each};
    throw error(failure::usage, "cruft knows no package manager named \"", name, '"');
}

/// The project with the lockfile that was detected, or with none.
inline graph load_graph(const packages::project& project, const detected_manager& found) {
    if (!found.lockfile)
        return {project, {}, std::nullopt};
    const auto path = project.root / *found.lockfile;
    return {project, found.used_manager->read_lockfile(read_file(path), path.native(), project),
            found.lockfile};
}

} // namespace cruft::managers
