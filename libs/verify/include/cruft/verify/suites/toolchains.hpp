#pragma once

#include <cruft/manager_traits/traits.hpp>
#include <cruft/verify/confined_run.hpp>

// Where a suite's program is, and what it needs in the sandbox.
namespace cruft::verify {

/// The project's own copy, from the target up to the base.
inline std::optional<fs::path> own_program(const subject& what, const char* folder, const std::string& name) {
    for (auto place = what.target; is_within(place, what.base) && place.has_relative_path();
         place = place.parent_path())
        if (process::is_executable(place / folder / name))
            return place / folder / name;
    return std::nullopt;
}

inline bool awaits_install(const subject& what) {
    return contains(read_head(what.target / "package.json", 1U << 20), "ependencies\"") &&
           !is_folder(what.target / "node_modules") && !is_folder(what.base / "node_modules");
}

/// A tool runner such as npx is not started, and so can download nothing.
inline std::optional<process::launch> locate_runner(const subject& what, strings argv) {
    const bool is_for_tool_runner = argv.front() == manager_traits::default_manager().tool_runner;
    if (is_for_tool_runner)
        argv.erase(argv.begin(), std::find_if(argv.begin() + 1, argv.end(), [](const std::string& word) {
                       return !word.starts_with('-');
                   }));
    if (argv.empty() || contains(argv.front(), "/"))
        return std::nullopt;
    const auto name = argv.front();
    auto program = is_for_tool_runner || is_one_of(name, {"jest", "vitest"})
                       ? own_program(what, "node_modules/.bin", name)
                       : std::nullopt;
    for (const char* folder : {".venv/bin", "venv/bin"})
        if (!program && name.starts_with("py"))
            program = own_program(what, folder, name);
    if (!program && !is_for_tool_runner)
        program = system_program(name);
    if (program || name != "pytest")
        return program ? std::optional(process::launch{*program, argv}) : std::nullopt;
    argv.insert(argv.begin(), {"python3", "-m"});
    return locate_runner(what, argv);
}

/// Go finds its modules below the home folder, and takes long to fill an empty cache.
inline confinement_settings confinement_for_go(const recording& work, const subject& what,
                                               confinement_settings confinement) {
    const fs::path workspace(
        std::string(before(variable("GOPATH").value_or(concat(real_home(), "/go")), ":")));
    if (const auto modules = real_path(variable("GOMODCACHE").value_or(concat(workspace, "/pkg/mod")))) {
        confinement.granted.read.push_back(*modules);
        confinement.variables.push_back(concat("GOMODCACHE=", *modules));
    }
    confinement.variables.insert(confinement.variables.begin(), {"GOTOOLCHAIN=local", "GOPROXY=off"});
    // One for each project, and none for a stranger's ref, which could poison it.
    if (work.run.request.kind == runs::target_kind::path && variable("HOME")) {
        const auto cache = cache_folder() / "go-build" / sha256().add(what.base.native()).hex().substr(0, 16);
        make_folders(cache, 0700);
        confinement.granted.write.push_back(cache);
        confinement.variables.push_back(concat("GOCACHE=", cache));
    }
    return confinement;
}

} // namespace cruft::verify
