#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/shim/global_commands.hpp>

// Keeping a shim for each package manager that is installed, and for no other. Read `refresh` first.
namespace cruft::shim {

/// What a project or a package puts on PATH is no installed manager.
inline std::optional<fs::path> installed_program(const std::vector<fs::path>& folders,
                                                 const std::string& name) {
    return process::find_in(folders, name, [](const fs::path& path) {
        return path.is_absolute() && !path.parent_path().native().ends_with("node_modules/.bin") &&
               is_real(path);
    });
}

/// Empty without a home.
inline fs::path shims_of_mise() {
    if (const auto data = variable("MISE_DATA_DIR"))
        return normal_path(*data, "/") / "shims";
    return variable("HOME").value_or("").starts_with('/')
               ? xdg_folder("XDG_DATA_HOME", ".local/share") / "mise/shims"
               : "";
}

/// PATH, and then what `mise run` and `mise exec` would add to it.
inline std::vector<fs::path> folders_of_managers() {
    auto folders = process::search_path();
    if (const auto of_mise = shims_of_mise(); is_folder(of_mise))
        folders.push_back(of_mise);
    return folders;
}

/// Some keep their tools in a project that serves only for that, and put its commands on PATH themselves.
inline std::optional<fs::path> program_of_another_project(const std::vector<fs::path>& folders,
                                                          const std::string& name) {
    return process::find_in(folders, name, [](const fs::path& path) {
        return path.is_absolute() && is_real(path) &&
               !is_within(fs::current_path(), std::string(before(path.native(), "/node_modules/")));
    });
}

/// A shim stays while the program that it last shadowed is there, since another shell may have that on PATH.
/// Only the PATH of a typed `install` is sure to be the user's own.
inline void plan_optional_shims(plan& steps, manifest& state, bool is_typed = false) {
    const auto folders = folders_of_managers();
    for (const auto& name : optional_commands()) {
        const auto path = state.shim_folder / name;
        if (is_link(path) || (status_of(path) && !is_shim(path)))
            continue;
        auto real = installed_program(folders, name);
        if (!real && is_typed)
            real = program_of_another_project(folders, name);
        if (real)
            state.prior_commands[name] = normal_path(*real);
        else if (!process::is_executable(state.prior_commands[name]))
            state.prior_commands.erase(name);
        const auto prior = state.prior_commands.find(name);
        if (prior == state.prior_commands.end())
            plan_file(steps, path, std::nullopt, concat("the shim for ", name));
        else
            plan_file(steps, path, shim_script(state, name, prior->second), concat("the shim for ", name),
                      0777);
    }
}

/// Cheap enough for each run of a shim, unless `checks_global_commands`. Gives the reason for each shim that
/// had to stay as it is.
inline strings refresh(const fs::path& shim_folder, bool checks_global_commands = false) try {
    const auto folders = folders_of_managers();
    const auto is_right = [&](const std::string& name) {
        return link_status_of(shim_folder / name).has_value() == installed_program(folders, name).has_value();
    };
    if (!checks_global_commands && std::ranges::all_of(optional_commands(), is_right))
        return {};
    const layout places{.home = normal_path(shim_folder).parent_path().parent_path()};
    const auto lock = lock_exclusively(places.home);
    auto state = load_manifest(places).content;
    if (!state)
        return {concat("cannot read ", places.manifest())};
    plan steps;
    plan_optional_shims(steps, *state);
    if (checks_global_commands)
        plan_global_shims(steps, *state);
    if (!steps.empty())
        plan_file(steps, places.manifest(), indented_json(to_json(*state)), "the manifest");
    strings failures;
    for (const auto& step : steps)
        try {
            shim::apply({step});
        } catch (const error& problem) {
            failures.emplace_back(problem.what());
        }
    return failures;
} catch (const error& problem) {
    return {problem.what()};
}

/// Under `locked`, a global command that lacks its shim must not go unmentioned.
inline void refresh_global_shims(const fs::path& shim_folder, const console& err) {
    if (!includes(options_of_shim(shim_folder / "node"), "--policy=locked"))
        return;
    if (const auto failures = refresh(shim_folder, true); !failures.empty())
        err.line("cruft: ", styled{tone::bad, "a global command may now run unconfined"},
                 ", since the shims could not be brought up to date: ", join_some(failures),
                 ". Correct that, and run: cruft-wrap install");
}

/// Many verbs of a manager make a global command, `link` among them, so the folders on PATH tell.
class path_watch {
public:
    void refresh_after_manager(const console& err, bool was_global = false) const {
        if (variable("HOME") && (was_global || change_times() != before_))
            refresh_global_shims(layout{.home = home_folder()}.shim_folder(), err);
    }

private:
    static std::vector<std::int64_t> change_times() {
        std::vector<std::int64_t> times;
        for (const auto& folder : process::search_path()) {
            const auto status = status_of(folder);
            times.push_back(status ? change_time_of(*status) : 0);
        }
        return times;
    }

    std::vector<std::int64_t> before_ = change_times();
};

/// Whether a program that has a shim is found before it, as after `nvm use` has put its own folder first.
inline bool is_passed_over(const fs::path& shim_folder) {
    const auto is_found_first = [&](const fs::path& shim) {
        const auto name = shim.filename().native();
        const auto first = is_shim(shim) ? process::find_on_path(name) : std::nullopt;
        return first && first == installed_program(process::search_path(), name);
    };
    return std::ranges::any_of(visible_entries_of(shim_folder), is_found_first);
}

} // namespace cruft::shim
