#pragma once

#include <cruft/core/text/quote.hpp>
#include <cruft/managers/npm/exec.hpp>
#include <cruft/managers/npm/installer.hpp>

// npx would install into npm's cache, unjudged. So a tool's packages are installed as a project of their own,
// and npm is then given a plain command to call, for which it installs nothing.
namespace cruft::managers::npm {

class tool_runner final : public packages::tool_runner {
public:
    tool_runner(client npm, command_line line)
        : npm_(std::move(npm)), wanted_(understand_exec(line)), line_(std::move(line)),
          settings_(config::load(line_.settings, root_, npm_.program())) {
        line_.action = verb::exec;
        line_.verb_word = "exec";
        line_.operands = wanted_.command;
    }

    std::string_view cache_name() const override { return "npx"; }

    strings packages_to_fetch() const override {
        const auto is_at_hand = [&](const wanted_package& each) {
            return find_package_at_hand(each, start_).has_value();
        };
        if (is_own_command() || command_at_hand() || std::ranges::all_of(wanted_.packages, is_at_hand))
            return {};
        return wanted_.specs();
    }

    consent consent_to_fetch() const override {
        if (!settings_.get("yes"))
            return consent::to_be_asked;
        return settings_.is_on("yes") ? consent::given : consent::refused;
    }

    std::string tool_name() const override { return wanted_.tool_name(); }

    fs::path project_settings() const override { return root_ / ".npmrc"; }

    std::unique_ptr<packages::installer> installer_in(const fs::path& folder) const override {
        command_line install{verb::install, "install", packages_to_fetch(), line_.settings};
        for (const char* name :
             {"package", "call", "yes", "workspace", "workspaces", "script-shell", "global", "location"})
            install.unset(name);
        install.set("prefix", folder.native());
        install.set("save", "true");
        install.set("fund", "false");
        return std::make_unique<installer>(understand_install(npm_, install), install_target::tool);
    }

    process::launch launch(const std::optional<fs::path>& folder) const override {
        auto line = line_;
        const auto shell = safe_script_shell(settings_);
        line.set("script-shell", shell.value_or("/bin/sh"));
        line.set("node-options", safe_node_options(settings_).value_or(" "));
        line.unset("package");
        if (is_own_command()) {
            line.set("yes", "false"); // Only npm can link it, and must not fetch another of that name.
        } else if (!line.operands.empty()) {
            if (wanted_.names_package)
                line.operands.front() = command_word(folder);
            line.set("script-shell", "/bin/sh");
            line.set("call", call_of(std::exchange(line.operands, {}), shell));
        }
        auto target = npm_.launch(line.words());
        target.variables = environment::current();
        if (folder)
            target.variables->set("PATH",
                                  concat(*folder / "node_modules/.bin", ':', variable("PATH").value_or("")));
        return target;
    }

private:
    std::optional<std::string> bare_name() const {
        if (!wanted_.names_package || wanted_.packages.front().name.empty() ||
            !wanted_.packages.front().spec.empty())
            return std::nullopt;
        return wanted_.packages.front().name;
    }

    bool is_own_command() const { return bare_name() && includes(commands_of(start_), bare_name().value()); }

    std::optional<std::string> command_at_hand() const {
        const auto name = bare_name();
        return name ? find_command_at_hand(*name, start_, npm_.program()) : std::nullopt;
    }

    /// For a command line that names a package and means its command.
    std::string command_word(const std::optional<fs::path>& folder) const {
        if (folder)
            return main_command_in(*folder).native();
        const auto word = command_at_hand();
        return word ? *word : main_command_of(find_package_at_hand(wanted_.packages.front(), start_).value());
    }

    /// npm hands its settings on as variables, and an npx that the tool runs would take them for its own. So
    /// those that cruft gave are taken back first.
    static std::string call_of(const strings& command, const std::optional<std::string>& shell) {
        std::string call = "unset npm_config_call npm_config_script_shell; ";
        if (shell)
            call += concat("export npm_config_script_shell=", shell_word(*shell), "; ");
        return concat(call, "exec ", shell_command(command));
    }

    client npm_;
    exec_request wanted_;
    command_line line_;
    fs::path start_ = nearest_package(fs::current_path());
    fs::path root_ = find_root(start_);
    config settings_;
};

} // namespace cruft::managers::npm
