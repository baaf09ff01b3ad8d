#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/managers/frozen/dialect.hpp>
#include <cruft/managers/program.hpp>
#include <cruft/managers/yarn_classic/grammar.hpp>
#include <cruft/managers/yarn_classic/settings.hpp>

// An install by yarn 1, and what it has in common with later yarns. Each script reaches cruft through
// shims/yarn-guard.cjs.
namespace cruft::managers::yarn_classic {

inline constexpr std::string_view guard_source =
#include <cruft/generated/yarn-guard.inc>
    ;

class any_yarn_dialect : public frozen::dialect {
public:
    std::string lockfile_name() const override { return "yarn.lock"; }

    /// Every yarn hands over to the file that the project names. That is not started in order to ask it.
    std::optional<version> version_in(const fs::path& root, const fs::path& program) const override {
        const auto named = load_manifest(root).value_or(manifest()).package_manager;
        const auto pinned = named.name == "yarn" ? version::parse(named.spec) : std::nullopt;
        strings files;
        for (const auto& folder : folders_with_settings(root))
            if (files.empty())
                files = yarn_paths_in(folder);
        if (files.empty())
            return pinned ? pinned : version_of_program(chosen_here(program), "yarn");
        const auto by_name = version::parse(without_prefix(fs::path(files.back()).stem().native(), "yarn-"));
        return by_name ? by_name : pinned;
    }

    void add_hook(process::launch& command, const script_hook& hook) const override {
        keep_from_building(command, hook.private_folder);
        command.variables.value().set("CRUFT_SCRIPT_SHELL", hook.program.native());
    }

    /// Both ways at once, so that it does not matter which yarn takes over.
    void keep_from_building(process::launch& command, const fs::path& folder) const override {
        const auto file = frozen::place_guard(folder, "yarn-guard.cjs", guard_source);
        auto& variables = command.variables.value();
        const auto plugins = variables.get("YARN_PLUGINS");
        variables.set("YARN_PLUGINS", plugins ? concat(*plugins, ';', file) : file.native());
        preload_into_node(variables, file);
    }

    variable_changes without_hook() const override {
        return {{"CRUFT_SCRIPT_SHELL", std::nullopt},
                {"CRUFT_SCRIPT_OF", std::nullopt},
                {"CRUFT_YARN_FILE", std::nullopt},
                {"YARN_PLUGINS", variable("YARN_PLUGINS")}};
    }

    /// The project's settings for registries hold, and none that names a file of its own.
    file_contents tool_settings(const frozen::command_context& context, const strings&) const override {
        const auto stream = read_yaml_or_empty(context.root / ".yarnrc.yml");
        json::object settings{{"nodeLinker", "node-modules"}, {"enableImmutableInstalls", false}};
        for (const document_node entry : first_document(stream).members())
            if (const auto key = entry.key(); key.starts_with("npm") || key.starts_with("http") ||
                                              is_one_of(key, {"unsafeHttpWhitelist", "networkSettings",
                                                              "enableScripts", "enableStrictSsl"}))
                settings[key] = copy_of(entry);
        return {{".yarnrc.yml", json_line(settings)}, {lockfile_name(), ""}};
    }

    void complete(script_call& call) const override {
        if (const auto file = real_path(variable("CRUFT_YARN_FILE").value_or(""))) {
            call.readable.push_back(*file);
            if (const auto top = file->parent_path().parent_path(); is_file(top / "lib/v8-compile-cache.js"))
                call.readable.push_back(top);
        }
        // yarn 1 may still be filling the folder of its wrappers when a script starts.
        for (const auto& folder : process::search_path())
            if (folder.filename().native().starts_with("yarn--") && folder.parent_path() == temporary_root())
                call.readable.push_back(folder);
        const auto told = variable("CRUFT_SCRIPT_OF").value_or("");
        if (const auto [name, number] = split_name(told); !name.empty())
            call.named = release{std::string(name), std::string(number)};
    }
};

class dialect final : public any_yarn_dialect {
public:
    const frozen::grammar& words() const override { return grammar; }

    std::string_view known_versions() const override { return "^1.22"; }
    bool is_spoken_by(const std::optional<version>& number) const override {
        return !number || number->numbers[0] < 2;
    }

    strings install_records() const override { return {"node_modules/.yarn-integrity"}; }
    bool keeps_complete_lockfile() const override { return true; }
    bool packs_local_folders() const override { return true; }

