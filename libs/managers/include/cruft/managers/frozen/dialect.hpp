#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/core/json/write.hpp>
#include <cruft/managers/frozen/command_line.hpp>
#include <cruft/managers/node_options.hpp>
#include <cruft/packages/manager.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/shim/resolve.hpp>

// pnpm, yarn and bun all install the same way under cruft: the command is resolved in a mirror of the
// project, and what was judged is then installed with a frozen lockfile. A `dialect` is all in which they
// differ.
namespace cruft::managers::frozen {

class dialect;

/// A command line, and where and by what it is carried out.
struct command_context {
    const manager& owner;
    const dialect& speech;
    fs::path program;
    std::optional<version> number; ///< Of the program.
    command_line line;
    fs::path start; ///< The working directory, after the options that change it.
    fs::path root;
    bool is_offline = false;
    install_target target = install_target::project;
    std::optional<std::chrono::seconds> min_age{}; ///< Of the releases that it may resolve to.
};

class dialect {
public:
    virtual ~dialect() = default;

    virtual const grammar& words() const = 0;
    virtual std::string lockfile_name() const = 0;

    /// Whether that lockfile is an earlier manager's, which this one converts as it resolves.
    virtual bool converts(std::string_view /*lockfile*/) const { return false; }

    /// The root of the project in which a command is typed.
    virtual fs::path root_around(const fs::path& start) const { return find_root(start); }

    /// The one that would run there, if that can be told.
    virtual std::optional<version> version_in(const fs::path& root, const fs::path& program) const = 0;

    /// Those whose way of running scripts is known.
    virtual std::string_view known_versions() const = 0;

    /// False if the program is another manager of the same name.
    virtual bool is_spoken_by(const std::optional<version>&) const { return true; }

    /// A setting with which it would keep its lockfile or packages elsewhere than cruft looks.
    virtual std::optional<std::string> refused_setting(const command_context&) const { return std::nullopt; }

    /// The options that its settings add to that command.
    virtual std::vector<argument> default_arguments(const fs::path& /*root*/, const command_line&) const {
        return {};
    }

    /// Its words with those that cruft adds whenever it starts it.
    virtual strings with_own_options(const command_context&, strings words) const { return words; }

    /// Files that are to read otherwise in the mirror, by their real paths.
    virtual file_contents settings_for_resolving(const fs::path& /*root*/) const { return {}; }

    /// The caches in the project, which resolving would fill.
    virtual std::vector<fs::path> caches_in(const fs::path& /*root*/) const { return {}; }

    /// The files of settings, in the root, that an install may rewrite.
    virtual strings rewritten_settings(const fs::path& /*root*/) const { return {}; }

    /// The files, in the root, by which it knows that all is installed. It writes the first one last.
    virtual strings install_records() const = 0;

    /// Whether it hashes or copies a `file:` folder while it resolves, which it does not do through links.
    virtual bool packs_local_folders() const { return false; }
    /// Whether a path in a global command starts at the working directory, and not at the global root.
    virtual bool takes_global_paths_as_typed() const { return false; }

    virtual bool writes_commands_as_scripts() const { return false; }

    virtual bool freezes_in_ci() const { return false; }

    /// Whether an install runs the `prepare` script of the project.
    virtual bool runs_prepare() const { return true; }

    /// Whether a frozen install is an error without a lockfile. Otherwise it resolves, and saves nothing.
    virtual bool needs_lockfile_to_freeze() const { return false; }

    /// Whether an install takes nothing but the entries of a lockfile that cruft finds complete. Then that
    /// needs no resolving first.
    virtual bool keeps_complete_lockfile() const { return false; }

    /// Whether a frozen install could not put in place what that `add` does.
    virtual bool must_add_by_itself(const command_context&) const { return false; }

    /// Whether it leaves links to a package that was already gone from the lockfile when it started.
    virtual bool prunes_only_as_it_resolves() const { return false; }

    /// For an `install` that has resolved to the files as they are, if a frozen one would do more than that
    /// does.
    virtual std::optional<strings> repeating_words(const command_context&) const { return std::nullopt; }

    /// Nothing if the command runs the same scripts of the project and its workspaces as an install does.
    virtual std::optional<own_script_limit> own_scripts(const command_context&) const { return std::nullopt; }

    /// With these, a command rewrites the manifests and the lockfile and runs no script.
    virtual strings resolving_options() const = 0;
    virtual std::string freezing_option() const = 0;

    /// What makes it install that tree. The lockfile is in place.
    virtual strings installing_words(const command_line&, const graph&) const {
        return {"install", freezing_option()};
    }

    /// Makes the manager call the hook in the place of each script.
    virtual void add_hook(process::launch& command, const script_hook& hook) const = 0;

