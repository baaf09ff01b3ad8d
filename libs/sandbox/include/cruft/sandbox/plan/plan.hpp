#pragma once

#include <cruft/core/text/quote.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/policy/enforcement.hpp>
#include <cruft/sandbox/plan/host.hpp>
#include <cruft/sandbox/plan/variables.hpp>
#include <cruft/sandbox/protection/drafts.hpp>

// The one pure step from a profile, its grants and a host to what is enforced, and at which level.
namespace cruft::sandbox {

struct plan {
    request asked;
    policy::control_table controls{};
    std::optional<std::string> refusal{}; ///< Why the profile cannot be had here. Nothing is then run.

    environment variables{};
    fs::path home{};
    fs::path private_folder{};
    std::vector<fs::path> readable{};
    std::vector<fs::path> writable{};
    fs::path listable{}; ///< Names below it may be read, and no contents.
    std::vector<fs::path>
        link_free{}; ///< Those readable and writable paths that count only if they are free of links.
    /// The writable paths that can hold protected ones. Landlock cannot carve a path out of a folder, so it
    /// lets the program only read these, and the supervisor makes each change for it.
    std::vector<fs::path> supervised{};
    std::vector<fs::path> supervised_for_cruft{}; ///< Those of them in which only cruft's own is protected.
    protection_scope protection{};
    std::vector<fs::path> emptied{};     ///< Files that read as empty.
    std::vector<fs::path> env_folders{}; ///< So does a `.env` file that is made in one of these.
    std::vector<fs::path> redacted{};    ///< Files that read without their credentials.
    std::vector<fs::path> reflogs{};     ///< Those of them that are reflogs.
    /// What gets no Landlock rule, though the folder around it is readable. Each other entry there gets a
    /// rule of its own, and the supervisor opens what is made later.
    std::vector<fs::path> unreadable{};
    std::vector<fs::path>
        unmarked_credentials{}; ///< Files that only a link or a setting shows to be credentials.
    std::optional<git::users_rules> git_rules{};
    landlock::rights handled{};
    bool uses_namespaces = false;
    bool has_own_shared_memory = false;
    /// Root keeps its power over the permissions of files, within the paths that Landlock opens.
    bool overrides_permissions = false;
    std::optional<std::string> ownership_obstacle{}; ///< Why root may be denied what it could do outside.

    bool reads_everything() const { return is_strict(asked.chosen) && !asked.granted.limits_reads; }
    /// Whether Landlock lets no file of the project be read, and the supervisor opens each.
    bool supervises_project_reads() const {
        return asked.granted.hides_credentials || asked.is_outside_project();
    }
    /// Whether it is one of the system's settings, and gets no Landlock rule. Few runs read any, so the
    /// supervisor opens them where it hears of every read.
    bool is_opened_on_demand(const fs::path& path) const {
        const std::string_view text = path.native();
        return asked.everyday && text.starts_with("/etc/") &&
               !is_one_of(text, {"/etc/ld.so.cache", "/etc/ssl/openssl.cnf"}) &&
               (is_settings_of_runtime(path) || is_within_any(path, system_paths()));
    }

    bool is_emptied(const fs::path& path) const {
        const auto name = after_last(path.native(), "/");
        return includes(emptied, path) ||
               (!env_folders.empty() && secrets::holds_variables(name) && !secrets::is_env_template(name) &&
                includes(env_folders, path.parent_path()) && !is_granted_itself(path, asked.granted) &&
                !is_folder(path));
    }

    /// Whether it may be a draft or backup of a file whose secrets are hidden.
    bool hides_as_draft(const fs::path& path) const {
        const auto is_finished_file = [&](const fs::path& file) { return may_be_draft_of(file, path); };
        return (std::ranges::any_of(redacted, is_finished_file) ||
                std::ranges::any_of(emptied, is_finished_file)) &&
               !is_granted_itself(path, asked.granted);
    }

    bool opens_files() const { return !unreadable.empty() || supervises_project_reads(); }
    bool watches_reads() const {
        return asked.watches_reads || asked.chosen == profile::install_script || opens_files();
    }
    bool supervises_signals() const { return (handled.scopes & landlock::scope_signals) == 0; }

