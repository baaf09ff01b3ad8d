#pragma once

#include <cruft/managers/frozen/install_support.hpp>
#include <cruft/managers/project_code.hpp>
#include <cruft/managers/yarn_berry/dialect.hpp>
#include <cruft/managers/yarn_berry/plug_and_play.hpp>
#include <cruft/managers/yarn_berry/read_lockfile.hpp>
#include <cruft/managers/yarn_berry/review.hpp>
#include <cruft/managers/yarn_berry/settings.hpp>
#include <cruft/managers/yarn_classic/manager.hpp>

namespace cruft::managers::yarn_berry {

inline std::optional<version> version_in(const packages::project& project) {
    const auto& named = project.top().package_manager;
    if (named.name == "yarn")
        return version::parse(named.spec);
    return first_document(read_yaml_or_empty(project.root / ".yarnrc.yml"))["yarnPath"]
               ? std::nullopt
               : version_of_command("yarn");
}

/// With `enableConstraintsChecks`, each install runs them.
inline void add_constraints(script_map& code, const fs::path& root) {
    strings switches{variable("YARN_ENABLE_CONSTRAINTS_CHECKS").value_or("")},
        files{"yarn.config.cjs", "constraints.pro"};
    auto folders = yarn_classic::folders_with_code(root);
    folders.push_back(real_home());
    for (const auto& folder : folders) {
        const auto stream = read_yaml_or_empty(folder / ".yarnrc.yml");
        frozen::append(switches,
                       yarn_classic::texts_of_setting(first_document(stream), "enableConstraintsChecks"));
        for (const auto& path : yarn_classic::texts_of_setting(first_document(stream), "constraintsPath"))
            for (const auto& meant : meanings_of(path, folder))
                add_once(files, yarn_classic::seen_from(root, folder, meant));
    }
    if (!std::ranges::all_of(switches, [](const std::string& each) {
            return is_one_of(each, {"", "false", "0"});
        }))
        for (const auto& file : files)
            add_module(code, "yarn-constraints", root, file);
}

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "yarn"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        return yarn_classic::has_berry_lockfile(root) ? first_lockfile(root, {"yarn.lock"}, chosen)
                                                      : std::nullopt;
    }

    bool is_named_by(const wanted_package& declared_in_manifest) const override {
        return declared_in_manifest.name == name() && !declared_in_manifest.spec.starts_with("1.");
    }

    bool has_settings_in(const fs::path& root) const override { return is_file(root / ".yarnrc.yml"); }

    lockfile read_lockfile(std::string text, const std::string& file,
                           const packages::project& project) const override {
        auto lock = yarn_berry::read_lockfile(std::move(text), file, project);
        if (parse_number<int>(lock.version).value_or(0) < 7 && version_in(project) >= version{{4, 0, 0}, "0"})
            lock.doubts.emplace_back("yarn 4 asks the registry anew for what each package in a lockfile of "
                                     "this version depends on");
        return lock;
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

    script_map project_code(const fs::path& root) const override {
        script_map code;
        for (const auto& folder : yarn_classic::folders_with_code(root)) {
            const auto add = [&](const char* kind, std::string_view path) {
                for (const auto& meant : meanings_of(path, folder))
                    add_module(code, kind, root, yarn_classic::seen_from(root, folder, meant));
            };
            for (const auto& path : yarn_classic::yarn_paths_in(folder))
                add("yarn-path", path);
            const auto stream = read_yaml_or_empty(folder / ".yarnrc.yml");
            for (const document_node plugin : first_document(stream)["plugins"].elements())
                add("yarn-plugins",
                    (plugin.is(node_kind::object) ? plugin["path"] : plugin).text_if_string());
        }
        add_constraints(code, root);
        return code;
    }

    std::vector<installed_copy> copies_outside_modules(const packages::project& project) const override {
        return plug_and_play_copies(project);
    }

    std::vector<release> bundled_in(const installed_copy& copy) const override {
        return yarn_berry::bundled_in(copy.folder);
    }

    std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile& lock) const override {
        return std::make_unique<yarn_berry::scripts>(root, lock);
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
};

} // namespace cruft::managers::yarn_berry
