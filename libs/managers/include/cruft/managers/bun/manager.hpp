#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/managers/bun/dialect.hpp>
#include <cruft/managers/bun/read_lockfile.hpp>
#include <cruft/managers/bun/review.hpp>
#include <cruft/managers/bun/settings.hpp>
#include <cruft/managers/frozen/install_support.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/managers/project_code.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::bun {

/// All that decides what bun loads for a package's name: what is installed under it, and the settings that
/// can lead it elsewhere.
inline std::string digest_of_package(const fs::path& root, const std::string& name) {
    const auto own = load_manifest(root).value_or(manifest());
    std::set<std::string> parts{own.name == name ? read_file(root / "package.json") : ""};
    for (const auto& each : own.dependencies)
        if (each.wanted.name == name)
            parts.insert(each.wanted.spec);
    const auto add = [&](const fs::path& file, const fs::path& base) {
        if (is_file(file))
            parts.insert(concat(file.lexically_relative(base), ' ', sha256().add(read_file(file)).hex()));
    };
    for (const auto& entry : visible_entries_of(root))
        if (is_one_of(entry.filename().native().substr(0, 8), {"tsconfig", "jsconfig"}))
            add(entry, root);
    const auto place = root / "node_modules" / name;
    for (const auto& entry : visible_entries_of(place.parent_path()))
        if (entry.stem() == place.filename())
            add(entry, root);
    if (const auto folder = real_path(place); folder && is_folder(*folder))
        walk_tree(*folder, {[&](const fs::path& path, entry_kind, int) {
            add(path, *folder);
            return next_step::enter;
        }});
    return join(strings(parts.begin(), parts.end()), "\n");
}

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
        const auto file = read_toml_or_empty(root / "bunfig.toml");
        const auto scanner =
            object_or_null(object_or_null(file.root()["install"])["security"])["scanner"].text_if_string();
        add_code_file(code, "bun-scanner", root, scanner);
        if (code.empty() && !scanner.empty())
            add_code(code, "bun-scanner", scanner, digest_of_package(root, std::string(scanner)));
        auto folders = workspaces_of(root);
        folders.push_back(root);
        for (const auto& folder : folders)
            for (const auto& [name, text] : env_files_in(folder))
                if (sets_steering_variable(text))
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