    bool has_own_network() const { return uses_namespaces && !asked.granted.open_network; }
    /// A server can only be reached from outside if it shares the host's network.
    bool has_own_tcp() const { return has_own_network() && asked.granted.listen.empty() && !asked.everyday; }

    policy::level level_of(policy::control which) const {
        return std::ranges::find(controls, which, &policy::control_state::which)->level;
    }
};

namespace detail {

inline std::optional<std::string> objection_of(const request& asked, const host& machine,
                                               const fs::path& home) {
    const auto lacks = [&](std::string_view controls, const missing_capability& missing) {
        return concat(controls, " cannot be had: ", missing.text());
    };
    const auto& granted = asked.granted;
    if (asked.chosen == profile::macos_strict) {
        if (machine.kind != system::macos)
            return "it needs macOS; --sandbox=strict is this platform's strict profile";
        if (!granted.hosts.empty() || !granted.listen.empty())
            return "network cannot be had by host or port on macOS; use --allow-network";
        if (granted.limits_reads || !granted.substitutes.empty() || !granted.guarded.empty() ||
            !granted.redacted.empty())
            return "--limit-reads, --substitute, --hide-logins and --protect cannot be had on macOS";
        return std::nullopt;
    }
    if (machine.kind != system::linux_kernel)
        return "it needs Linux, and a cruft that was built with its Linux parts";
    if (machine.no_landlock)
        return lacks("filesystem-write and filesystem-read", *machine.no_landlock);
    if (machine.no_supervision)
        return lacks("network and filesystem-write", *machine.no_supervision);

    const auto& top = asked.chosen == profile::install_script ? asked.package : asked.project;
    if (!is_strict(asked.chosen) && !asked.is_outside_project() && is_within(home, top))
        return concat(top, " would be writable, and it is the home folder or above it; change into a "
                           "project's folder first");
    if (asked.chosen == profile::install_script && is_within(asked.project, asked.package))
        return concat(asked.package, " would be writable, and it holds the project");
    return std::nullopt;
}

inline std::string_view write_reason(const request& asked) {
    if (is_strict(asked.chosen))
        return "only /dev/null, its streams and what is granted";
    if (asked.granted.is_read_only)
        return "only a private home and what is granted";
    if (asked.is_outside_project())
        return "only a private home, a scaffolder's new folder and what is granted";
    return asked.chosen == profile::workspace ? "only the project, a private home and what is granted"
                                              : "only its own package, a private home and what is granted";
}

inline std::string_view read_reason(const request& asked) {
    if (asked.is_outside_project())
        return "only the system, the toolchain, the program and what is granted";
    if (asked.chosen == profile::workspace)
        return "only the system, the toolchain, the project and what is granted";
    if (asked.chosen == profile::install_script)
        return "only the system, the toolchain, node_modules, manifests and what is granted";
    if (asked.granted.limits_reads)
        return "only the system, the program and what is granted";
    return asked.granted.hidden.empty() ? "this profile reads everything"
                                        : "everything but what --deny-read hides";
}

inline std::string_view process_reason(profile chosen) {
    if (chosen == profile::linux_strict)
        return "no process can be started";
    return is_strict(chosen) ? "the program can start itself" : "processes may start, and end with the run";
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
    return {
        state(filesystem_write, true,
              concat(write_reason(result.asked),
                     machine.landlock_abi == 1 ? "; Landlock 1 also refuses renames across folders" : "")),
        state(filesystem_read, !result.reads_everything() || !granted.hidden.empty(),
              read_reason(result.asked)),
        state(network, !granted.open_network, network_reason(result)),
        state(environment, true, "only listed variables are passed on"),
        state(external_process_exec, strict,
              strict ? "no other program can be run" : "programs may run, and end with the run"),
        state(complete_child_process_denial, chosen == profile::linux_strict, process_reason(chosen)),
        state(protected_paths, !strict && !result.supervised.empty(),
              !strict && !result.supervised.empty()
                  ? "what git, package managers and editors would run cannot be changed"
                  : "no project is writable"),
    };
}

inline void lay_out_protection(plan& result, const survey& surveyed) {
    const auto& asked = result.asked;
    auto& scope = result.protection;
    scope = {.project = is_strict(asked.chosen) ? "/nonexistent" : asked.project,
             .granted = asked.granted.write,
             .allows_new_settings = asked.granted.allows_new_settings,
             .is_new_project = surveyed.is_new_project,
             .searches_whole_project = asked.chosen == profile::workspace && !asked.is_outside_project(),
             .is_locked = asked.everyday.has_value(),
             .find_layout = asked.find_layout};
    for (const auto* paths : {&asked.logs, &asked.granted.guarded, &std::as_const(result).unreadable})
        std::ranges::copy_if(*paths, std::back_inserter(scope.always_protected), [&](const fs::path& path) {
            if (includes(result.emptied, path) && !includes(asked.granted.guarded, path))
                return !is_build_output(path.parent_path().lexically_relative(asked.project).native());
            return !includes(result.redacted, path) ||
                   !(is_git_config(path) || includes(result.reflogs, path));
        });
    for (const auto& path : surveyed.nested_packages)
        if (std::ranges::none_of(scope.granted,
                                 [&](const fs::path& grant) { return is_within(grant, path); }))
            scope.always_protected.push_back(path);
    std::ranges::copy(surveyed.global_tools, std::back_inserter(scope.always_protected));
    if (surveyed.outer_git_folder && asked.may_set_up_hooks())
        scope.granted.push_back(*surveyed.outer_git_folder / "config");
    // A repository in a granted folder is somebody's project too.
    for (const auto& path : surveyed.secrets_in_grants)
        if (path.filename() == ".git")
            scope.other_roots.push_back(path.parent_path());
    if (asked.chosen == profile::install_script)
        scope.other_roots.push_back(asked.package);
    else
        scope.other_roots = surveyed.project_parts;
    // A manager's clone of a git dependency is nobody's working copy, and is deleted before git could obey
    // it.
    const bool is_clone = asked.chosen == profile::install_script && asked.is_in_clone;
    for (const auto& path : result.writable) {
        const auto is_inside = [&](const fs::path& inner) { return is_within(inner, path); };
        const bool holds_one = is_inside(scope.project) ||
                               std::ranges::any_of(scope.other_roots, is_inside) ||
                               std::ranges::any_of(scope.always_protected, is_inside);
        if ((holds_one || scope.root_of(path)) && path != surveyed.private_folder / "home" &&
            path != surveyed.private_folder / "tmp" && !(asked.everyday && path == asked.everyday->cache) &&
            !(is_clone && path == asked.package))
            result.supervised.push_back(path);
    }
}

/// A granted folder may hold cruft's settings, or the temporary folders of other runs.
inline void protect_crufts_own(plan& result, const survey& surveyed) {
    std::ranges::copy(surveyed.crufts_own, std::back_inserter(result.protection.always_protected));
    for (const auto& path : result.asked.granted.write) {
        const auto is_inside = [&](const fs::path& inner) { return is_within(inner, path); };
        if (!is_strict(result.asked.chosen) && !includes(result.supervised, path) &&
            (is_inside(surveyed.private_folder) || std::ranges::any_of(surveyed.crufts_own, is_inside))) {
            result.supervised.push_back(path);
            result.supervised_for_cruft.push_back(path);
        }
    }
}

inline void lay_out_hiding(plan& result, const survey& surveyed) {
    const auto& granted = result.asked.granted;
    result.emptied = surveyed.env_files;
    for (const auto* paths :
         {&surveyed.linked_credentials, &surveyed.tokens.keys, &surveyed.tokens.keys_elsewhere})
        result.unmarked_credentials.insert(result.unmarked_credentials.end(), paths->begin(), paths->end());
    result.redacted = surveyed.tokens.files;
    result.reflogs = surveyed.tokens.reflogs;
    result.redacted.insert(result.redacted.end(), granted.redacted.begin(), granted.redacted.end());
    for (const auto* paths :
         {&surveyed.secrets_in_grants, &surveyed.linked_credentials, &surveyed.env_files,
          &surveyed.tokens.keys, &surveyed.tokens.stores_of_filters, &surveyed.tokens.closed_folders,
          &std::as_const(result).redacted, &granted.hidden})
        result.unreadable.insert(result.unreadable.end(), paths->begin(), paths->end());
    // No file has this name. It keeps its folder from getting a rule that would cover new files.
    result.env_folders = surveyed.env_folders;
    for (const auto& folder : result.env_folders)
        result.unreadable.push_back(folder / ".cruft-absent");
    for (const auto& each : granted.substitutes)
        result.unreadable.push_back(each.second);
    for (auto* paths : {&result.readable, &result.writable})
        std::erase_if(*paths, [&](const fs::path& path) { return is_within_any(path, granted.hidden); });
    if (result.reads_everything() && result.unreadable.empty())
        result.handled.files &= ~landlock::reading;
    else if (result.reads_everything())
        result.readable = {"/"};
}

/// Only where Landlock bounds reading too, or the sandbox would open every other user's files.
inline void settle_ownership(plan& result, const survey& surveyed) {
    if (!surveyed.foreign || result.asked.chosen == profile::macos_strict)
        return;
    result.overrides_permissions = !result.reads_everything();
    if (!result.overrides_permissions)
        result.ownership_obstacle =
            concat(surveyed.foreign->path, " belongs to user ", surveyed.foreign->owner,
                   ", and where it may read everything, root has no power over other "
                   "users' files; run as that user, "
                   "or add: --limit-reads --allow-read ",
                   shell_word(surveyed.foreign->path.native()));
}

inline void lay_out_files(plan& result, const survey& surveyed) {
    const auto& asked = result.asked;
    result.writable = asked.granted.write;
    if (result.reads_everything())
        return;
    result.readable = system_paths();
    for (const auto* more : {&surveyed.tools.readable, &surveyed.project_parts, &asked.granted.read})
        result.readable.insert(result.readable.end(), more->begin(), more->end());
    result.link_free = surveyed.project_parts;
    for (const auto* more : {&asked.granted.read, &asked.granted.write})
        result.link_free.insert(result.link_free.end(), more->begin(), more->end());
    if (is_strict(asked.chosen))
        return;
    const auto& top = asked.chosen == profile::workspace ? asked.project : asked.package;
    (asked.granted.is_read_only ? result.readable : result.writable).push_back(top);
    for (const char* name : {"home", "tmp"})
        result.writable.push_back(surveyed.private_folder / name);
    result.link_free.push_back(top);
    if (const auto& needs = asked.everyday) {
        for (const auto* more : {&needs->tools, &needs->linked_packages})
            result.readable.insert(result.readable.end(), more->begin(), more->end());
        if (!needs->cache.empty())
            result.writable.push_back(needs->cache);
    }
    // So that a commit works in a worktree, and below the top of the repository.
    if (surveyed.outer_git_folder && !asked.granted.is_read_only &&
        (asked.everyday || asked.may_set_up_hooks()))
        result.writable.push_back(*surveyed.outer_git_folder);
    // An empty one is mounted over the host's, which would hide whatever else was to be used there.
    const auto is_shared_memory = [](const fs::path& path) { return is_within(path, "/dev/shm"); };
    result.has_own_shared_memory = result.uses_namespaces &&
                                   std::ranges::none_of(result.writable, is_shared_memory) &&
                                   std::ranges::none_of(asked.granted.read, is_shared_memory);
    if (result.has_own_shared_memory)
        result.writable.emplace_back("/dev/shm");

    result.listable = asked.granted.lists_everything ? "/" : surveyed.repository;
    for (const char* name : certificate_variables)
        if (const auto path = result.variables.get(name); path && path->starts_with('/'))
            result.readable.emplace_back(*path);
}

} // namespace detail

inline plan make_plan(const request& asked, const host& machine, const survey& surveyed) {
    plan result{.asked = asked,
                .refusal = detail::objection_of(asked, machine, surveyed.home),
                .variables = variables_for(asked, surveyed),
                .home = surveyed.home,
                .private_folder = surveyed.private_folder,
                .handled = landlock::rights_of(machine.landlock_abi)};
    result.uses_namespaces =
        machine.kind == system::linux_kernel && !machine.no_namespaces &&
        (!is_strict(asked.chosen) || !asked.granted.hidden.empty() || !asked.granted.substitutes.empty());
    result.git_rules = surveyed.git_rules;
    detail::lay_out_files(result, surveyed);
    detail::lay_out_hiding(result, surveyed);
    detail::lay_out_protection(result, surveyed);
    detail::protect_crufts_own(result, surveyed);
    detail::settle_ownership(result, surveyed);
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