    /// The part of that which depends on the version and the tree. Throws if some script would pass the hook
    /// by.
    virtual void complete_hook(const command_context&, process::launch&, const script_hook&,
                               bool /*may_build_clones*/) const {}

    /// Whether an option could undo what `add_hook` sets, or stands for one that is refused.
    virtual bool is_hooks_own(std::string_view /*option*/) const { return false; }

    /// What `add_hook` has done to the variables, undone.
    virtual variable_changes without_hook() const = 0;

    /// The variables that it gives a script from the project's `.env` files.
    virtual strings variables_from_files(const fs::path& /*root*/) const { return {}; }

    /// For a manager that may run code even with `resolving_options`. `folder` is private.
    virtual void keep_from_building(process::launch&, const fs::path& /*folder*/) const {}

    /// Whether the command leaves a lockfile that the next install would change. That install is then
    /// resolved too.
    virtual bool leaves_overrides_out(const command_context&) const { return false; }

    /// Changes a resolving command that has failed in that way, if another try would help.
    virtual bool prepare_retry(process::launch&, const process::outcome&, const fs::path& /*folder*/) const {
        return false;
    }

    /// The logins that only an install uses, since the manager then sends them too. `found` has the
    /// registries.
    virtual void add_logins(const fs::path& /*root*/, registry_settings& /*found*/) const {}

    virtual bool saves_before_root_scripts() const { return false; }

    /// Where the global packages are.
    virtual fs::path global_root(const command_context& context) const {
        throw error(failure::usage, context.owner.name(), " has no global packages in this version");
    }

    /// A folder of the global root in which each folder has a node_modules of its own.
    virtual std::optional<fs::path> global_holder(const command_context&) const { return std::nullopt; }

    /// Where an earlier version has kept the global packages, which an update moves over.
    virtual std::optional<fs::path> former_global_root(const command_context&) const { return std::nullopt; }

    /// What has it run the scripts of a package that a global command adds.
    virtual strings building_options(std::string_view /*name*/) const { return {}; }

    /// The files of the folder into which a tool is installed, beyond package.json and .npmrc.
    virtual file_contents tool_settings(const command_context&, const strings& /*names*/) const { return {}; }

    /// Whether a tool that the project has installed is run in the place of fetching it.
    virtual bool runs_tools_at_hand() const { return false; }

    /// What starts a tool whose file is `command.front()`.
    virtual strings tool_command(const command_context&, strings command) const { return command; }

    virtual std::string script_shell() const { return "/bin/sh"; }

    /// What a script must be able to read besides node_modules.
    virtual std::vector<fs::path> read_by_scripts(const fs::path& /*root*/) const { return {}; }

    /// The settings that a script's own call of the manager needs, and cannot read in the sandbox.
    virtual variable_changes settings_for_scripts(const fs::path& /*root*/) const { return {}; }

    /// What the manager tells its hook beyond what they all do.
    virtual void complete(script_call&) const {}

    virtual std::optional<std::string> minimum_age_option(std::chrono::seconds) const { return std::nullopt; }

    virtual void take_only_older(process::launch& command, std::chrono::seconds age) const {
        command.argv.push_back(minimum_age_option(age).value());
    }

    /// `add_hook` for a command that is no install, and may take no further option.
    virtual void add_hook_to_own_work(process::launch& command, const script_hook& hook) const {
        add_hook(command, hook);
    }

    /// Runs the install scripts of these installed packages again, or with no name those of all.
    virtual strings rebuild_command(const strings& names) const = 0;
    virtual strings own_scripts_command() const { return rebuild_command({}); }
};

/// The last line that the manager prints for such a question, asked outside any project.
inline fs::path folder_told_by(const command_context& context, strings words) {
    const temporary_folder empty("cruft-ask");
    words.insert(words.begin(), context.program.native());
    const auto result =
        process::collect({context.program, words, shim::without_shims(environment::current()), empty.path()});
    const fs::path folder(std::string(after_last(trim(result.output.head), "\n")));
    if (!result.ended.succeeded() || !folder.is_absolute())
        throw resolution_failure(context.owner.name(), "it does not tell where its global packages are",
                                 result.output.head + result.errors.head);
    return fs::weakly_canonical(folder);
}

/// Writes a file that a manager is to load into the hook's private folder.
inline fs::path place_guard(const fs::path& folder, const char* name, std::string_view content) {
    auto file = folder / name;
    if (before_any(file.native(), "\"\\;") != file.native())
        throw error(failure::cannot_write, "a package manager cannot be given a file in ",
                    folder.parent_path(), "; name another folder in TMPDIR");
    if (!is_file(file))
        journal(file).append(content);
    return file;
}

/// For the managers whose scripts are written for bash, or for a shell of their own that is like it.
inline std::string bash_or_sh() {
    return is_file("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

} // namespace cruft::managers::frozen
