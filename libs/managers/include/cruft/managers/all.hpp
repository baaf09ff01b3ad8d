#pragma once

#include <cruft/core/separate_compilation.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

#include <span>

// The managers that cruft knows, and the one way to tell which of them a project uses.
namespace cruft::managers {

/// In the order in which their lockfiles are preferred. The first is the one that comes with Node.
CRUFT_DECL std::span<const manager* const> all();

struct detected_manager {
    const manager* used = all().front(); ///< The one whose lockfile counts.
    std::optional<std::string> lockfile{};
    strings other_lockfiles{}; ///< Of other managers, where package.json does not say which one counts.
    const manager* declared =
        nullptr; ///< By `packageManager` or by its settings, whatever lockfile there is.

    bool is_by_default() const { return !lockfile && declared == nullptr; }
};

/// `pinned` is the project's `packageManager`, and `chosen` the name of a lockfile that the user has picked.
inline detected_manager detect(const fs::path& root, const wanted_package& pinned,
                               const std::optional<std::string>& chosen = {}) {
    std::vector<detected_manager> present;
    for (const auto* each : all())
        if (auto name = each->find_lockfile(root, chosen))
            present.push_back({each, std::move(name)});
    if (chosen && present.empty())
        throw error(failure::usage, root, " has no lockfile named \"", *chosen, '"');
    for (const auto& each : present)
        if (each.used->name() == pinned.name)
            return each;
    auto named = std::ranges::find_if(all(), [&](const manager* each) { return each->is_named_by(pinned); });
    if (named == all().end() && present.empty())
        named = std::ranges::find_if(all(), [&](const manager* each) { return each->has_settings_in(root); });
    const auto* declared = named == all().end() ? nullptr : *named;
    if (present.empty())
        return {.used = declared != nullptr ? declared : all().front(), .declared = declared};
    auto found = present.front();
    found.declared = declared;
    for (const auto& other : std::span(present).subspan(1))
        found.other_lockfiles.push_back(other.lockfile.value());
    return found;
}

/// The project with the lockfile that was detected, or with none.
inline graph load_graph(const project& owner, const detected_manager& found) {
    if (!found.lockfile)
        return {owner, {}, std::nullopt};
    const auto path = owner.root / *found.lockfile;
    return {owner, found.used->read_lockfile(read_file(path), path.native(), owner), found.lockfile};
}

} // namespace cruft::managers

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/managers/impl/all.hpp>
#endif
