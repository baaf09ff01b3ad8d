#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::yarn_berry {

class review_support final : public packages::review_support {
public:
    review_install install_in(const fs::path& root, const fs::path&) const override {
        review_install plan{.command = {"yarn", "install"}};
        plan.unpacking_options = {"--mode=skip-build"};
        plan.writes = {root / ".pnp.cjs", root / ".pnp.js", root / ".pnp.loader.mjs"};
        if (is_file(root / "yarn.lock"))
            plan.command.emplace_back("--frozen-lockfile");
        return plan;
    }
};

} // namespace cruft::managers::yarn_berry
