#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/packages/installed_copies.hpp>
#include <cruft/packages/installer.hpp>

// All that the rest of cruft knows of a package manager. Each folder of the library `managers` implements it.
namespace cruft::packages {

/// A command line of a manager, with the program that will carry it out.
class install_command {
public:
    virtual ~install_command() = default;

    virtual fs::path program() const = 0;
    virtual std::optional<std::string> version() const = 0;

    /// False for a removal, a rebuild or a tool's run, which may run install scripts too.
    virtual bool is_plain_install() const = 0;

    /// Null unless it fetches and runs a tool.
    virtual std::unique_ptr<tool_runner> as_tool_runner() const = 0;

    /// Reads the project as it is now. A global command has that target whatever is given.
    virtual std::unique_ptr<installer> as_installer(install_target target) const = 0;
};

/// What a manager adds if cruft can carry out its installs.
class install_support {
public:
    virtual ~install_support() = default;

    /// Null if `argv` is no command of this manager that can install or run install scripts.
    virtual std::unique_ptr<install_command> parse_command(const strings& argv, bool is_offline) const = 0;

    /// Nothing unless this manager is the one that runs, and takes `argv` for its own work.
    virtual std::optional<own_work> parse_own_work(const strings& argv, const script_hook& hook) const = 0;

    /// In the process that the manager has started as its script hook.
    virtual script_call current_script(const std::string& command) const = 0;

    /// The option by which an install that has no project is given these approvals.
    virtual std::string approving_option(const strings& keys) const = 0;

    /// The option by which an install takes no release that is younger at that time, if the manager has one.
    virtual std::optional<std::string> old_enough_option(instant time, std::chrono::seconds age) const = 0;

    /// The command that runs the install scripts of installed dependencies again: at least of those named, or
    /// with no name of all.
    virtual strings rebuild_command(bool is_global, const strings& names) const = 0;
    virtual strings own_scripts_command() const = 0;
};

/// How a review installs a stranger's project: with the whole manager in one sandbox.
struct review_install {
    strings command; ///< As a report shows it.
    strings more_options{};
    /// If the manager can unpack without running the project's code, the options for that, and then for the
    /// rest.
    std::optional<strings> unpacking_options{};
    strings building_options{};
    std::optional<strings> resolving_options{}; ///< Otherwise, those that only write a missing lockfile.
    std::vector<fs::path> writes{};             ///< The protected paths that it writes itself.
};

/// What a manager adds if cruft-review and cruft-test can run it.
class review_support {
public:
    virtual ~review_support() = default;

    /// `scratch` is a folder that it may make and fill.
    virtual review_install install_in(const fs::path& root, const fs::path& scratch) const = 0;

    /// What runs the script `test`, if that is not `NAME test`.
    virtual strings test_command() const { return {}; }

    /// One of its commands, with what it needs in order to work in a sandbox.
    virtual strings fit_for_sandbox(strings command) const { return command; }

    /// The command that runs the tests of all workspaces, if the project has some and the manager has one.
    virtual std::optional<strings> workspace_tests(const fs::path& /*root*/, const manifest&) const {
        return std::nullopt;
    }

    /// Whether there are workspaces that package.json does not list.
    virtual bool has_own_workspaces(const fs::path& /*root*/) const { return false; }
};

class manager {
public:
    virtual ~manager() = default;

    /// As its command and `packageManager` call it.
    virtual std::string_view name() const = 0;

    /// Whether that value of `packageManager` means this one.
    virtual bool is_named_by(const wanted_package& declared_in_manifest) const {
        return declared_in_manifest.name == name();
    }

    /// Whether a project that has no lockfile, and names no manager, has settings that only this one reads.
    virtual bool has_settings_in(const fs::path& /*root*/) const { return false; }

    /// The name of this manager's lockfile in that folder, if there is one. `chosen` is the only name to look
    /// for.
    virtual std::optional<std::string> find_lockfile(const fs::path& root,
                                                     const std::optional<std::string>& chosen) const = 0;

    /// Those beside `used` that another version of the manager would take in its place.
    virtual strings rival_lockfiles(const fs::path& /*root*/, const std::string& /*used*/) const {
        return {};
    }

    /// `file` is what errors call the text.
    virtual lockfile read_lockfile(std::string text, const std::string& file,
                                   const packages::project& project) const = 0;

    /// Writes a lockfile, and runs no script.
    virtual std::string_view locking_command() const = 0;

    /// For cruft's own requests: credentials go only where the user's own settings send them. With an empty
    /// `root`, as they are without any project.
    virtual registry_settings registries(const fs::path& root) const = 0;

    /// By the settings in `root`, for the version that would run there.
    virtual std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile& lock) const = 0;

    /// The project's code that runs inside the manager during an install, such as {"pnpmfile": "FILE (sha256
    /// HASH)"}.
    virtual script_map project_code(const fs::path& /*root*/) const { return {}; }

    /// The installed packages that lie in no node_modules.
    virtual std::vector<installed_copy> copies_outside_modules(const packages::project&) const { return {}; }

    /// The packages in the archive of one of those.
    virtual std::vector<release> bundled_in(const installed_copy&) const { return {}; }

    /// Null if cruft only judges this manager's projects.
    virtual const install_support* as_install_support() const { return nullptr; }

    /// Null if a review uses the manager that comes with Node in its place.
    virtual const review_support* as_review_support() const { return nullptr; }
};

} // namespace cruft::packages
