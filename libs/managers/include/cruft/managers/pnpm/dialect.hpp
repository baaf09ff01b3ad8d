#pragma once

#include <cruft/core/text/quote.hpp>
#include <cruft/managers/frozen/dialect.hpp>
#include <cruft/managers/frozen/launch.hpp>
#include <cruft/managers/pnpm/grammar.hpp>
#include <cruft/managers/pnpm/guards.hpp>
#include <cruft/managers/pnpm/scripts.hpp>

// An install by pnpm. Each script reaches cruft because cruft is its `script-shell`.
namespace cruft::managers::pnpm {

class dialect final : public frozen::dialect {
public:
    std::string lockfile_name() const override { return "pnpm-lock.yaml"; }

    const frozen::grammar& words() const override { return grammar; }

    /// The nearest pnpm-workspace.yaml counts, whether or not it lists the package.
    fs::path root_around(const fs::path& start) const override {
        for (auto folder = start; folder.has_relative_path(); folder = folder.parent_path())
            if (is_file(folder / "pnpm-workspace.yaml"))
                return folder;
        return nearest_package(start);
    }

    std::optional<version> version_in(const fs::path& root, const fs::path& program) const override {
        const auto named = load_manifest(root).value_or(manifest()).package_manager;
        const auto own = version_of_program(chosen_here(program), "pnpm");
        // From 10 on, pnpm hands over to the version that package.json names, as corepack does.
        return named.name == "pnpm" && (!own || own->numbers[0] >= 10) ? version::parse(named.spec) : own;
    }

    /// Before 10.26, pnpm builds a git dependency without asking.
    std::string_view known_versions() const override { return "^10.26 || 11 || 12"; }

    std::optional<std::string> refused_setting(const frozen::command_context& context) const override {
        const auto stream = read_pnpm_workspace(context.root);
        const auto settings = npm::settings_in(context.root);
        // The last is the value that is refused; if it is empty, any is.
        for (const auto& [key, name, refused] : std::to_array<std::array<std::string, 3>>(
                 {{"lockfile", "lockfile", "false"},
                  {"sharedWorkspaceLockfile", "shared-workspace-lockfile", "false"},
                  {"gitBranchLockfile", "git-branch-lockfile", "true"},
                  {"enableGlobalVirtualStore", "enable-global-virtual-store", "true"},
                  {"lockfileDir", "lockfile-dir", ""},
                  {"modulesDir", "modules-dir", ""}})) {
            const document_node own = first_document(stream)[key];
            const auto value = own ? std::optional<std::string>(own.text()) : settings.get(name);
            if (value && (refused.empty() || value == refused))
                return concat(own ? key : name, '=', *value);
        }
        // Their packages are not judged, and no hook reaches their builds.
        for (const char* ecosystem : {"python", "cargo"})
            if (const document_node enabled = object_or_null(first_document(stream)[ecosystem])["enabled"];
                enabled && !enabled.is_false())
                return concat(ecosystem, ".enabled");
        return std::nullopt;
    }

    /// pnpm 10 may refuse to freeze the lockfile that it has written for an injected workspace.
    strings installing_words(const frozen::command_line& line, const graph& tree) const override {
        const auto injects = [&](const member& each) {
            return contains(read_if_present(tree.project.root / graph::manifest_path(each)).value_or(""),
                            "\"injected\"");
        };
        strings words{"install", !line.is_frozen && std::ranges::any_of(tree.project.members, injects)
                                     ? "--no-frozen-lockfile"
                                     : freezing_option()};
        if (line.kind != frozen::action::install || line.has("--fix-lockfile"))
            words.emplace_back("--config.optimistic-repeat-install=false");
        return words;
    }

    /// A frozen install would run the project's `preinstall` even if all is up to date.
    std::optional<strings> repeating_words(const frozen::command_context& context) const override {
        if (context.number < version{{11, 0, 0}, "0"} || context.line.has("--fix-lockfile"))
            return std::nullopt;
        return strings{"install", "--prefer-frozen-lockfile"};
    }

    strings rewritten_settings(const fs::path& root) const override {
        auto files = files_included_by_pnpm(root);
        // The manager may not write outside the project.
        std::erase_if(files, [](const std::string& file) { return file.starts_with("../"); });
        files.insert(files.begin(), pnpm_workspace_name);
        return files;
    }

    strings install_records() const override {
        return {"node_modules/.modules.yaml", "node_modules/.pnpm/lock.yaml",
                "node_modules/.pnpm-workspace-state-v1.json"};
    }

    bool writes_commands_as_scripts() const override { return true; }
    bool takes_global_paths_as_typed() const override { return true; }
    bool freezes_in_ci() const override { return true; }
    bool needs_lockfile_to_freeze() const override { return true; }

