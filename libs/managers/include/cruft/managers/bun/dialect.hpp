#pragma once

#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/core/text/quote.hpp>
#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/managers/bun/env_files.hpp>
#include <cruft/managers/bun/grammar.hpp>
#include <cruft/managers/bun/settings.hpp>
#include <cruft/managers/frozen/dialect.hpp>
#include <cruft/managers/program.hpp>

// An install by bun. It runs each script with the first bash on its own PATH, which cruft supplies.
namespace cruft::managers::bun {

class dialect final : public frozen::dialect {
public:
    std::string lockfile_name() const override { return "bun.lock"; }

    const frozen::grammar& words() const override { return grammar; }

    std::optional<version> version_in(const fs::path&, const fs::path& program) const override {
        return version_of_program(chosen_here(program), "bun");
    }

    /// Before 1.3, bun looks for its shell on another PATH.
    std::string_view known_versions() const override { return "1.3 - 1.5"; }

    std::optional<std::string> refused_setting(const frozen::command_context& context) const override {
        const auto options = variable("BUN_OPTIONS").value_or("");
        auto words = words_of_options(options);
        words.insert(words.begin(), "install");
        if (const auto line = parse_command_line(grammar, "bun", words);
            line.has(grammar.refused_options) || line.has(grammar.directory_options) || line.is_global ||
            !line.operands().empty())
            return "BUN_OPTIONS=" + options;
        const auto file = read_toml_or_empty(context.root / "bunfig.toml");
        const document_node install = object_or_null(file.root()["install"]);
        if (object_or_null(install["lockfile"])["save"].is_false())
            return "install.lockfile.save=false";
        const bool is_binary =
            install["saveTextLockfile"].is_false() && !is_file(context.root / lockfile_name());
        return is_binary ? std::optional("install.saveTextLockfile=false") : std::nullopt;
    }

    strings with_own_options(const frozen::command_context& context, strings words) const override {
        const auto options = env_file_options(context.root, !context.line.has("--no-env-file --env-file"));
        // These take all from their second word on for their own.
        const bool counts_words =
            !words.empty() && is_one_of(words.front(), {"init", "upgrade", "completions", "help"});
        if (words.empty() || words.front() != "x")
            words.insert(words.begin() + (counts_words ? 1 : 0), options.begin(), options.end());
        return words;
    }

    strings install_records() const override { return {}; }
    bool saves_before_root_scripts() const override { return true; }
    bool prunes_only_as_it_resolves() const override { return true; }

    strings resolving_options() const override { return {"--lockfile-only", "--ignore-scripts"}; }
    std::string freezing_option() const override { return "--frozen-lockfile"; }

    void add_hook(process::launch& command, const script_hook& hook) const override {
        const auto folder = hook.private_folder / "commands", stand_in = folder / "bash";
        make_folders(folder);
        // git's helpers may ask for bash too.
        write_file(stand_in, concat("#!/bin/sh\n[ -n \"$npm_lifecycle_event\" ] || exec ", script_shell(),
                                    " \"$@\"\nPATH=${PATH%%", shell_word(concat(folder, ':')), "*}${PATH#*",
                                    shell_word(concat(folder, ':')), "}\nexec ",
                                    shell_word(hook.program.native()), " \"$@\"\n"));
        fs::permissions(stand_in, fs::owner_all);
        // bun would pass it over in silence, and take the real one.
        if (::access(stand_in.c_str(), X_OK) != 0 || contains(folder.native(), ":"))
            throw error(failure::cannot_write, "bun cannot be given a program in ",
                        hook.private_folder.parent_path(), "; name another folder in TMPDIR");
        auto& variables = command.variables.value();
        variables.set("PATH", concat(folder, ':', variables.get("PATH").value_or("")));
    }

    /// bun puts itself in the place of the other managers, and an approval is for the text in package.json.
    void complete(script_call& call) const override {
        const auto without_runners = [](std::string script) {
            for (const char* word :
                 {"pnpx ", "npx ", "pnpm ", "npm ", "yarn ", "bun ", "run ", "dlx ", "exec ", "x "})
                script = replace_all(script, word, "");
            return script;
        };
        const auto declared = variable(manager_traits::command_variable).value_or(call.command);
        if (declared != call.command && without_runners(declared) == without_runners(call.command))
            call.rewritten = std::exchange(call.command, declared);
    }

    strings variables_from_files(const fs::path& root) const override {
        strings names;
        for (const auto& entry : env_files_in(root))
            for (const char* marks : {"_", "_.-"})
                std::ranges::copy_if(variables_set_in(entry.second, marks), std::back_inserter(names),
                                     [](const std::string& name) { return !variable(name.c_str()); });
        return names;
    }

    variable_changes without_hook() const override { return {}; }
    std::string script_shell() const override { return frozen::bash_or_sh(); }

    fs::path global_root(const frozen::command_context&) const override {
        const auto settings = read_toml_or_empty(home_folder() / ".bunfig.toml");
        const std::string chosen(object_or_null(settings.root()["install"])["globalDir"].text_if_string());
        const auto own =
            variable("BUN_INSTALL")
                .value_or(concat(variable("XDG_CACHE_HOME").value_or(home_folder().native()), "/.bun"));
        return fs::weakly_canonical(
            variable("BUN_INSTALL_GLOBAL_DIR").value_or(chosen.empty() ? own + "/install/global" : chosen));
    }

    void add_logins(const fs::path& root, registry_settings& found) const override {
        registry_settings projects;
        add_registries(root / "bunfig.toml", true, projects);
        for (const auto& [key, login] : projects.logins)
            found.logins[key].authorization = login.authorization;
    }

    strings building_options(std::string_view) const override { return {"--trust"}; }

    bool runs_tools_at_hand() const override { return true; }

    /// bun stands in for Node if it is told to, or if there is none.
    strings tool_command(const frozen::command_context& context, strings command) const override {
        if (context.line.has("--bun -b") || !shim::real_program("node"))
            command.insert(command.begin(),
                           {context.program.native(), "--env-file=/dev/null", "--bun", "run"});
        return command;
    }

    std::optional<std::string> minimum_age_option(std::chrono::seconds age) const override {
        return concat("--minimum-release-age=", age.count());
    }

    strings rebuild_command(const strings&) const override { return {"bun", "install", "--force"}; }
};

} // namespace cruft::managers::bun
