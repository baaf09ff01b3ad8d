#pragma once

#include <cruft/managers/bun/read_lockfile.hpp>
#include <cruft/managers/bun/settings.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::bun {

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "bun"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        return first_lockfile(root, {"bun.lock", "bun.lockb"}, chosen);
    }

    lockfile read_lockfile(std::string text, const std::string& file, const project&) const override {
        if (file.ends_with(".lockb"))
            throw error(failure::bad_input, file, " is binary; write bun.lock with: ", locking_command());
        return bun::read_lockfile(std::move(text), file);
    }

    std::string_view locking_command() const override {
        return "bun install --save-text-lockfile --lockfile-only";
    }

    registry_settings registries(const fs::path& root) const override {
        auto found = npm::npmrc_registries(root);
        for (const char* name : {"HOME", "XDG_CONFIG_HOME"})
            if (const auto folder = variable(name))
                add_registries(fs::path(*folder) / ".bunfig.toml", true, found);
        if (!root.empty())
            add_registries(root / "bunfig.toml", false, found);
        if (const auto address = variable("BUN_CONFIG_REGISTRY"))
            found.main = {*address};
        return found;
    }

    std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile&) const override {
        return std::make_unique<bun::scripts>(root);
    }
};

} // namespace cruft::managers::bun
