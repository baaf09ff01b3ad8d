#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::pnpm {

class review_support final : public packages::review_support {
public:
    review_install install_in(const fs::path& root, const fs::path&) const override {
        review_install plan{.command = {"pnpm", "install"}, .building_options = {"--force"}};
        plan.unpacking_options = {"--ignore-scripts", "--ignore-pnpmfile"};
        plan.writes = {root / "node_modules/.pnpm-config", root / "pnpm-workspace.yaml"};
        if (is_file(root / "pnpm-lock.yaml"))
            plan.command.emplace_back("--frozen-lockfile");
        return plan;
    }

    std::optional<strings> workspace_tests(const fs::path& root, const manifest&) const override {
        if (!has_own_workspaces(root))
            return std::nullopt;
        return strings{"pnpm", "--recursive", "--if-present", "test"};
    }

    bool has_own_workspaces(const fs::path& root) const override {
        return is_file(root / "pnpm-workspace.yaml");
    }
};

} // namespace cruft::managers::pnpm
