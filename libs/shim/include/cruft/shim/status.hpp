#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/shim/global_commands.hpp>

namespace cruft::shim {

enum class state { inactive, partial, active_current_shell, active_next_shell };

constexpr auto names_of(state) {
    return name_list("inactive", "partial", "active-current-shell", "active-next-shell");
}

struct command_status {
    std::string name;
    std::optional<fs::path> on_path; ///< What this shell runs.
    std::optional<fs::path> real;
    bool through_cruft;

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("path", self.on_path);
        field("real_path", self.real);
        field("through_cruft", self.through_cruft);
    }
};

/// The package manager of the project around the working directory.
struct project_manager {
    std::string name;
    bool guards_installs = false; ///< Typed in this shell, they are judged and confined.
    std::optional<std::string>
        refusal{}; ///< Why the policy refuses them, as for a version that cruft does not know.

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("installs_guarded", self.guards_installs);
        field("installs_refused", self.refusal);
    }
};

struct status {
    state overall = state::inactive;
    fs::path shim_folder;
    std::vector<fs::path> profiles; ///< Those that hold a block.
    std::vector<command_status> commands;
    bool records = false;
    std::optional<policy::profile> profile;
    strings problems;
    std::string path_command;
    std::optional<fs::path> unshimmed_login{};          ///< A login shell's profile that lacks the block.
    std::string install_command = "cruft-wrap install"; ///< With the options that keep the shims as they are.
    std::optional<project_manager> manager{};
    strings manual_steps{}; ///< What that command cannot do, and needs done first.

    static void fields(auto& self, auto field) {
        field("state", self.overall);
        field("shim_dir", self.shim_folder);
        field("profile_blocks", self.profiles);
        field("commands", self.commands);
        field("recording", self.records);
        field("policy", self.profile);
        field("problems", self.problems);
        field("path_command", self.path_command);
        field("project_manager", self.manager);
    }
};

