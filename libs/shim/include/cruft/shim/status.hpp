#pragma once

#include <cruft/shim/manifest.hpp>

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
    std::optional<fs::path> unshimmed_login{}; ///< A login shell's profile that lacks the block.
};

inline json::value to_json(const command_status& command) {
    return {{"name", command.name},
            {"path", cruft::to_json(command.on_path)},
            {"real_path", cruft::to_json(command.real)},
            {"through_cruft", command.through_cruft}};
}

inline json::object to_json(const status& found) {
    return {{"state", name_of(found.overall)},
            {"shim_dir", found.shim_folder.native()},
            {"profile_blocks", cruft::to_json(found.profiles)},
            {"commands", cruft::to_json(found.commands)},
            {"recording", found.records},
            {"policy", cruft::to_json(found.profile)},
            {"problems", cruft::to_json(found.problems)},
            {"path_command", found.path_command}};
}

namespace detail {

inline command_status inspect_command(const std::string& name) {
    const auto on_path = process::find_on_path(name);
    return {name, on_path, real_program(name), on_path && is_shim(*on_path)};
}

inline void find_profiles(const layout& places, const stored_manifest& stored, status& found) {
    for (const auto& profile : known_profiles(places, stored.content)) {
        try {
            if (has_block(read_if_present(profile), profile.native()))
                found.profiles.push_back(profile);
        } catch (const error& problem) {
            found.problems.emplace_back(problem.what());
        }
    }
}

inline void find_gaps(const layout& places, const stored_manifest& stored, status& found) {
    if (!stored.content)
        found.problems.push_back(
            stored.damage.value_or(concat("the manifest ", places.manifest(), " is missing")));
    else if (!process::is_executable(stored.content->cruft_binary))
        found.problems.push_back(concat("the shims call ", stored.content->cruft_binary, ", which is gone"));
    for (const char* name : managed_commands)
        if (const auto shim = places.shim_folder() / name; !process::is_executable(shim) || !is_shim(shim))
            found.problems.push_back(concat("the shim ", shim, " is missing or not executable"));
    if (found.profiles.empty())
        found.problems.emplace_back("no shell profile holds cruft's PATH block");
}

} // namespace detail

inline status inspect(const layout& places) {
    const auto stored = load_manifest(places);
    status found;
    found.shim_folder = places.shim_folder();
    found.path_command = places.path_command();
    found.records = stored.content && stored.content->records;
    found.profile = stored.content ? stored.content->profile : std::nullopt;
    for (const char* name : managed_commands)
        found.commands.push_back(detail::inspect_command(name));
    detail::find_profiles(places, stored, found);

    const bool any_shim = std::ranges::any_of(
        managed_commands, [&](const char* name) { return is_shim(places.shim_folder() / name); });
    if (!stored.content && !stored.damage && !any_shim && found.profiles.empty() && found.problems.empty())
        return found;
    detail::find_gaps(places, stored, found);
    if (const auto wanted = places.profiles_to_edit();
        includes(found.profiles, wanted.front()) && !includes(found.profiles, wanted.back()))
        found.unshimmed_login = wanted.back();
    if (!found.problems.empty())
        found.overall = state::partial;
    else if (std::ranges::all_of(found.commands, &command_status::through_cruft))
        found.overall = state::active_current_shell;
    else
        found.overall = state::active_next_shell;
    return found;
}

} // namespace cruft::shim
