#pragma once

#include <cruft/managers/npm/purpose.hpp>
#include <cruft/managers/npm/review.hpp>
#include <cruft/managers/npm/script_call.hpp>
#include <cruft/managers/npm/tool_runner.hpp>
#include <cruft/managers/pnpm/guards.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::npm {

class install_command final : public packages::install_command {
public:
    install_command(client npm, command_line line) : npm_(std::move(npm)), line_(std::move(line)) {}

    fs::path program() const override { return npm_.program(); }
    std::optional<std::string> version() const override { return version_of(npm_.program()); }
    bool is_plain_install() const override { return line_.is_install(); }

    std::unique_ptr<packages::tool_runner> as_tool_runner() const override {
        const bool runs_tool = line_.action == verb::exec || line_.action == verb::init;
        return runs_tool ? std::make_unique<tool_runner>(npm_, line_) : nullptr;
    }

    std::unique_ptr<packages::installer> as_installer(install_target target) const override {
        return std::make_unique<installer>(understand_install(npm_, line_), target);
    }

private:
    client npm_;
    command_line line_;
};

class install_support final : public packages::install_support {
public:
    std::unique_ptr<packages::install_command> parse_command(const strings& argv,
                                                             bool is_offline) const override {
        const auto name = after_last(argv.front(), "/");
        const strings words(argv.begin() + 1, argv.end());
        auto line = parse_command_line(name == "npx" ? npx_as_npm(words) : words);
        if (!is_one_of(name, {"npm", "npx", "npm-cli.js"}) || line.action == verb::other ||
            (line.asks_for_help() && name != "npx"))
            return nullptr;
        auto program = shim::real_program(argv.front());
        if (program && name == "npx")
            program = program->parent_path() / "npm";
        if (!program || !is_file(*program))
            throw process::start_failure(argv.front(), ENOENT);
        if (is_offline)
            line.set("offline", "true");
        // A shim with a policy would judge or confine the node that npm itself runs on.
        const client npm(shim::is_shim(*program) ? shim::real_program("npm").value_or(*program) : *program,
                         shim::without_shims(environment::current()));
        return std::make_unique<install_command>(npm, line);
    }

    std::optional<own_work> parse_own_work(const strings& argv, const script_hook& hook) const override {
        if (after_last(argv.front(), "/") != "npm")
            return std::nullopt;
        auto line = parse_command_line({argv.begin() + 1, argv.end()});
        const auto root = find_root(fs::current_path());
        const auto settings = config::load(line.settings, root, argv.front());
        const auto shell = safe_script_shell(settings);
        line.set("script-shell", hook.program.native());
        own_work work{client(argv.front(), shim::without_shims(environment::current())).launch(line.words()),
                      shell.value_or("/bin/sh"), unguarded_variables(settings), root};
        if (own_command_named(line.verb_word) == "pack")
            for (const auto& each : line.operands.empty() ? strings{"."} : line.operands)
                if (const auto folder = real_path(std::string(without_prefix(each, "file:")));
                    folder && is_folder(*folder))
                    work.packed.push_back(find_root(*folder));
        work.makes_release = is_one_of(own_command_named(line.verb_word), {"publish", "version"});
        work.without_hook["npm_config_script_shell"] = shell;
        auto& variables = work.command.variables.value();
        variables.unset_if([](std::string_view name) { return name.starts_with("npm_lifecycle_"); });
        guard(variables, settings, hook.private_folder);
        // In npm 10, a package's `publishConfig` outranks the option.
        pnpm::guard_node(variables, hook);
        work.without_hook["CRUFT_SCRIPT_SHELL"] = std::nullopt;
        variables.set("npm_config_node_options", variables.get("NODE_OPTIONS").value());
        return work;
    }

    script_call current_script(const std::string& command) const override {
        return npm::current_script(command);
    }
    std::string approving_option(const strings& keys) const override {
        return "--allow-scripts=" + join(keys, ",");
    }
    std::optional<std::string> old_enough_option(instant time, std::chrono::seconds age) const override {
        return "--before=" + format_instant(time - age);
    }

    strings rebuild_command(bool is_global, const strings& names) const override {
        auto command = is_global ? strings{"npm", "rebuild", "-g"} : strings{"npm", "rebuild"};
        command.insert(command.end(), names.begin(), names.end());
        return command;
    }
    strings own_scripts_command() const override { return {"npm", "install"}; }
};

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "npm"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        // npm 12 no longer reads a shrinkwrap.
        const bool has_both = is_file(root / "npm-shrinkwrap.json") && is_file(root / "package-lock.json");
        if (has_both && !chosen && version_of_command("npm") >= version{{12, 0, 0}, "0"})
            return "package-lock.json";
        return first_lockfile(root, {"npm-shrinkwrap.json", "package-lock.json"}, chosen);
    }

    strings rival_lockfiles(const fs::path& root, const std::string& used) const override {
        const std::string other = used == "package-lock.json" ? "npm-shrinkwrap.json" : "package-lock.json";
        return is_file(root / other) && read_file(root / other) != read_file(root / used) ? strings{other}
                                                                                          : strings();
    }

    lockfile read_lockfile(std::string text, const std::string& file,
                           const packages::project& project) const override {
        auto lock = npm::read_lockfile(std::move(text), file, project);
        const auto& settings = settings_in(project.root);
        lock.format.installs_peers = lock.version != "1" && !settings.is_on("legacy-peer-deps");
        for (auto& each : lock.missing)
            if (would_fetch(each.kind, lock))
                each.kind = absence::lost;
        if (!settings.is_on("package-lock", true))
            lock.doubts.emplace_back(
                "with package-lock=false in its settings, npm install does not go by it");
        return lock;
    }

    std::string_view locking_command() const override { return installer::locking_command; }

    registry_settings registries(const fs::path& root) const override {
        auto found = npmrc_registries(root);
        found.redirects_public = redirects_public(settings_in(root));
        return found;
    }

    std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile&) const override {
        return std::make_unique<npm::scripts>(root, settings_in(root),
                                              [] { return version_of_command("npm"); });
    }

    script_map project_code(const fs::path& root) const override {
        return extension_code(root, settings_in(root));
    }

    const packages::install_support* as_install_support() const override { return &installs_; }

    const packages::review_support* as_review_support() const override {
        static const review_support support;
        return &support;
    }

private:
    /// From 11.3 on, npm adds the optional packages that a lockfile lacks.
    static bool would_fetch(absence kind, const lockfile& lock) {
        if (kind == absence::left_out)
            return version_of_command("npm") >= version{{11, 3, 0}, "0"};
        return kind == absence::unmet_peer && lock.format.installs_peers;
    }

    install_support installs_;
};

} // namespace cruft::managers::npm