namespace detail {

inline command_status inspect_command(const std::string& name) {
    const auto on_path = process::find_on_path(name);
    return {name, on_path, real_program(name), on_path && is_shim(*on_path)};
}

inline std::string manager_named_in(const fs::path& folder) try {
    const auto file = read_json_if_present(folder / "package.json");
    return file ? std::string(before(file->object()["packageManager"].text_if_string(), "@")) : "";
} catch (const error&) {
    return "";
}

inline std::optional<std::string> refusal_of(const std::string& manager) {
    const auto trust = process::own_binary().parent_path() / "cruft-trust";
    if (!process::is_executable(trust))
        return "cruft-trust is not installed";
    const auto answer = process::collect({trust, {"cruft-trust", "probe-manager", manager}},
                                         {.timeout = std::chrono::minutes(1)});
    return answer.ended.succeeded()
               ? std::nullopt
               : std::optional<std::string>(after(before(answer.errors.head, "\n"), ": "));
}

/// By its lockfile or its `packageManager`. Where there are several, one that is not guarded is named first.
inline std::optional<project_manager> manager_around(const status& found) {
    std::optional<project_manager> first;
    for (auto folder = real_path(".").value_or("/"); !first && folder.has_relative_path();
         folder = folder.parent_path()) {
        const auto named = manager_named_in(folder);
        for (const auto& each : manager_traits::known()) {
            if (named != each.name && std::ranges::none_of(each.lockfiles, [&](std::string_view name) {
                    return is_file(folder / std::string(name));
                }))
                continue;
            const auto shim = process::find_on_path(std::string(each.name));
            const bool is_guarded = found.profile >= policy::profile::paranoid && shim && is_shim(*shim);
            if (!first || (first->guards_installs && !is_guarded))
                first = project_manager{std::string(each.name), is_guarded};
        }
    }
    if (first && first->guards_installs)
        first->refusal = refusal_of(first->name);
    return first;
}

/// Whether a profile still spells out where the shims were before the home folder moved.
inline bool names_former_folder(std::string_view text, const layout& places, const stored_manifest& stored) {
    const auto& former = stored.former_shim_folder;
    return former && real_path(*former) != real_path(places.shim_folder()) &&
           (contains(text, sh_quote(former->native())) || contains(text, fish_quote(former->native())));
}

inline void find_profiles(const layout& places, const stored_manifest& stored, status& found) {
    for (const auto& profile : known_profiles(places, stored.content)) {
        try {
            const auto text = read_if_present(profile);
            if (!has_block(text, profile.native()))
                continue;
            found.profiles.push_back(profile);
            if (names_former_folder(text.value(), places, stored))
                found.problems.push_back(concat("the home folder has moved, and ", profile, " still puts ",
                                                stored.former_shim_folder.value(), " on PATH"));
        } catch (const error& problem) {
            found.problems.emplace_back(problem.what());
            found.manual_steps.push_back(concat("First correct ", profile, ", as said above"));
        }
    }
}

inline void find_global_commands(const layout& places, status& found) {
    for (const auto& [name, command] : commands_to_shim()) {
        const auto on_path = process::find_on_path(name);
        found.commands.push_back({name, on_path, command, on_path && is_shim(*on_path)});
        if (!is_shim(places.shim_folder() / name))
            found.problems.push_back(
                concat("the global command ", name, " has no shim, and runs unconfined"));
    }
}

inline void find_gaps(const layout& places, const stored_manifest& stored, status& found) {
    if (!stored.content)
        found.problems.push_back(
            stored.damage.value_or(concat("the manifest ", places.manifest(), " is missing")));
    else if (!process::is_executable(stored.content->cruft_binary) &&
             !process::is_executable(places.kept_copy() / "bin/cruft-wrap"))
        found.problems.push_back(concat("the shims call ", stored.content->cruft_binary, ", which is gone"));
    for (const auto& name : managed_commands()) {
        const auto shim = places.shim_folder() / name;
        if (!process::is_executable(shim) || !is_shim(shim))
            found.problems.push_back(concat("the shim ", shim, " is missing or not executable"));
        if (is_link(shim) || (status_of(shim) && !is_shim(shim)))
            found.manual_steps.push_back("First move away what is no shim of cruft's: " +
                                         shell_command({"mv", shim.native(), shim.native() + ".old"}));
    }
    if (found.profiles.empty())
        found.problems.emplace_back("no shell profile holds cruft's PATH block");
}

} // namespace detail

inline status inspect(const layout& places) {
    const auto stored = load_manifest(places);
    status found;
    found.shim_folder = places.shim_folder();
    found.path_command = places.path_command();
    if (const auto installed = installed_state(places, stored)) {
        found.records = installed->records;
        found.profile = installed->profile;
        found.install_command += installed->records ? "" : " --no-record";
    }
    for (const auto& name : managed_commands())
        found.commands.push_back(detail::inspect_command(name));
    const bool is_on_path = std::ranges::all_of(found.commands, &command_status::through_cruft);
    for (const auto& name : optional_commands())
        if (auto command = detail::inspect_command(name); command.on_path)
            found.commands.push_back(std::move(command));
    if (found.profile == policy::profile::locked)
        detail::find_global_commands(places, found);
    found.manager = detail::manager_around(found);
    detail::find_profiles(places, stored, found);

    const bool any_shim = std::ranges::any_of(
        managed_commands(), [&](const std::string& name) { return is_shim(places.shim_folder() / name); });
    if (!stored.content && !stored.damage && !any_shim && found.profiles.empty() && found.problems.empty())
        return found;
    detail::find_gaps(places, stored, found);
    if (const auto wanted = places.profiles_to_edit();
        includes(found.profiles, wanted.front()) && !includes(found.profiles, wanted.back()))
        found.unshimmed_login = wanted.back();
    if (!found.problems.empty())
        found.overall = state::partial;
    else if (is_on_path)
        found.overall = state::active_current_shell;
    else
        found.overall = state::active_next_shell;
    return found;
}

} // namespace cruft::shim
