#pragma once

#include <cruft/managers/commands.hpp>
#include <cruft/managers/frozen/tool_runner.hpp>
#include <cruft/managers/npm/script_call.hpp>

namespace cruft::managers::frozen {

class install_command final : public packages::install_command {
public:
    install_command(command_context context, strings argv)
        : context_(std::move(context)), argv_(std::move(argv)) {}

    fs::path program() const override { return context_.program; }
    std::optional<std::string> version() const override {
        return context_.number ? std::optional(context_.number->text()) : std::nullopt;
    }
    bool is_plain_install() const override { return installs(context_.line.kind) && !runs_tool(); }

    std::unique_ptr<packages::tool_runner> as_tool_runner() const override {
        if (!installs(context_.line.kind))
            return std::make_unique<plain_runner>(context_.program, argv_);
        return runs_tool() ? std::make_unique<tool_runner>(context_) : nullptr;
    }

    std::unique_ptr<packages::installer> as_installer(install_target target) const override {
        auto context = context_;
        context.target = context.line.is_global ? install_target::global : target;
        if (target == install_target::tool)
            context.root = context.start;
        if (context.line.is_global) {
            require_known_version(context);
            context.root = context.speech.global_root(context);
        }
        return installer_for(context);
    }

private:
    bool runs_tool() const {
        return context_.line.kind == action::run_tool || context_.line.kind == action::create;
    }

    command_context context_;
    strings argv_;
};

class install_support final : public packages::install_support {
public:
    install_support(const manager& owner, const dialect& speech) : owner_(owner), speech_(speech) {}

    std::unique_ptr<packages::install_command> parse_command(const strings& argv,
                                                             bool is_offline) const override {
        const auto name = after_last(argv.front(), "/");
        auto context = purpose_of(name, {argv.begin() + 1, argv.end()}) == purpose::installs
                           ? understand(argv)
                           : std::nullopt;
        if (!context)
            return nullptr;
        context->is_offline = is_offline;
        return std::make_unique<install_command>(std::move(*context), argv);
    }

    std::optional<own_work> parse_own_work(const strings& argv, const script_hook& hook) const override {
        const auto context = understand(argv);
        // A version that lacks the verb would run a command of that name.
        const auto has_command = [&](const fs::path& folder) {
            return link_status_of(folder / "node_modules/.bin" / context->line.verb_words.back()).has_value();
        };
        const auto is_hooks_own = [&](const argument& each) { return speech_.is_hooks_own(each.name); };
        if (!context || context->line.kind != action::own_work ||
            std::ranges::any_of(context->line.arguments, is_hooks_own) ||
            (!context->line.verb_words.empty() &&
             !is_listed(context->line.verb_words.back(), "publish pack version") &&
             (has_command(context->root) || has_command(nearest_package(context->start)))))
            return std::nullopt;
        if (!context->line.verb_words.empty())
            require_known_version(*context);
        require_system_shell(argv, context->root);
        strings words(argv.begin() + 1, argv.end());
        if (is_listed(after_last(argv.front(), "/"), speech_.words().tool_programs))
            words.insert(words.begin(), context->line.verb_words.front());
        own_work work{launch_of(*context, std::move(words), fs::current_path()), speech_.script_shell(),
                      speech_.without_hook(), context->root};
        // They would choose what cruft opens to a script. A shell can unset only an identifier.
        for (const auto& name : speech_.variables_from_files(context->root))
            if (is_made_of(name, "_") && !is_digit(name.front()))
                work.without_hook[name] = std::nullopt;
        auto verbs = context->line.verb_words;
        if (verbs == strings{"pm"})
            append(verbs, context->line.operands());
        if (includes(verbs, "pack"))
            work.packed = {context->root};
        if (verbs == strings{"npm"} || includes(verbs, "workspaces"))
            append(verbs, context->line.operands());
        work.makes_release = includes(verbs, "publish") || includes(verbs, "version");
        work.command.variables = without_own_installs(work.command.variables.value(), argv);
        speech_.add_hook_to_own_work(work.command, hook);
        return work;
    }

    /// A manager may put commands of its own before the script's.
    script_call current_script(const std::string& command) const override {
        const auto script = variable(manager_traits::command_variable).value_or("");
        const auto folder = fs::current_path();
        script_call call{.folder = folder,
                         .event = variable(manager_traits::event_variable).value_or(""),
                         .command = !script.empty() && command.ends_with("; " + script) ? script : command,
                         .is_redirected_by_link = npm::is_diverted_to(folder)};
        if (const auto clone = variable("CRUFT_CLONE")) {
            call.clone = real_path(*clone).value_or(folder);
            const auto program = before(call.command, " ");
            call.installs_clone =
                (program == "npm" || has_grammar(program)) && after(call.command, " ").starts_with("install");
        }
        speech_.complete(call);
        return call;
    }

    std::string approving_option(const strings& keys) const override {
        return concat(approving_option_name, '=', join(keys, ","));
    }

    std::optional<std::string> old_enough_option(instant, std::chrono::seconds age) const override {
        return speech_.minimum_age_option(age);
    }

    strings rebuild_command(bool, const strings& names) const override {
        return speech_.rebuild_command(names);
    }
    strings own_scripts_command() const override { return speech_.own_scripts_command(); }

private:
    /// Nothing if it is another manager that would run.
    std::optional<command_context> understand(const strings& argv) const {
        const auto name = after_last(argv.front(), "/");
        if (!speech_.words().is_program(name))
            return std::nullopt;
        auto line = parse_command_line(speech_.words(), name, {argv.begin() + 1, argv.end()});
        const auto program = find_program(argv.front());
        if (!program || !is_file(*program))
            throw process::start_failure(argv.front(), ENOENT);
        const auto* directory = line.find(speech_.words().directory_options);
        const auto start = real_path(directory != nullptr ? directory->value : ".");
        if (!start)
            throw error(failure::bad_input, "there is no folder ",
                        directory != nullptr ? directory->value : ".");
        const auto root = line.is_global ? fs::path("/nonexistent") : speech_.root_around(*start);
        // Yarn hands over to the project's version before it has seen that a command is global.
        const auto number =
            speech_.version_in(speech_.words().global_prefixes.empty() ? root : speech_.root_around(*start),
                               normal_path(*program));
        if (!speech_.is_spoken_by(number))
            return std::nullopt;
        const auto defaults = speech_.default_arguments(root, line);
        line.arguments.insert(line.arguments.begin(), defaults.begin(), defaults.end());
        line.is_frozen |=
            line.kind == action::install && !defaults.empty() && line.has(speech_.words().freezing_options);
        return command_context{owner_, speech_, normal_path(*program), number, std::move(line), *start, root};
    }

    /// For a program that only runs tools, the manager beside it.
    std::optional<fs::path> find_program(const std::string& typed) const {
        auto found = shim::real_program(typed);
        if (!found || !is_listed(after_last(typed, "/"), speech_.words().tool_programs))
            return found;
        const auto beside = found->parent_path() / concat(owner_.name(), found->extension());
        return is_file(beside) && shim::is_real(beside) ? beside
                                                        : shim::real_program(std::string(owner_.name()));
    }

    const manager& owner_;
    const dialect& speech_;
};

} // namespace cruft::managers::frozen
