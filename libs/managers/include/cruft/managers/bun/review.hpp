#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::bun {

class review_support final : public packages::review_support {
public:
    review_install install_in(const fs::path& root, const fs::path&) const override {
        review_install plan{.command = {"bun", "install"}, .building_options = {"--force"}};
        plan.unpacking_options = {"--ignore-scripts"};
        if (is_file(root / "bun.lock"))
            plan.command.emplace_back("--frozen-lockfile");
        return plan;
    }

    /// `bun test` is bun's own runner, whatever the project's script says.
    strings test_command() const override { return {"bun", "run", "test"}; }
};

} // namespace cruft::managers::bun
