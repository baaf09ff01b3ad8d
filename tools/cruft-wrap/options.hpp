#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/managers/inner_install.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/packages/project.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/sandbox/flags.hpp>
#include <cruft/sandbox/profiles.hpp>
#include <cruft/sandbox/protection/shared_baseline.hpp>

namespace cruft::wrap {

using namespace sandbox::flags;

inline constexpr option audit_option{"audit", "", "The transcript, with cwd, argument count and environment"};
inline constexpr option policy_option{"policy", "PROFILE", "Hold to audit, ci, paranoid or locked"};
inline constexpr option record_option{"record", "", "Append a record to the default log"};

inline constexpr std::array grant_options{
    allow_read_option,       allow_write_option,    allow_host_option, allow_listen_option,
    allow_network_option,    allow_env_option,      deny_read_option,  project_option,
    remove_links_option,     allow_public_option,   protect_option,    substitute_option,
    read_only_option,        limit_reads_option,    no_links_option,   allow_listing_option,
    new_settings_option,     hide_env_option,       clone_option,      hide_logins_option,
    hide_credentials_option, refuse_installs_option};

inline std::vector<option> run_options() {
    return {directory_option,    explain_option,         audit_option,         policy_option,
            log_option,          timeout_option,         quiet_option,         sandbox_option,
            allow_read_option,   allow_write_option,     allow_listing_option, allow_host_option,
            allow_public_option, allow_listen_option,    allow_network_option, allow_env_option,
            deny_read_option,    protect_option,         substitute_option,    read_only_option,
            limit_reads_option,  no_links_option,        project_option,       remove_links_option,
            new_settings_option, hide_env_option,        clone_option,         refuse_installs_option,
            hide_logins_option,  hide_credentials_option};
}

inline std::optional<policy::profile> policy_of(const arguments& args) {
    const auto name = args.value(policy_option);
    return name ? std::optional(choose<policy::profile>(*name, "policy profile")) : std::nullopt;
}

inline std::optional<std::chrono::milliseconds> timeout_of(const arguments& args) {
    const auto count = args.count(timeout_option);
    return count ? std::optional(std::chrono::milliseconds(*count)) : std::nullopt;
}

inline std::optional<sandbox::profile> sandbox_of(const arguments& args) {
    const auto name = args.value(sandbox_option);
    if (!name || *name == "strict")
        return name ? std::optional(sandbox::native_strict) : std::nullopt;
    if (const auto chosen = from_name<sandbox::profile>(*name))
        return chosen;
    const std::array known{"strict", "workspace", "linux-strict", "macos-strict", "install-script"};
    throw error(failure::usage, "unknown sandbox profile \"", *name, "\"; supported: ", join(known, ", "),
                suggestion(*name, known));
}

/// A caller that has checked a path asks for `--no-links`, in case it has since been swapped for one.
inline fs::path resolved(const arguments& args, const fs::path& given) {
    auto path = normal_path(fs::weakly_canonical(fs::absolute(given)));
    if (args.has(no_links_option) && path != normal_path(given))
        throw error(failure::blocked, given, " leads through a link");
    return path;
}

/// The kernel can only be given what exists. A path that does not may be named inside the project, to lift
/// its protection.
inline std::vector<fs::path> paths_of(const arguments& args, const option& which, const fs::path& project) {
    std::vector<fs::path> paths;
    const bool writes = which.name == allow_write_option.name;
    for (const auto& given : args.values(which)) {
        const auto path = resolved(args, given.starts_with("~/") ? home_folder() / given.substr(2) : given);
        if (writes && given.ends_with('/'))
            make_folders(path);
        if (given.empty() || (!status_of(path) && (which.name == deny_read_option.name || project.empty() ||
                                                   !is_within(path, project))))
            throw error(failure::usage, "--", which.name, ' ', given, ": there is no such file",
                        writes ? "; to have a folder made, end it with a slash" : "");
        paths.push_back(path);
    }
    return paths;
}

inline sandbox::grants grants_of(const arguments& args, const fs::path& project) {
    sandbox::grants granted{paths_of(args, allow_read_option, project),
                            paths_of(args, allow_write_option, project),
                            paths_of(args, deny_read_option, project)};
    for (const auto& text : args.values(allow_host_option))
        granted.hosts.push_back(sandbox::host_rule(text));
    if (args.has(allow_public_option))
        granted.hosts.push_back(sandbox::destination::every_public_host());
    for (const auto& text : args.values(allow_listen_option))
        granted.listen.push_back(sandbox::port_rule(text));
    for (const auto& text : args.values(allow_env_option))
        granted.variables.push_back(sandbox::variable_rule(text));
    granted.open_network = args.has(allow_network_option);
    granted.guarded = paths_of(args, protect_option, project);
    for (const auto& text : args.values(substitute_option)) {
        const std::string file(before(text, "=")), path(after(text, "="));
        if (!(is_file(file) && is_file(path)) && !(is_folder(file) && is_folder(path)))
            throw error(failure::usage,
                        "--substitute takes two files or two folders that exist, as FILE=PATH, not \"", text,
                        '"');
        granted.substitutes.emplace_back(fs::canonical(file), resolved(args, path));
    }
    granted.lists_everything = args.has(allow_listing_option);
    granted.is_read_only = args.has(read_only_option);
    granted.limits_reads = args.has(limit_reads_option);
    granted.allows_new_settings = args.has(new_settings_option);
    granted.hides_env_files = args.has(hide_env_option);
    granted.redacted = paths_of(args, hide_logins_option, project);
    granted.hides_credentials = args.has(hide_credentials_option);
    return granted;
}

inline fs::path project_of(const arguments& args) {
    if (const auto named = args.value(project_option)) {
        if (!is_folder(*named))
            throw error(failure::usage, "--project ", *named, ": there is no such folder");
        return resolved(args, *named);
    }
    auto here = fs::current_path();
    if (args.has(directory_option))
        return here;
    // A stray package.json in the home folder makes no project of it.
    auto root = packages::find_root(here);
    if (is_within(real_home(), root))
        return here;
    // A run that is still going on may have removed a manifest, in order to widen this one's project.
    for (auto folder = here;
         is_within(folder, root) && !is_file(folder / "package.json") && folder.has_relative_path();
         folder = folder.parent_path())
        if (sandbox::shared_baseline::find_for(folder / "package.json"))
            return folder;
    return root;
}

inline sandbox::request request_of(const arguments& args, sandbox::profile chosen,
                                   const fs::path& project = {}) {
    sandbox::request asked{chosen};
    if (!is_strict(chosen)) {
        asked.project = project.empty() ? project_of(args) : project;
        asked.package = fs::current_path();
        asked.find_layout = [root = asked.project] {
            return managers::layout_of<sandbox::manager_layout>(root);
        };
    }
    asked.granted = grants_of(args, asked.project);
    for (const auto& each : {protect_option, new_settings_option, hide_env_option, hide_credentials_option,
                             refuse_installs_option})
        if (is_strict(chosen) && args.has(each))
            throw error(failure::usage, "--", each.name, " is for the workspace sandbox");
    asked.refuses_installs = args.has(refuse_installs_option);
    asked.is_install = managers::is_install_in;
    // The supervisor hears of new programs only where it hears of reads.
    asked.watches_reads = args.has(explain_option) || asked.refuses_installs;
    asked.is_in_clone = args.has(clone_option);
    asked.gives_hints = !args.has(quiet_option);
    asked.removes_links_out = chosen == sandbox::profile::install_script ||
                              (chosen == sandbox::profile::workspace && args.has(remove_links_option));
    if (const auto log = real_path(args.value(log_option).value_or("")))
        asked.logs.push_back(*log);
    return asked;
}

} // namespace cruft::wrap
