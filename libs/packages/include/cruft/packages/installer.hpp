#pragma once

#include <chrono>
#include <cruft/packages/registries.hpp>
#include <cruft/packages/script_policy.hpp>
#include <cruft/process/launch.hpp>

// One command line that installs, as any manager can carry it out: tell what tree it would give, then install
// exactly that, with each script passing through cruft. Read `installer` first.
namespace cruft::packages {

/// File contents by path; nothing stands for no file.
using file_contents = std::map<fs::path, std::optional<std::string>>;

enum class install_target {
    project,
    global,
    tool, ///< A folder in cruft's cache, for a tool that is fetched and run.
};

/// pnpm gets the packages of the large git hosts as archives, and builds those too.
inline bool is_from_repository(const package& entry) {
    return entry.origin == source::git || (entry.origin == source::tarball &&
                                           is_one_of(split_url(entry.resolved).server(),
                                                     {"codeload.github.com", "bitbucket.org", "gitlab.com"}));
}

inline bool has_git_dependency(const graph& tree) {
    return std::ranges::any_of(tree.lock.packages, is_from_repository);
}

/// What a command leaves out.
struct install_scope {
    bool ignores_scripts = false;
    bool runs_root_scripts = true;
    bool runs_prepare = true; ///< Otherwise local packages get only the scripts that any dependency gets.
    bool omits_dev = false;
    bool omits_optional = false;
    platform machine = this_platform();
    strings workspaces{}; ///< Names or paths. If there are any, only what those workspaces need is installed.
};

/// Which of the project's own scripts the user's command runs, where `installer::install` would run more.
struct own_script_limit {
    std::optional<strings> members{}; ///< Their folders, relative to the root. Nothing stands for all.
    strings skipped_events{};

    bool admits(const std::string& member, const std::string& event) const {
        return (!members || includes(*members, member)) && !includes(skipped_events, event);
    }
};

struct install_request {
    packages::project
        project; ///< For a global install, an empty project in the folder of the global packages.
    install_target target = install_target::project;
    std::string lockfile_name{};
    std::vector<fs::path> files{}; ///< The manifests and lockfiles that it may rewrite.
    fs::path
        completion_record{}; ///< A file that the manager writes once every package is in place and built.
    std::vector<fs::path> install_records{}; ///< Other files that would make it take the install for done.
    bool lockfile_gives_folders = true;
    bool commands_are_scripts = false;            ///< Otherwise all in node_modules/.bin is a link.
    std::optional<fs::path> holder_of_projects{}; ///< Each folder in it has a node_modules, which counts too.
    std::vector<wanted_package> named{};          ///< The packages that it is told to add.
    std::vector<fs::path> linked{};               ///< The folders that it is told to link, free of links.
    strings linked_names{}; ///< The packages that it is told to link, which an earlier `link` has announced.
    strings approvals{};    ///< Keys that the user's own settings give, for a target that is no project.
    strings typed_builds{}; ///< The packages that the command itself adds to the manager's list of builds.
    install_scope scope{};
    bool is_dry_run = false;
    bool is_offline = false;
    bool only_rebuilds = false;
    bool only_removes = false; ///< A global removal, which brings nothing, and must get rid of malware too.
    std::optional<own_script_limit> own_scripts{};
    bool builds_linked_folders = false; ///< It builds a folder of the user's that is in no lockfile.
    bool runs_tests = false;
    bool saves_manifests = true;
    bool saves_lockfile = true;
    bool saves_before_root_scripts = false; ///< So the files stay if one of those fails.
    std::optional<fs::path> deployment{};   ///< A folder outside the project's own that it unpacks into.
    std::optional<std::string>
        deployed{}; ///< The workspace that it deploys, if the command names it plainly.

    bool is_in_project() const { return target == install_target::project; }
    bool is_global() const { return target == install_target::global; }

    void add_links(const strings& operands, const fs::path& start) {
        for (const auto& operand : operands) {
            const auto folder = real_path(normal_path(std::string(without_prefix(operand, "file:")), start));
            if (folder && is_file(*folder / "package.json"))
                linked.push_back(*folder);
            linked_names.push_back(wanted_package::parse(operand).name);
        }
    }

    /// Each node_modules that it may fill.
    std::vector<fs::path> module_folders() const {
        std::vector<fs::path> folders;
        for (const auto& member : project.members)
            folders.push_back(normal_path(project.root / member.folder / "node_modules"));
        for (const auto& folder :
             holder_of_projects ? entries_of(*holder_of_projects) : std::vector<fs::path>())
            if (!is_link(folder))
                folders.push_back(folder / "node_modules");
        if (deployment)
            folders.push_back(*deployment / "node_modules");
        return folders;
    }
};

/// The tree that a command would give.
struct resolution {
    packages::project project; ///< With the manifests as the command leaves them.
    lockfile lock;
    file_contents files; ///< The manifests and lockfiles that describe that tree.
};

/// The manager could not resolve the command. Its own account of why is in `output`.
class resolution_failure : public error {
public:
    resolution_failure(std::string_view manager, std::string_view cause, std::string account)
        : error(failure::unavailable, manager,
                " could not resolve this install, so nothing was judged or installed",
                cause.empty() ? "" : concat(" (", cause, ')')),
          output(std::move(account)) {}