    std::optional<own_script_limit> own_scripts(const frozen::command_context& context) const override {
        using frozen::action;
        const auto& line = context.line;
        const bool has_workspaces = !workspace_folders(context.root, {}).empty();
        const bool updates_some =
            line.kind == action::update && (!line.operands().empty() || line.has("--latest -L"));
        const bool is_recursive = line.has("--recursive -r");
        if (line.kind != action::add && line.kind != action::update)
            return std::nullopt;
        // In these cases pnpm 10 runs them all.
        if (context.number < version{{11, 0, 0}, "0"} &&
            ((updates_some && is_recursive && !is_file(context.root / pnpm_workspace_name)) ||
             (hoists(context) && (is_recursive || !has_workspaces))))
            return std::nullopt;
        if (updates_some ? is_recursive || !has_workspaces : line.kind == action::add && !has_workspaces)
            return own_script_limit{strings()};
        if (!has_workspaces)
            return std::nullopt;
        own_script_limit limit;
        if (!line.has("--filter -F --filter-prod --recursive -r"))
            limit.members = {".",
                             line.has("-w --workspace-root")
                                 ? "."
                                 : nearest_package(context.start).lexically_relative(context.root).native()};
        if (updates_some && line.has("--filter -F --filter-prod"))
            limit.members = {"."};
        if ((line.kind == action::add || updates_some) && context.number >= version{{12, 0, 0}, "0"})
            limit.skipped_events = {"preprepare", "prepare", "postprepare"};
        return limit;
    }

    strings resolving_options() const override {
        return {"--lockfile-only", "--config.ignore-scripts=true", "--config.frozen-lockfile=false"};
    }
    std::string freezing_option() const override { return "--frozen-lockfile"; }

    void complete_hook(const frozen::command_context& context, process::launch& command,
                       const script_hook& hook, bool may_build_clones) const override {
        frozen::append(command.argv, storing_no_builds(context));
        const auto head = read_head(context.program, 4096);
        const bool has_node = context.number < version{{12, 0, 0}, "0"};
        if (has_node ? starts_node(context.program) : !may_build_clones)
            return;
        require_shell_guard(command.variables.value(), hook,
                            !head.starts_with("\177ELF") || !has_node || contains(head, "/ld-linux"));
    }

    fs::path global_root(const frozen::command_context& context) const override {
        const auto folder = folder_told_by(context, {"root", "--global"});
        return folder.filename() == "node_modules" ? folder.parent_path() : folder;
    }

    /// From 11 on, each global package is a project of its own.
    std::optional<fs::path> global_holder(const frozen::command_context& context) const override {
        return context.number >= version{{11, 0, 0}, "0"} ? context.root : context.root / ".pnpm";
    }

    std::optional<fs::path> former_global_root(const frozen::command_context& context) const override {
        return context.root.parent_path() / "5";
    }

    strings building_options(std::string_view name) const override {
        return {concat("--allow-build=", name)};
    }

    /// pnpm builds the tools that it is asked for, and passes over the others' scripts in silence.
    file_contents tool_settings(const frozen::command_context& context, const strings& names) const override {
        json::object builds;
        for (const auto& name : names)
            builds[name] = true;
        for (const auto& list : context.line.values_of("--allow-build"))
            for (const auto name : split(list, ','))
                builds[without_prefix(name, "!")] = !name.starts_with('!');
        return {{"pnpm-workspace.yaml", json_line({{"allowBuilds", builds}, {"strictDepBuilds", false}})}};
    }

    void add_hook(process::launch& command, const script_hook& hook) const override {
        command.argv.insert(command.argv.end(),
                            {concat("--config.script-shell=", hook.program), "--config.shell-emulator=false",

                             "--config.enable-global-virtual-store=false"});
        guard_node(command.variables.value(), hook);
    }

    /// pnpm 10 hands some commands on to npm, so these are variables that both read.
    void add_hook_to_own_work(process::launch& command, const script_hook& hook) const override {
        auto& variables = command.variables.value();
        for (const char* prefix : {"npm_config_", "pnpm_config_"})
            variables.set(concat(prefix, "script_shell"), hook.program.native());
        variables.set("pnpm_config_shell_emulator", "false");
        // npm warns of a setting that it does not know.
        if (const auto root = root_around(command.directory);
            npm::settings_in(root).get("shell-emulator") ||
            first_document(read_pnpm_workspace(root))["shellEmulator"])
            variables.set("npm_config_shell_emulator", "false");
        if (!starts_node(command.program))
            require_shell_guard(variables, hook, true);
        guard_node(variables, hook);
        name_real_npm(variables, hook);
    }

