#pragma once

#include "install.hpp"
#include <cruft/sandbox/client.hpp>

// A command such as npx, which is an install into a folder of cruft's cache and then a run. Read
// `fetch_and_run` first.
namespace cruft::trust_tool {

/// The manager's own question, which is what stops a mistyped name.
inline void confirm_fetch(const invocation& call, const packages::tool_runner& runner) {
    using consent = packages::tool_runner::consent;
    const auto specs = join(runner.packages_to_fetch(), ", ");
    if (runner.consent_to_fetch() == consent::refused)
        throw error(failure::not_found, specs, " is not installed, and ",
                    after_last(call.args.operands().front(), "/"), " was told not to install");
    if (runner.consent_to_fetch() == consent::given || ::isatty(STDIN_FILENO) == 0 || variable("CI"))
        return;
    call.err.write(concat("Need to install ", printable(specs), ". Ok to proceed? (y) "));
    std::array<char, 64> answer{};
    if (::read(STDIN_FILENO, answer.data(), answer.size() - 1) <= 0 ||
        !is_one_of(lowercase(trim(answer.data())), {"", "y", "yes"}))
        throw error(failure::unavailable, "cancelled");
}

/// The tool itself is not confined, except under `locked`.
[[noreturn]] inline void run_tool(const invocation& call, const packages::tool_runner& runner,
                                  const std::optional<fs::path>& folder) {
    auto target = runner.launch(folder);
    if (enforcement_of(call.args).chosen == policy::profile::locked) {
        sandbox::grants granted;
        if (folder)
            granted.read.push_back(*folder);
        // Outside a project the tool is most often there to make one.
        granted.allows_new_settings =
            folder && !is_file(packages::find_root(fs::current_path()) / "package.json");
        target =
            sandbox::as_under_locked(target, sandbox::flags::command_option, runner.tool_name(), granted);
    }
    process::exec(target);
}

/// Lets the project's settings count for the tool's folder while this lives. It is a link, since they can
/// hold a token.
class borrowed_settings {
public:
    borrowed_settings(const fs::path& file, const fs::path& folder) : link_(folder / file.filename()) {
        remove_file(link_);
        if (file.parent_path() != real_home() && is_file(file))
            fs::create_symlink(file, link_);
        // Version 0.1 left copies.
        for (const auto& other : entries_of(folder.parent_path()))
            if (const auto copy = other / file.filename(); !is_link(copy) && is_file(copy))
                remove_file(copy);
    }
    borrowed_settings(const borrowed_settings&) = delete;
    borrowed_settings& operator=(const borrowed_settings&) = delete;
    ~borrowed_settings() { ::unlink(link_.c_str()); }

private:
    fs::path link_;
};

/// Other settings or grants could give another install, and so get another folder.
inline fs::path folder_for(const packages::tool_runner& runner) {
    const auto key = concat(join(runner.packages_to_fetch(), "\n"), '\n', runner.tree_format(),
                            read_if_present(runner.project_settings()).value_or(""));
    const auto grants = trust::load_user_grants(trust::outside_projects);
    return cache_folder() / std::string(runner.cache_name()) /
           concat(std::hash<std::string>()(grants.empty() ? key : key + json_line(to_json(grants))));
}

inline int fetch_and_run(const invocation& call, install_run& run, const packages::tool_runner& runner) {
    if (runner.packages_to_fetch().empty())
        run_tool(call, runner, std::nullopt);
    const auto folder = folder_for(runner);
    if (!is_folder(folder / "node_modules"))
        confirm_fetch(call, runner);
    make_folders(folder, 0700);
    {
        // Not the folder's own lock, which the install takes for itself.
        const journal lock(folder / ".lock");
        uninterrupted([&] { return ::flock(lock.fd(), LOCK_EX); });
        const borrowed_settings borrowed(runner.project_settings(), folder);
        if (const int status = run.run([&] { return runner.installer_in(folder); }))
            return status;
    }
    run_tool(call, runner, folder);
}

} // namespace cruft::trust_tool
