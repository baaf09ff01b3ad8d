#pragma once

#include <cruft/managers/yarn_berry/read_lockfile.hpp>
#include <cruft/managers/yarn_berry/review.hpp>
#include <cruft/managers/yarn_berry/settings.hpp>
#include <cruft/managers/yarn_classic/manager.hpp>

namespace cruft::managers::yarn_berry {

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "yarn"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        return yarn_classic::has_berry_lockfile(root) ? first_lockfile(root, {"yarn.lock"}, chosen)
                                                      : std::nullopt;
    }

    bool is_named_by(const wanted_package& pinned) const override {
        return pinned.name == name() && !pinned.spec.starts_with("1.");
    }

    bool has_settings_in(const fs::path& root) const override { return is_file(root / ".yarnrc.yml"); }

    lockfile read_lockfile(std::string text, const std::string& file, const project& owner) const override {
        return yarn_berry::read_lockfile(std::move(text), file, owner);
    }

    std::string_view locking_command() const override { return "yarn install --mode=update-lockfile"; }

    /// yarn reads no .npmrc, but where it is told nothing, npm's settings are the best word of what can be
    /// reached.
    registry_settings registries(const fs::path& root) const override {
        auto found = npm::npmrc_registries(root);
        if (const auto home = variable("HOME"))
            add_registries(*home, true, found);
        if (!root.empty())
            add_registries(root, false, found);
        if (const auto address = variable("YARN_NPM_REGISTRY_SERVER"))
            found.main = {*address};
        return found;
    }

    std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile& lock) const override {
        return std::make_unique<yarn_berry::scripts>(root, lock);
    }

    const packages::review_support* reviews() const override {
        static const review_support support;
        return &support;
    }
};

} // namespace cruft::managers::yarn_berry
