#pragma once

#include <cruft/policy/terms.hpp>
#include <cruft/sandbox/host.hpp>
#include <cruft/sandbox/variables.hpp>

// The one pure step from a profile, its grants and a host to what is enforced, and at which level.
namespace cruft::sandbox {

/// Inside a writable project, what would later run outside the sandbox.
inline constexpr std::array protected_names{".git/hooks",
                                            ".git/config",
                                            ".git/config.worktree",
                                            ".git/commondir",
                                            ".git/modules",
                                            ".git/worktrees",
                                            ".husky",
                                            ".cruft",
                                            ".npmrc",
                                            ".yarnrc",
                                            ".yarnrc.yml",
                                            ".pnpmfile.cjs",
                                            ".npm-extension.cjs",
                                            ".npm-extension.mjs",
                                            ".envrc",
                                            ".vscode",
                                            ".idea",
                                            ".devcontainer",
                                            ".github/workflows",
                                            ".gitlab-ci.yml",
                                            ".claude",
                                            ".mcp.json"};

struct plan {
    request asked;
    policy::control_table controls{};
    std::optional<std::string> refusal{}; ///< Why the profile cannot be had here. Nothing is then run.

    environment variables{};
    fs::path home{};
    fs::path private_folder{};
    std::vector<fs::path> readable{}; ///< Unused if it reads everything.
    std::vector<fs::path> writable{};
    fs::path listable{};           ///< Names below it may be read, and no contents.
    std::vector<fs::path> exact{}; ///< Those of both lists that count only if no link leads to them.
    std::vector<fs::path> protected_paths{};
    landlock::rights handled{};
    bool uses_namespaces = false;
    bool has_own_shared_memory = false;

    bool reads_everything() const { return is_strict(asked.chosen) && !asked.granted.limits_reads; }
    bool watches_reads() const { return asked.watches_reads || asked.chosen == profile::install_script; }
    bool supervises_signals() const { return (handled.scopes & landlock::scope_signals) == 0; }

    /// A server can only be reached from outside if it shares the host's network.
    bool has_own_network() const {
        return uses_namespaces && asked.granted.listen.empty() && !asked.granted.open_network;
    }