    /// A line such as `--install.frozen-lockfile true`. Yarn adds it by itself, so it has no words.
    std::vector<frozen::argument> default_arguments(const fs::path& root,
                                                    const frozen::command_line& line) const override {
        std::vector<frozen::argument> found;
        auto folders = folders_with_settings(root);
        folders.push_back(real_home());
        for (const auto& folder : folders)
            for (const auto& [key, value] : settings_in(folder))
                if (const auto scope = before(without_prefix(key, "--"), ".");
                    key.starts_with("--") && value != "false" &&
                    (!contains(key, ".") || scope == "*" || includes(line.verb_words, scope)))
                    found.push_back({contains(key, ".") ? concat("--", after(key, ".")) : key, value, {}});
        return found;
    }

    std::optional<std::string> refused_setting(const frozen::command_context& context) const override {
        const auto moves = [](const frozen::argument& each) {
            return each.name == "--cwd" && each.words.empty();
        };
        return std::ranges::any_of(context.line.arguments, moves) ? std::optional("--cwd in .yarnrc")
                                                                  : std::nullopt;
    }

    file_contents settings_for_resolving(const fs::path& root) const override {
        const auto text = read_if_present(root / ".yarnrc").value_or("");
        auto lines = split(text, '\n');
        const auto keeps_lockfile = [](std::string_view line) {
            return contains(line, "frozen-lockfile") || contains(line, "pure-lockfile");
        };
        return std::erase_if(lines, keeps_lockfile) != 0
                   ? file_contents{{root / ".yarnrc", join(lines, "\n")}}
                   : file_contents();
    }

    std::vector<fs::path> caches_in(const fs::path& root) const override {
        std::vector<fs::path> folders;
        for (const auto& [key, value] : settings_in(root))
            if (key == "yarn-offline-mirror" && is_within(normal_path(value, root), root))
                folders.push_back(normal_path(value, root));
        return folders;
    }

    /// An install leaves peers out. In a workspace, it looks for a local archive in the wrong folder.
    bool must_add_by_itself(const frozen::command_context& context) const override {
        const auto is_archive = [](const std::string& operand) {
            const auto path = local_path_of(wanted_package::parse(operand).spec).value_or("");
            return path.ends_with(".tgz") || path.ends_with(".tar.gz");
        };
        return context.line.has("--peer -P") ||
               (is_in_workspace(context) && std::ranges::any_of(context.line.operands(), is_archive));
    }

    /// In a workspace, yarn does not read the root's `resolutions`.
    bool leaves_overrides_out(const frozen::command_context& context) const override {
        return is_in_workspace(context) && !context.line.is_global &&
               context.line.kind != frozen::action::install &&
               !load_manifest(context.root).value_or(manifest()).overrides.empty();
    }

    std::optional<own_script_limit> own_scripts(const frozen::command_context& context) const override {
        const auto kind = context.line.kind;
        if (kind != frozen::action::update &&
            (kind != frozen::action::remove || !leaves_overrides_out(context)))
            return std::nullopt;
        auto members = strings();
        for (const auto& each : load_project(context.root).members)
            if (!each.folder.empty())
                members.push_back(each.folder);
        return own_script_limit{members};
    }

    /// `add` runs the scripts of the workspace that it names, and neither it nor `upgrade` stops early.
    strings installing_words(const frozen::command_line& line, const graph&) const override {
        auto words = line.kind == frozen::action::add ? line.verb_words : strings{""};
        words.back() = "install";
        words.push_back(freezing_option());
        if (line.kind == frozen::action::add || line.kind == frozen::action::update)
            words.emplace_back("--skip-integrity-check");
        return words;
    }

    /// It cannot resolve without installing, so it installs into the mirror.
    strings resolving_options() const override { return {"--ignore-scripts", "--no-bin-links"}; }
    std::string freezing_option() const override { return "--frozen-lockfile"; }

    /// The guard has stopped yarn at a git dependency, which would have got into its cache unbuilt.
    bool prepare_retry(process::launch& command, const process::outcome& ended,
                       const fs::path& folder) const override {
        command.argv.push_back(concat("--cache-folder=", folder / "yarn-cache"));
        command.variables.value().set("CRUFT_HAS_OWN_CACHE", "1");
        return ended.shell_status() == 75;
    }

    fs::path global_root(const frozen::command_context& context) const override {
        strings question{"--silent", "global", "dir"};
        for (const auto& folder : context.line.values_of("--global-folder"))
            question.push_back(concat("--global-folder=", normal_path(folder)));
        return folder_told_by(context, question);
    }

    /// It has no such setting, so the guard takes younger releases out of what the registry answers.
    void take_only_older(process::launch& command, std::chrono::seconds age) const override {
        command.variables.value().set("CRUFT_RELEASED_BEFORE", format_instant(now() - age));
    }

    strings rebuild_command(const strings&) const override { return {"yarn", "install", "--force"}; }

private:
    static bool is_in_workspace(const frozen::command_context& context) {
        return context.line.verb_words.size() > 1 || nearest_package(context.start) != context.root;
    }
};

} // namespace cruft::managers::yarn_classic
