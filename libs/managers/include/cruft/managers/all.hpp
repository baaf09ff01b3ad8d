#pragma once

#include <cruft/managers/bun/manager.hpp>
#include <cruft/managers/npm/manager.hpp>
#include <cruft/managers/pnpm/manager.hpp>
#include <cruft/managers/yarn_berry/manager.hpp>
#include <cruft/managers/yarn_classic/manager.hpp>

// The managers that cruft knows, and the one way to tell which of them a project uses.
namespace cruft::managers {

/// In the order in which their lockfiles are preferred. The first is the one that comes with Node.
inline std::span<const manager* const> all() {
    static const npm::manager npm_manager;
    static const pnpm::manager pnpm_manager;
    static const yarn_classic::manager yarn_classic_manager;
    static const yarn_berry::manager yarn_berry_manager;
    static const bun::manager bun_manager;
    static const std::array<const manager*, 5> list{&npm_manager, &pnpm_manager, &yarn_classic_manager,
                                                    &yarn_berry_manager, &bun_manager};
    return list;
}

struct detected_manager {
    const manager* used = all().front();
    std::optional<std::string> lockfile{};
    strings other_lockfiles{}; ///< Of other managers, where package.json does not say which one counts.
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
    if (present.empty()) {
        const auto named =
            std::ranges::find_if(all(), [&](const manager* each) { return each->is_named_by(pinned); });
        return {named == all().end() ? all().front() : *named};
    }
    for (const auto& other : std::span(present).subspan(1))
        present.front().other_lockfiles.push_back(other.lockfile.value());
    return present.front();
}

/// The project with the lockfile that was detected, or with none.
inline graph load_graph(const project& owner, const detected_manager& found) {
    if (!found.lockfile)
        return {owner, {}, std::nullopt};
    const auto path = owner.root / *found.lockfile;
    return {owner, found.used->read_lockfile(read_file(path), path.native(), owner), found.lockfile};
}

} // namespace cruft::managers
