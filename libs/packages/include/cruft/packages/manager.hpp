#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/packages/installer.hpp>

// All that the rest of cruft knows of a package manager. Each folder of the library `managers` implements it.
namespace cruft::packages {

/// A command line of a manager, with the program that will carry it out.
class install_command {
public:
    virtual ~install_command() = default;

    virtual fs::path program() const = 0;
    virtual std::optional<std::string> version() const = 0;

    /// False for a command that only can run install scripts, such as a removal, a rebuild or a tool's run.
    virtual bool is_plain_install() const = 0;

    /// Null unless it fetches and runs a tool.
    virtual std::unique_ptr<tool_runner> as_tool_runner() const = 0;

    /// Reads the project as it is now.
    virtual std::unique_ptr<installer> as_installer() const = 0;
};

/// What a manager adds if cruft can carry out its installs.
class install_support {
public:
    virtual ~install_support() = default;

    /// Null if `argv` is no command of this manager that can install or run install scripts.
    virtual std::unique_ptr<install_command> understand(const strings& argv, bool is_offline) const = 0;

    /// In the process that the manager has started as its script hook.
    virtual script_call current_script(const std::string& command) const = 0;

    /// The option by which an install that has no project is given these approvals.
    virtual std::string approving_option(const strings& keys) const = 0;

    /// The option by which an install takes no release that was published later.
    virtual std::string published_before_option(instant time) const = 0;

    /// The command that runs the install scripts of installed dependencies again, or those of the project
    /// itself.
    virtual strings rebuild_command(bool is_global) const = 0;
    virtual strings own_scripts_command() const = 0;
};

class manager {
public:
    virtual ~manager() = default;

    /// As its command and `packageManager` call it.
    virtual std::string_view name() const = 0;

    /// Whether that value of `packageManager` means this one.
    virtual bool is_named_by(const wanted_package& pinned) const { return pinned.name == name(); }

    /// The name of this manager's lockfile in that folder, if there is one. `chosen` is the only name to look
    /// for.
    virtual std::optional<std::string> find_lockfile(const fs::path& root,
                                                     const std::optional<std::string>& chosen) const = 0;

    /// `file` is what errors call the text.
    virtual lockfile read_lockfile(std::string text, const std::string& file, const project& owner) const = 0;

    /// Writes a lockfile, and runs no script.
    virtual std::string_view locking_command() const = 0;

    /// For cruft's own requests: credentials go only where the user's own settings send them. With an empty
    /// `root`, as they are without any project.
    virtual registry_settings registries(const fs::path& root) const = 0;

    /// By the settings in `root`, for the version that would run there.
    virtual std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile& lock) const = 0;

    /// The project's code that runs inside the manager during an install, with its text under a name for each
    /// kind.
    virtual script_map project_code(const fs::path& /*root*/) const { return {}; }

    /// Null if cruft only judges this manager's projects.
    virtual const install_support* installs() const { return nullptr; }
};

} // namespace cruft::packages
