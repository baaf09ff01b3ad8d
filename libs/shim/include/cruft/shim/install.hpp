#pragma once

#include <cruft/shim/kept_copy.hpp>
#include <cruft/shim/refresh.hpp>

// Steps are ordered so that a run killed between any two leaves a working shell, and can be run again.
namespace cruft::shim {

struct install_options {
    fs::path wrap_binary;
    bool records = true;
    std::optional<policy::profile> profile{}; ///< Without one, that of the present shims is kept.
};

/// A package manager keeps each version in a folder of its own, behind a link that outlasts an upgrade. So
/// the shims get the link: the one that was `called`, or one on PATH.
inline fs::path lasting_path_of(const fs::path& binary, const std::string& called) {
    auto folders = process::search_path();
    if (contains(called, "/"))
        folders.insert(folders.begin(), normal_path(called).parent_path());
    const auto link = process::find_in(folders, binary.filename().native(), [&](const fs::path& path) {
        return path.is_absolute() && normal_path(path) != binary && real_path(path) == binary;
    });
    return link ? normal_path(*link) : binary;
}

inline manifest next_manifest(const layout& places, const install_options& options) {
    auto state = installed_state(places, load_manifest(places)).value_or(manifest());
    state.shim_folder = places.shim_folder();
    state.cruft_binary = options.wrap_binary;
    state.records = options.records;
    state.profile = options.profile ? options.profile : state.profile;
    for (const auto& profile : places.profiles_to_edit())
        add_once(state.profiles, profile);
    for (auto folder = places.profile.parent_path(); !status_of(folder); folder = folder.parent_path())
        add_once(state.created_folders, folder);
    if (state.profile == policy::profile::locked)
        for (auto folder = layout::hook_profile().parent_path(); !status_of(folder);
             folder = folder.parent_path())
            add_once(state.created_folders, folder);
    std::ranges::stable_sort(state.created_folders, std::greater(), &fs::path::size);
    for (const auto& name : managed_commands())
        if (const auto real = process::find_in(process::search_path(), name, is_real))
            state.prior_commands[name] = normal_path(*real);
    return state;
}

inline void plan_block(plan& steps, const layout& places, const fs::path& profile, const manifest& state) {
    const auto command = places.block_command(state.guards_installs(), wants_kept_copy(places));
    plan_file(steps, profile, with_block(read_if_present(profile), command, profile.native()),
              concat("the block with: ", before(command, "\n")));
}

inline void plan_refresh_scripts(plan& steps, const layout& places, const std::optional<manifest>& state) {
    for (const bool is_fish : {false, true})
        plan_file(steps, places.refresh_script(is_fish),
                  state && state->guards_installs() ? std::optional(refresh_script(*state, is_fish))
                                                    : std::nullopt,
                  "what looks for new package managers");
    // mise passes over a folder that is on PATH already, unless it is spelt in another way.
    plan_file(steps, places.settings_for_mise(),
              state && state->guards_installs()
                  ? std::optional<std::string>("[env]\n_.path = [\"~/.cruft/node-wrapper/../bin\"]\n")
                  : std::nullopt,
              "what keeps the shims first in mise's tasks");
}

/// husky puts node_modules/.bin before the shims, and an editor's git may have no shims on its PATH. So under
/// `locked` each of its hooks is confined as a whole.
inline void plan_hook_block(plan& steps, const std::optional<manifest>& state) {
    const auto file = layout::hook_profile();
    const auto text = read_if_present(file);
    if (!state || state->profile != policy::profile::locked)
        return plan_file(steps, file, without_block(text, file.native()), "cruft's block");
    const auto body = concat(
        "if [ -z \"${CRUFT_HOOK-}\" ] && cruft_wrap=$(command -v ", sh_quote(state->cruft_binary.native()),
        " || command -v cruft-wrap || command -v \"$HOME/.cruft/tools/bin/cruft-wrap\"); then\n    "
        "CRUFT_HOOK=1 exec \"$cruft_wrap\" locked",
        state->records ? " --record" : "",
        " --command=\"${0##*/}\" -- /bin/sh \"$0\" \"$@\"\nfi\nunset CRUFT_HOOK");
    plan_file(steps, file, with_block(text, body, file.native()), "the block that confines husky's hooks");
}

/// After the home folder has moved, the profiles of the user's other shells may lead to the old one too.
inline void plan_former_blocks(plan& steps, const layout& places, const manifest& state) {
    const auto stored = load_manifest(places);
    if (!stored.former_shim_folder)
        return;
    for (const auto& profile : known_profiles(places, stored.content)) {
        const auto text = read_if_present(profile);
        const auto is_planned = [&](const change& step) {
            return real_path(step.path) == real_path(profile);
        };
        if (!has_block(text, profile.native()) || std::ranges::any_of(steps, is_planned))
            continue;
        const layout own{.home = places.home,
                         .profile = profile,
                         .usual_profiles = {},
                         .is_fish = profile.extension() == ".fish"};
        plan_block(steps, own, profile, state);
    }
}

inline void plan_copy_removal(plan& steps, const layout& places) {
    if (is_file(places.kept_copy() / "bin/cruft-wrap") && !is_link(places.kept_copy()))
        steps.push_back({.what = action::remove_folder,
                         .path = places.kept_copy(),
                         .purpose = "the kept copy of cruft",
                         .takes_contents = true});
}

inline plan plan_install(const layout& places, const install_options& options) {
    if (places.home.native().find_first_of(":\n") != std::string::npos)
        throw error(failure::usage, places.shim_folder(),
                    " cannot be put on PATH, since it holds a colon or a line break");
    auto state = next_manifest(places, options);
    plan optional;
    plan_optional_shims(optional, state, true);
    plan_global_shims(optional, state);
    if (state.prior_commands.empty())
        throw error(failure::unavailable, "none of ", managed_commands_in_words(),
                    " is on PATH; install Node.js first");
    plan steps;
    plan_file(steps, places.manifest(), indented_json(to_json(state)), "the manifest");
    for (const auto& name : managed_commands()) {
        const auto path = places.shim_folder() / name;
        if (is_link(path) || (status_of(path) && !is_shim(path)))
            throw error(failure::cannot_write, path,
                        " is not a shim of cruft's, so nothing was changed; move it away");
        plan_file(steps, path, shim_script(state, name, state.prior_commands[name]),
                  concat("the shim for ", name), 0777);
    }
    steps.insert(steps.end(), optional.begin(), optional.end());
    plan_refresh_scripts(steps, places, state);
    for (const auto& profile : places.profiles_to_edit())
        plan_block(steps, places, profile, state);
    plan_former_blocks(steps, places, state);
    plan_hook_block(steps, state);
    if (!wants_kept_copy(places))
        plan_copy_removal(steps, places);
    check_writable(steps);
    return steps;
}

inline plan plan_unwrap(const layout& places) {
    const auto state = load_manifest(places).content;
    plan steps;
    for (const auto& profile : known_profiles(places, state))
        plan_file(steps, profile, without_block(read_if_present(profile), profile.native()), "cruft's block");
    plan_hook_block(steps, std::nullopt);
    if (state)
        for (const auto& folder : state->created_folders)
            plan_folder_removal(steps, folder);
    manifest unlocked{.shim_folder = places.shim_folder()};
    plan_global_shims(steps, unlocked);
    for (const auto* commands : {&optional_commands(), &managed_commands()})
        for (const auto& name : *commands)
            if (const auto path = places.shim_folder() / name;
                !is_link(path) && (!status_of(path) || is_shim(path)))
                plan_file(steps, path, std::nullopt, concat("the shim for ", name));
    plan_refresh_scripts(steps, places, std::nullopt);
    plan_copy_removal(steps, places);
    plan_file(steps, places.manifest(), std::nullopt, "the manifest");
    for (const auto& folder : {places.shim_folder(), places.manifest().parent_path(), places.root()})
        plan_folder_removal(steps, folder);
    check_writable(steps);
    return steps;
}

} // namespace cruft::shim
