#pragma once

#include <cruft/managers/all.hpp>
#include <cruft/managers/bun/manager.hpp>
#include <cruft/managers/npm/manager.hpp>
#include <cruft/managers/pnpm/manager.hpp>
#include <cruft/managers/yarn_berry/manager.hpp>
#include <cruft/managers/yarn_classic/manager.hpp>

namespace cruft::managers {

CRUFT_DECL std::span<const manager* const> all() {
    static const npm::manager npm_manager;
    static const pnpm::manager pnpm_manager;
    static const yarn_classic::manager yarn_classic_manager;
    static const yarn_berry::manager yarn_berry_manager;
    static const bun::manager bun_manager;
    static const auto list = std::to_array<const manager*>(
        {&npm_manager, &pnpm_manager, &yarn_classic_manager, &yarn_berry_manager, &bun_manager});
    return list;
}

} // namespace cruft::managers
