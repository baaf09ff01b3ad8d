#pragma once

#include <cruft/managers/all.hpp>
#include <cruft/managers/frozen/admission.hpp>
#include <cruft/managers/npm/exec.hpp>
#include <cruft/managers/other_commands.hpp>

// `dlx`, `create` and `bunx` would install into the manager's own cache, unjudged. So a tool's packages are
// added to a project of their own, and cruft starts the tool itself.
namespace cruft::managers::frozen {

class tool_runner final : public packages::tool_runner {
public:
    explicit tool_runner(command_context context)
        : context_(std::move(context)), wanted_(npm::understand_exec(as_npm(context_.line))) {
        require_known_version(context_);
        if (wanted_.command.empty())
            throw error(failure::usage, "expected the name of a tool");
    }

    std::string_view cache_name() const override { return context_.owner.name(); }
    std::string tree_format() const override { return concat(context_.number.value().numbers[0]); }

    strings packages_to_fetch() const override { return command_at_hand() ? strings() : wanted_.specs(); }

    consent consent_to_fetch() const override {
        return context_.line.has("--no-install") ? consent::refused : consent::given;
    }

    std::string tool_name() const override { return wanted_.tool_name(); }

    fs::path project_settings() const override { return context_.root / ".npmrc"; }

    /// The manager's version may be another one there, so each manager is asked anew.
    std::unique_ptr<packages::installer> installer_in(const fs::path& folder) const override {
        write_project(folder);
        const auto& rules = context_.speech.words();
        strings argv{context_.program.native(), concat(before(rules.directory_options, " "), '=', folder),
                     "add"};
        append(argv, packages_to_fetch());
        append(argv, context_.line.words_where([&](const std::string& name) {
            return (is_listed(name, rules.placing_options) && !is_listed(name, rules.valued_tool_options)) ||
                   is_listed(name, rules.unpacking_options) || name == approving_option_name ||
                   name.starts_with("--config.");
        }));
        for (const auto* each : all())
            if (const auto command = each->as_install_support()->parse_command(argv, context_.is_offline))
                return command->as_installer(install_target::tool);
        throw error(failure::unavailable, context_.program, " does not tell its version");
    }

    process::launch launch(const std::optional<fs::path>& folder) const override {
        auto words = wanted_.command;
        auto variables = environment::current();
        if (folder) {
            variables.set("PATH", concat(*folder / "node_modules/.bin", ':', variable("PATH").value_or("")));
            if (wanted_.names_package)
                words.front() = npm::main_command_in(*folder).native();
            else if (is_file(*folder / "node_modules/.bin" / words.front()))
                words.front() = (*folder / "node_modules/.bin" / words.front()).native();
        } else {
            words.front() = command_at_hand().value().native();
        }
        // A tool that makes a project tells by this which manager is wanted.
        variables.set(manager_traits::variable_for("user_agent"),
                      concat(context_.owner.name(), '/', context_.number.value().text(), " npm/? node/?"));
        words = context_.line.has("-c --shell-mode")
                    ? strings{"/bin/sh", "-c", join(words, " ")}
                    : context_.speech.tool_command(context_, std::move(words));
        return {process::find_on_path(words.front()).value_or(words.front()), words, variables,
                context_.start};
    }

private:
    static npm::command_line as_npm(const command_line& line) {
        npm::command_line same{line.kind == action::create && !line.tool_words.empty() ? npm::verb::init
                                                                                       : npm::verb::exec,
                               "", line.tool_words};
        for (const auto& name : line.values_of("-p --package"))
            same.settings.push_back({"package", name});
        return same;
    }

    std::optional<fs::path> command_at_hand() const {
        if (!context_.speech.runs_tools_at_hand())
            return std::nullopt;
        const auto& first = wanted_.packages.front();
        const auto package = npm::find_package_at_hand(first, context_.start);
        if (!package && (!wanted_.names_package || !first.spec.empty()))
            return std::nullopt;
        const auto name = !wanted_.names_package ? wanted_.command.front()
                          : package              ? npm::main_command_of(*package)
                                                 : first.name;
        for (auto folder = context_.start; folder.has_relative_path(); folder = folder.parent_path())
            if (is_file(folder / "node_modules/.bin" / name))
                return folder / "node_modules/.bin" / name;
        return std::nullopt;
    }

    void write_project(const fs::path& folder) const {
        json::object content{{"private", true}};
        const auto pinned = load_manifest(context_.root).value_or(manifest()).package_manager;
        // Where the project brings the program itself, only the one on PATH can run here.
        if (pinned.name == context_.owner.name() &&
            !context_.owner.project_code(context_.root).contains("yarn-path"))
            content["packageManager"] = pinned.label();
        if (!is_file(folder / "package.json"))
            write_file(folder / "package.json", json_line(content));
        strings names;
        for (const auto& each : wanted_.packages)
            if (!each.name.empty())
                names.push_back(each.name);
        for (const auto& [name, text] : context_.speech.tool_settings(context_, names))
            if (!text.value().empty() || !is_file(folder / name))
                write_file(folder / name, text.value(), 0600);
    }

    command_context context_;
    npm::exec_request wanted_;
};

/// A command that installs nothing in this version of the manager, though it would in another.
class plain_runner final : public packages::tool_runner {
public:
    plain_runner(fs::path program, strings argv) : program_(std::move(program)), argv_(std::move(argv)) {}

    std::string_view cache_name() const override { return ""; }
    strings packages_to_fetch() const override { return {}; }
    consent consent_to_fetch() const override { return consent::refused; }
    std::string tool_name() const override { return ""; }
    fs::path project_settings() const override { return {}; }
    std::unique_ptr<packages::installer> installer_in(const fs::path&) const override { return nullptr; }

    /// Node's shim would hand it to cruft again.
    process::launch launch(const std::optional<fs::path>&) const override {
        return shim::without_env_step(
            {program_, argv_, guarded_for_other_command(environment::current(), argv_, program_)});
    }

private:
    fs::path program_;
    strings argv_;
};

} // namespace cruft::managers::frozen