    policy::level level_of(policy::control which) const {
        return std::ranges::find(controls, which, &policy::control_state::which)->held;
    }
};

namespace detail {

inline std::optional<std::string> objection_of(const request& asked, const host& machine,
                                               const fs::path& home) {
    const auto lacks = [&](std::string_view controls, const gap& missing) {
        return concat(controls, " cannot be had: ", missing.text());
    };
    const auto& granted = asked.granted;
    if (asked.chosen == profile::macos_strict) {
        if (machine.kind != system::macos)
            return "it needs macOS; --sandbox=strict is this platform's strict profile";
        if (!granted.hosts.empty() || !granted.listen.empty())
            return "network cannot be had by host or port on macOS; use --allow-network";
        if (granted.limits_reads || !granted.substitutes.empty() || !granted.guarded.empty())
            return "--limit-reads, --substitute and --protect cannot be had on macOS";
        return std::nullopt;
    }
    if (machine.kind != system::linux_kernel)
        return "it needs Linux, and a cruft that was built with its Linux parts";
    if (machine.no_landlock)
        return lacks("filesystem-write and filesystem-read", *machine.no_landlock);
    if (machine.no_supervision)
        return lacks("network and filesystem-write", *machine.no_supervision);
    if (machine.no_namespaces && granted.needs_mounts())
        return lacks("filesystem-read with --deny-read or --substitute, which needs a mount namespace,",
                     *machine.no_namespaces);
    const auto& top = asked.chosen == profile::install_script ? asked.package : asked.project;
    if (!is_strict(asked.chosen) && is_within(home, top))
        return concat(top, " would be writable, and it is the home folder or above it; change into a "
                           "project's folder first");
    if (asked.chosen == profile::install_script && is_within(asked.project, asked.package))
        return concat(asked.package, " would be writable, and it holds the project");
    return std::nullopt;
}

inline std::string_view network_reason(const plan& result) {
    if (result.asked.granted.open_network)
        return "--allow-network leaves it open";
    if (includes(result.asked.granted.hosts, destination::every_public_host()))
        return "only public and granted hosts";
    if (is_strict(result.asked.chosen))
        return "only granted hosts";
    return "only granted hosts, and its own servers";
}

inline policy::control_table controls_for(const plan& result, const host& machine) {
    using enum policy::control;
    const auto chosen = result.asked.chosen;
    const auto& granted = result.asked.granted;
    const bool strict = is_strict(chosen);
    const auto state = [&](policy::control which, bool holds, std::string_view reason) {
        return policy::control_state{
            which, holds && !result.refusal ? policy::level::enforced : policy::level::not_available,
            result.refusal.value_or(std::string(reason))};
    };
    policy::control_table table{
        state(filesystem_write, true,
              concat(strict                 ? "only /dev/null, its streams and what is granted"
                     : granted.is_read_only ? "only a private home and what is granted"
                     : chosen == profile::workspace
                         ? "only the project, a private home and what is granted"
                         : "only its own package, a private home and what is granted",
                     machine.landlock_abi == 1 ? "; Landlock 1 also refuses renames across folders" : "")),
        state(filesystem_read, !result.reads_everything() || !granted.hidden.empty(),
              strict ? (granted.limits_reads     ? "only the system, the program and what is granted"
                        : granted.hidden.empty() ? "this profile reads everything"
                                                 : "everything but what --deny-read hides")
              : chosen == profile::workspace
                  ? "only the system, the toolchain, the project and what is granted"
                  : "only the system, the toolchain, node_modules, manifests and what is granted"),
        state(network, !granted.open_network, network_reason(result)),
        state(environment, true, "only listed variables are passed on"),
        state(external_process_exec, strict,
              strict ? "no other program can be run" : "programs may run, and end with the run"),
        state(complete_child_process_denial, chosen == profile::linux_strict,
              chosen == profile::linux_strict ? "no process can be started"
              : strict                        ? "the program can start itself"
                                              : "processes may start, and end with the run"),
        state(protected_paths, !result.protected_paths.empty(),
              result.protected_paths.empty()
                  ? "no project is writable"
                  : "hooks and settings are read-only; a new one is refused, and looked for afterwards"),
    };
    if (!result.refusal && !result.protected_paths.empty() && machine.no_namespaces)
        table.back() = {protected_paths, policy::level::audit,
                        "a change fails the run with 77; to prevent it takes a mount namespace: " +
                            machine.no_namespaces->text()};
    return table;
}

/// Granting a protected path, or something in it, lifts its protection. git's config can name any folder of
/// hooks, so it takes those along.
inline std::vector<fs::path> protected_paths_of(const fs::path& top, const grants& granted) {
    const auto is_granted = [&](const char* name) {
        return std::ranges::any_of(granted.write,
                                   [&](const fs::path& path) { return is_within(path, top / name); });
    };
    std::vector<fs::path> paths;
    for (const char* name : protected_names)
        if (!is_granted(name) && !(is_one_of(name, {".git/hooks", ".husky"}) && is_granted(".git/config")))
            paths.push_back(top / name);
    return paths;
}

inline void lay_out_files(plan& result, const surroundings& around) {
    const auto& asked = result.asked;
    result.writable = asked.granted.write;
    if (result.reads_everything())
        return;
    result.readable = system_paths();
    for (const auto* more : {&around.tools.readable, &around.project_parts, &asked.granted.read})
        result.readable.insert(result.readable.end(), more->begin(), more->end());
    result.exact = around.project_parts;
    for (const auto* more : {&asked.granted.read, &asked.granted.write})
        result.exact.insert(result.exact.end(), more->begin(), more->end());
    if (is_strict(asked.chosen))
        return;
    const auto& top = asked.chosen == profile::workspace ? asked.project : asked.package;
    (asked.granted.is_read_only ? result.readable : result.writable).push_back(top);
    result.writable.push_back(around.private_folder);
    result.exact.push_back(top);
    // An empty one is mounted over the host's, which would hide whatever else was to be used there.
    const auto is_shared_memory = [](const fs::path& path) { return is_within(path, "/dev/shm"); };
    result.has_own_shared_memory = result.uses_namespaces &&
                                   std::ranges::none_of(result.writable, is_shared_memory) &&
                                   std::ranges::none_of(asked.granted.read, is_shared_memory);
    if (result.has_own_shared_memory)
        result.writable.emplace_back("/dev/shm");
    // An unpacked package, or npm's clone of one, is nobody's working copy.
    if (asked.chosen == profile::workspace ||
        !(contains(top.native(), "/node_modules/") || contains(top.native(), "/_cacache/tmp/")))
        result.protected_paths = protected_paths_of(top, asked.granted);
    for (const auto& path : asked.chosen == profile::install_script
                                ? protected_paths_of(asked.project, asked.granted)
                                : std::vector<fs::path>())
        if (is_within_any(path, asked.granted.write))
            result.protected_paths.push_back(path);

    if (around.has_git_file && is_within_any(asked.project, result.writable))
        result.protected_paths.push_back(asked.project / ".git");
    for (const auto& path : asked.granted.guarded)
        add_once(result.protected_paths, path);

    result.listable = asked.granted.lists_everything ? "/" : around.repository;
    for (const char* name : certificate_variables)
        if (const auto path = result.variables.get(name); path && path->starts_with('/'))
            result.readable.emplace_back(*path);
}

} // namespace detail

inline plan make_plan(const request& asked, const host& machine, const surroundings& around) {
    plan result{.asked = asked,
                .refusal = detail::objection_of(asked, machine, around.home),
                .variables = variables_for(asked, around),
                .home = around.home,
                .private_folder = around.private_folder,
                .handled = landlock::rights_of(machine.landlock_abi)};
    result.uses_namespaces = machine.kind == system::linux_kernel && !machine.no_namespaces &&
                             (!is_strict(asked.chosen) || asked.granted.needs_mounts());
    if (result.reads_everything())
        result.handled.files &= ~landlock::reading;
    detail::lay_out_files(result, around);
    result.controls = detail::controls_for(result, machine);
    return result;
}

/// The plan of a profile without grants, in a project of no particular place.
inline plan typical_plan(profile chosen, const host& machine) {
    return make_plan({.chosen = chosen, .project = "/project", .package = "/project/node_modules/package"},
                     machine, {.home = "/home/user"});
}

inline error refusal_of(const plan& refused) {
    return error(failure::no_sandbox, "the sandbox ", name_of(refused.asked.chosen),
                 " cannot run: ", refused.refusal.value_or(""));
}

} // namespace cruft::sandbox
