#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/managers/bun/dialect.hpp>
#include <cruft/managers/bun/read_lockfile.hpp>
#include <cruft/managers/bun/review.hpp>
#include <cruft/managers/bun/scanner.hpp>
#include <cruft/managers/bun/settings.hpp>
#include <cruft/managers/frozen/install_support.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::bun {

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "bun"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        return first_lockfile(root, {"bun.lock", "bun.lockb"}, chosen);
    }

    bool has_settings_in(const fs::path& root) const override { return is_file(root / "bunfig.toml"); }

    lockfile read_lockfile(std::string text, const std::string& file,
                           const packages::project& project) const override {
        if (file.ends_with(".lockb"))
            throw error(failure::bad_input, file, " is binary; write bun.lock with: ", locking_command());
        auto lock = bun::read_lockfile(std::move(text), file);
        const auto settings = read_toml_or_empty(project.root / "bunfig.toml");
        lock.format.installs_peers = !object_or_null(settings.root()["install"])["peer"].is_false();
        return lock;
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

    script_map project_code(const fs::path& root) const override {
        script_map code;
        add_scanner(code, root);
        auto folders = workspaces_of(root);
        folders.push_back(root);
        for (const auto& folder : folders)
            for (const auto& [name, text] : env_files_in(folder))
                if (steers(root, text))
                    add_code(code, "bun-env", (folder / name).lexically_relative(root).native(), text);
        return code;
    }

    std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile&) const override {
        return std::make_unique<bun::scripts>(root);
    }

    const packages::install_support* as_install_support() const override {
        static const dialect speech;
        static const frozen::install_support support(*this, speech);
        return &support;
    }

    const packages::review_support* as_review_support() const override {
        static const review_support support;
        return shim::real_program("bun") ? &support : nullptr;
    }
};

} // namespace cruft::managers::bun
