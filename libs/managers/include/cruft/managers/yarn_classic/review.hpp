#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::yarn_classic {

class review_support final : public packages::review_support {
public:
    review_install install_in(const fs::path& root, const fs::path& scratch) const override {
        // For root, its cache would be in /usr/local/share, whatever the home folder is.
        review_install plan{.command = {"yarn", "install"},
                            .more_options = {concat("--cache-folder=", scratch)}};
        plan.unpacking_options = {"--ignore-scripts"};
        plan.building_options = {"--force"};
        plan.writes = {scratch, root / ".pnp.js"};
        if (is_file(root / "yarn.lock"))
            plan.command.emplace_back("--frozen-lockfile");
        return plan;
    }

    /// It looks for settings in every folder above the project, and dies on one that it may not read.
    strings fit_for_sandbox(strings command) const override {
        command.insert(command.begin() + 1, "--no-default-rc");
        return command;
    }
};

} // namespace cruft::managers::yarn_classic
