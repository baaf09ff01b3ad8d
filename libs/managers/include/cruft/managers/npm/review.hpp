#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::npm {

class review_support final : public packages::review_support {
public:
    review_install install_in(const fs::path& root, const fs::path&) const override {
        const bool is_locked = is_file(root / "package-lock.json") || is_file(root / "npm-shrinkwrap.json");
        review_install plan{{"npm", is_locked ? "ci" : "install", "--no-audit", "--no-fund"}};
        if (!is_locked)
            plan.resolving_options = {"--package-lock-only", "--package-lock", "--ignore-scripts"};
        return plan;
    }

    std::optional<strings> workspace_tests(const fs::path&, const manifest& content) const override {
        if (content.workspaces.empty())
            return std::nullopt;
        return strings{"npm", "test", "--workspaces", "--if-present"};
    }
};

} // namespace cruft::managers::npm