    std::string output;
};

/// Variables to set, or with no value to take away.
using variable_changes = std::map<std::string, std::optional<std::string>>;

/// What cruft needs in order to run a script as the manager would have.
struct script_environment {
    std::string shell{};
    std::vector<fs::path>
        readable{};               ///< The manager's own code, which a script may call, and what that loads.
    variable_changes variables{}; ///< For every script.
    variable_changes when_confined{}; ///< And for each that runs in a sandbox.
};

/// The program that the manager is to run in the place of each script, as `PROGRAM -c COMMAND`.
struct script_hook {
    fs::path program;
    fs::path private_folder;          ///< It outlives the manager, and no script can reach it.
    bool allows_manager_code = false; ///< See `manager::project_code`.

    /// During the manager's own work, the git there is first on PATH, and gives the shims back to git's
    /// hooks.
    fs::path folder_of_git() const { return private_folder / "git"; }
};

/// A command such as `publish`, which needs the user's credentials and may run the project's scripts.
struct own_work {
    process::launch command; ///< With the hook in the place of each script.
    std::string shell;
    variable_changes without_hook;
    fs::path root;
    std::vector<fs::path> packed{}; ///< The projects of whose files it leaves an archive.
    bool makes_release = false;     ///< It publishes, or sets a version.
};

/// A script that a manager is about to run. The package chooses only `command`; the manager tells the rest.
struct script_call {
    fs::path folder;
    std::string event;
    std::string command;
    std::string integrity{};
    std::string git_address{}; ///< Of the dependency that is being built, if the manager tells.
    std::optional<fs::path>
        clone{}; ///< The manager's temporary clone of a git dependency, if it runs in one.
    std::optional<fs::path> repository{}; ///< All that was cloned, if the package is only a folder in it.
    bool is_redirected_by_link = false;   ///< A link has put it in another folder than the manager meant.
    std::optional<release> named{};       ///< The lockfile's entry, if the manager tells that.
    std::vector<fs::path> readable{}; ///< The code of the manager that has taken over from the one on PATH.
    bool may_share_files = false;     ///< The clone's files may be hard links into the manager's store.
    bool installs_clone = false;      ///< It is no script, but the manager that installs what a clone needs.
    std::string address{};            ///< Where the manager got the package from, if it tells.
    std::optional<std::string> rewritten{}; ///< What is run, where the manager has changed `command`.
};

/// Gives the command that takes the place of one of the manager's.
using launch_guard = std::function<process::launch(process::launch)>;

class installer {
public:
    virtual ~installer() = default;

    virtual const install_request& request() const = 0;

    /// With the command line's own settings, and the credentials that the manager itself would send.
    virtual registry_settings registries() const = 0;
    /// As they would be if the project had no say.
    virtual registry_settings users_registries() const = 0;

    virtual std::unique_ptr<script_policy> scripts(const lockfile& present) const = 0;
    virtual script_map project_code() const = 0;
    /// If not, that code runs as soon as the command is resolved.
    virtual bool can_omit_project_code() const { return true; }
    virtual script_environment environment_of_scripts() const = 0;

    /// The tree before the command, by the `request().files` that were read.
    virtual lockfile present_tree(const file_contents& files) const = 0;

    /// From now on it resolves to releases of at least that age.
    virtual void take_only_older(std::chrono::seconds age) = 0;

    /// Runs no script and changes nothing in the project.
    virtual resolution resolve(const lockfile& present, const launch_guard& guarded) const = 0;

    /// All that the command writes beyond `request().files` and the manager's own files in the project.
    virtual std::vector<fs::path> written_places() const = 0;

    /// A manager knows more of a package that it has just resolved than of one in a lockfile. This adds that
    /// knowledge to the resolved files, so that installing from them does what the user's command would have.
    virtual file_contents files_to_install_from(const graph& tree, file_contents files,
                                                const std::map<release, manifest>& just_resolved) const = 0;

    /// Installs that tree and no other, once its files are in place.
    virtual process::launch install(const graph& tree, const std::optional<script_hook>& hook) const = 0;

    /// What is left of a command that also runs the tests, if `install` does not.
    virtual std::optional<process::launch> test(const graph& tree,
                                                const std::optional<script_hook>& hook) const = 0;

    /// The manager's own record of what it has put where, if it keeps one for this target.
    virtual std::optional<lockfile> installed_tree() const = 0;
};

/// One command line that fetches a tool if need be, and runs it.
class tool_runner {
public:
    enum class consent { given, refused, to_be_asked };

    virtual ~tool_runner() = default;

    /// The folder of cruft's cache that holds such tools.
    virtual std::string_view cache_name() const = 0;

    /// Set where the versions of a manager cannot share an installed tree.
    virtual std::string tree_format() const { return ""; }

    /// What has to be installed first; nothing if the tool is at hand.
    virtual strings packages_to_fetch() const = 0;
    virtual consent consent_to_fetch() const = 0;

    /// The command or package that was typed. Empty for a line of shell.
    virtual std::string tool_name() const = 0;

    /// The project's file of settings, which counts for the tool's install too. It need not exist.
    virtual fs::path project_settings() const = 0;

    virtual std::unique_ptr<installer> installer_in(const fs::path& folder) const = 0;

    /// Runs the tool, from that folder if it was fetched, and installs nothing.
    virtual process::launch launch(const std::optional<fs::path>& folder) const = 0;
};

} // namespace cruft::packages
