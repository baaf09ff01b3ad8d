#pragma once

#include <cruft/managers/frozen/install_support.hpp>
#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/project_code.hpp>
#include <cruft/managers/yarn_classic/dialect.hpp>
#include <cruft/managers/yarn_classic/read_lockfile.hpp>
#include <cruft/managers/yarn_classic/review.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::yarn_classic {

/// Both yarns call their lockfile yarn.lock. That of yarn 2 and later opens with its metadata.
inline bool has_berry_lockfile(const fs::path& root) {
    const auto head = read_head(root / "yarn.lock", 65536);
    return without_bom(head).starts_with("__metadata:") || contains(head, "\n__metadata:");
}

/// yarn 1 has no list of approvals: it runs every script but those of bundled packages.
class scripts final : public script_policy {
public:
    approval_matches listed(const graph&, package_id) const override { return {}; }
    bool runs(const graph& tree, package_id id) const override { return !tree[id].bundled_in; }
    std::optional<approval_entry> entry_for(const graph&, package_id) const override { return std::nullopt; }
};

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "yarn"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        // An empty one only tells a later yarn where the project's root is.
        const bool marks_root =
            is_file(root / ".yarnrc.yml") && trim(read_head(root / "yarn.lock", 64)).empty();
        return has_berry_lockfile(root) || marks_root ? std::nullopt
                                                      : first_lockfile(root, {"yarn.lock"}, chosen);
    }

    bool is_named_by(const wanted_package& declared_in_manifest) const override {
        return declared_in_manifest.name == name() && declared_in_manifest.spec.starts_with("1.");
    }

    lockfile read_lockfile(std::string text, const std::string& file,
                           const packages::project& project) const override {
        return yarn_classic::read_lockfile(std::move(text), file, project);
    }

    std::string_view locking_command() const override { return "yarn install --ignore-scripts"; }

    /// An .npmrc outranks yarn's own settings.
    registry_settings registries(const fs::path& root) const override {
        auto found = npm::npmrc_registries(root);
        found.public_registries = built_in_addresses({"npm", "yarn"}, "registry");
        if (const auto address = variable("YARN_REGISTRY"); address && !found.main)
            found.main = {*address};
        for (const fs::path& folder : {root, fs::path(variable("HOME").value_or(""))})
            if (!folder.empty())
                add_registries(folder, found);
        return found;
    }

    /// yarn 1 hands over to the program that either file names.
    script_map project_code(const fs::path& root) const override {
        script_map code;
        for (const auto& folder : folders_with_code(root))
            for (const auto& path : yarn_paths_in(folder))
                add_module(code, "yarn-path", root, seen_from(root, folder, path));
        return code;
    }

    std::unique_ptr<script_policy> scripts(const fs::path&, const lockfile&) const override {
        return std::make_unique<yarn_classic::scripts>();
    }

    const packages::install_support* as_install_support() const override {
        static const dialect speech;
        static const frozen::install_support support(*this, speech);
        return &support;
    }

    const packages::review_support* as_review_support() const override {
        static const review_support support;
        return &support;
    }

private:
    static void add_registries(const fs::path& folder, registry_settings& found) {
        for (const auto& [key, address] : settings_in(folder)) {
            if (is_one_of(key, {"registry", "--registry"}) && !found.main)
                found.main = {address};
            else if (key.starts_with('@') && key.ends_with(":registry"))
                found.scoped.try_emplace(std::string(before(key, ":")), registry_address{address});
        }
    }
};

} // namespace cruft::managers::yarn_classic