    /// pnpm 10 looks for npm, and npm for Node, in the working directory's node_modules/.bin first. It also
    /// puts Node's folder, which may hold git, before the stand-in for git.
    static void name_real_npm(environment& variables, const script_hook& hook) {
        const auto stand_in = hook.private_folder / "real-npm";
        write_file(stand_in,
                   concat("#!/bin/sh\nunset npm_config_npm_path\n",
                          "case ${PATH%%:*} in */node_modules/.bin) PATH=${PATH#*:} ;; esac\n",
                          "git=", shell_word(concat(hook.folder_of_git(), ':')), "\n",
                          R"(case $PATH in *"$git"*) PATH=$git${PATH%%"$git"*}${PATH#*"$git"} ;; esac)",
                          "\nexec ", shell_word(shim::real_program("npm").value_or("npm").native()),
                          " \"$@\"\n"),
                   0700);
        variables.set("npm_config_npm_path", stand_in.native());
    }

    /// pnpm 10 makes a list of a setting that is given twice, and any list counts as true. It also takes the
    /// beginning of an option for the whole.
    bool is_hooks_own(std::string_view option) const override {
        const auto letters_of = [](std::string_view word) {
            return replace_all(replace_all(lowercase(without_prefix(word, "--config.")), "-", ""), "_", "");
        };
        const auto name = letters_of(option);
        const bool is_other_spelling =
            name.size() > 2 && !frozen::is_listed(option, grammar.refused_options) &&
            !is_one_of(name, {"global", "lockfile", "workspace"}) &&
            std::ranges::any_of(split(grammar.refused_options, ' '),
                                [&](std::string_view whole) { return letters_of(whole).starts_with(name); });
        // With these it takes the project's settings from another folder than cruft has read.
        const bool moves_project =
            (is_one_of(name, {"di", "dir", "prefi", "prefix"}) &&
             !frozen::is_listed(option, grammar.directory_options)) ||
            std::ranges::any_of(std::array{"lockfiled", "shrinkwrapd", "workspaced", "rootproject"},
                                [&](const char* start) { return name.starts_with(start); });
        return is_other_spelling || moves_project || option == "--config.global" || contains(name, "shell") ||
               name.starts_with("sideeff") || name.starts_with("enableglob") ||
               is_one_of(before(name, "."), {"pnpmfile", "globalpnpmfile", "envfile", "python", "cargo"});
    }

    variable_changes without_hook() const override {
        variable_changes restored;
        for (const char* name :
             {"NODE_OPTIONS", "LD_PRELOAD", "CRUFT_SCRIPT_SHELL", "TMPDIR", "npm_config_script_shell",
              "pnpm_config_script_shell", "npm_config_shell_emulator", "pnpm_config_shell_emulator"})
            restored[name] = variable(name);
        return restored;
    }

    /// The guards cannot tell a clone from a package that pnpm 10 rebuilds.
    void complete(script_call& call) const override {
        const auto is_clone = [](const fs::path& folder) {
            const auto name = folder.filename().native();
            return name.starts_with("_tmp_") ? folder.parent_path().filename() == "tmp"
                                             : name.starts_with(".tmp") && name.size() == 10 &&
                                                   !contains(folder.native(), "/node_modules/");
        };
        auto top = call.folder;
        while (top.has_relative_path() && !is_clone(top))
            top = top.parent_path();
        if (!top.has_relative_path()) {
            call.clone.reset();
            call.installs_clone = false;
        } else if (call.clone && top != call.folder &&
                   !contains(call.folder.lexically_relative(top).native(), "node_modules")) {
            call.repository = top;
        }
        call.may_share_files = true;
    }

    std::optional<std::string> minimum_age_option(std::chrono::seconds age) const override {
        return concat("--config.minimum-release-age=", std::chrono::ceil<std::chrono::minutes>(age).count());
    }

    strings own_scripts_command() const override {
        return {"pnpm", "install", "--config.optimistic-repeat-install=false"};
    }

    strings rebuild_command(const strings& names) const override {
        strings command{"pnpm", "rebuild"};
        command.insert(command.end(), names.begin(), names.end());
        return command;
    }

private:
    static bool hoists(const frozen::command_context& context) {
        const auto stream = read_pnpm_workspace(context.root);
        if (const auto* given = context.line.find("--node-linker"))
            return given->value == "hoisted";
        const document_node own = first_document(stream)["nodeLinker"];
        return own ? own.text_if_string() == "hoisted"
                   : npm::settings_in(context.root).get("node-linker") == "hoisted";
    }

    /// A stored build would be given to other projects, which may not trust it, and it may be half done.
    /// Those that pnpm has stored by itself are still taken, as they would be without cruft.
    static strings storing_no_builds(const frozen::command_context& context) {
        const auto stream = read_pnpm_workspace(context.root);
        if (first_document(stream)["sideEffectsCache"].is_false() ||
            variable("pnpm_config_side_effects_cache") == "false" ||
            !npm::settings_in(context.root).is_on("side-effects-cache", true))
            return {"--config.side-effects-cache=false"};
        // pnpm 10 obeys the second only if the first is not set.
        return {concat("--config.side-effects-cache=",
                       context.number < version{{11, 0, 0}, "0"} ? "null" : "false"),
                "--config.side-effects-cache-readonly=true"};
    }
};

} // namespace cruft::managers::pnpm
