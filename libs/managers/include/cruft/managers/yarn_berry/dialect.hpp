#pragma once

#include <cruft/managers/yarn_berry/grammar.hpp>
#include <cruft/managers/yarn_berry/settings.hpp>
#include <cruft/managers/yarn_classic/dialect.hpp>

// An install by yarn 4.
namespace cruft::managers::yarn_berry {

class dialect final : public yarn_classic::any_yarn_dialect {
public:
    const frozen::grammar& words() const override { return grammar; }

    std::string_view known_versions() const override { return "4"; }

    bool converts(std::string_view lockfile) const override { return !contains(lockfile, "__metadata:"); }
    bool is_spoken_by(const std::optional<version>& number) const override {
        return number && number->numbers[0] >= 2;
    }

    strings rewritten_settings(const fs::path&) const override { return {".yarnrc.yml"}; }

    strings install_records() const override {
        return {".yarn/install-state.gz", "node_modules/.yarn-state.yml", ".pnp.cjs"};
    }

    std::vector<fs::path> caches_in(const fs::path& root) const override {
        const auto stream = read_yaml_or_empty(root / ".yarnrc.yml");
        const auto folder =
            normal_path(std::string(first_document(stream)["cacheFolder"].text_if_string()), root);
        return is_within(folder, root) && folder != root / ".yarn/cache" ? std::vector{folder}
                                                                         : std::vector<fs::path>();
    }

    bool packs_local_folders() const override { return true; }
    bool runs_prepare() const override { return false; }

    bool freezes_in_ci() const override {
        return !is_one_of(variable("YARN_ENABLE_IMMUTABLE_INSTALLS").value_or(""), {"false", "0"});
    }
    bool needs_lockfile_to_freeze() const override { return true; }

    strings resolving_options() const override { return {"--mode=update-lockfile"}; }
    std::string freezing_option() const override { return "--immutable"; }

    /// The checksum of a git dependency is that of its build, so yarn has yet to add it.
    strings installing_words(const frozen::command_line& line, const graph& tree) const override {
        const bool lacks_checksum = std::ranges::any_of(tree.lock.packages, [](const package& entry) {
            return entry.origin == source::git && entry.integrity.empty();
        });
        return {"install", lacks_checksum || includes(line.values_of("--mode"), "update-lockfile")
                               ? "--no-immutable"
                               : freezing_option()};
    }

    std::string script_shell() const override { return frozen::bash_or_sh(); }

    /// Under Plug'n'Play, a script's node finds packages through a table, and reads them from yarn's cache.
    std::vector<fs::path> read_by_scripts(const fs::path& root) const override {
        const fs::path data = variable("XDG_DATA_HOME") ? fs::path(variable("XDG_DATA_HOME").value()) / "yarn"
                                                        : home_folder() / ".yarn";
        const fs::path shared = variable("YARN_GLOBAL_FOLDER").value_or((data / "berry").native());
        return {root / ".pnp.cjs",    root / ".pnp.loader.mjs",       root / ".pnp.data.json",
                root / ".yarn/cache", root / ".yarn/unplugged",       shared / "cache",
                root / "yarn.lock",   root / ".yarn/install-state.gz"};
    }

    variable_changes settings_for_scripts(const fs::path& root) const override {
        auto linker = variable("YARN_NODE_LINKER");
        for (const auto& folder : {root, real_home()}) {
            const auto stream = read_yaml_or_empty(folder / ".yarnrc.yml");
            if (const document_node chosen = first_document(stream)["nodeLinker"]; chosen && !linker)
                linker = chosen.text();
        }
        return {{"YARN_NODE_LINKER", linker}};
    }

    void add_logins(const fs::path& root, registry_settings& found) const override {
        add_logins_of_install(root, found);
    }

    void take_only_older(process::launch& command, std::chrono::seconds age) const override {
        command.variables.value().set("YARN_NPM_MINIMAL_AGE_GATE",
                                      concat(std::chrono::ceil<std::chrono::minutes>(age).count()));
    }

    strings rebuild_command(const strings& names) const override {
        strings command{"yarn", "rebuild"};
        command.insert(command.end(), names.begin(), names.end());
        return command;
    }
};

} // namespace cruft::managers::yarn_berry
