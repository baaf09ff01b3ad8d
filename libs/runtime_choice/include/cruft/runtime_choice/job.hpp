#pragma once

#include <cruft/core/text/suggest.hpp>
#include <cruft/managers/npm/installation.hpp>
#include <cruft/packages/project.hpp>
#include <cruft/process/launch.hpp>
#include <cruft/runtime_choice/sources.hpp>
#include <cruft/shim/resolve.hpp>

// A file or a package.json script, and how each backend starts it.
namespace cruft::runtime_choice {

enum class engine { node, cruft };

constexpr auto names_of(engine) {
    return name_list("node", "cruft");
}

/// The runtime that CRUFT_RUNTIME names, if it names one.
inline std::optional<fs::path> configured_runtime() {
    const auto name = variable("CRUFT_RUNTIME");
    if (!name)
        return std::nullopt;
    const auto found = contains(*name, "/") ? std::optional<fs::path>(*name) : process::find_on_path(*name);
    return found && process::is_executable(*found) ? real_path(*found) : std::nullopt;
}

inline std::string why_no_runtime() {
    const auto name = variable("CRUFT_RUNTIME");
    return name ? concat("CRUFT_RUNTIME names \"", *name, "\", which is no program")
                : "no other runtime is configured; name one in CRUFT_RUNTIME, as in CRUFT_RUNTIME=bun";
}

class job {
public:
    /// A file wins over a script of the same name.
    explicit job(const strings& words)
        : name_(words.front()), arguments_(words.begin() + 1, words.end()), is_script_(!is_file(name_)) {
        const auto package =
            is_script_ ? packages::nearest_package(fs::current_path()) : fs::canonical(name_).parent_path();
        root = packages::find_root(package);
        if (is_within(real_home(), root))
            root = package;
        if (!is_script_)
            return;
        const auto scripts = packages::load_manifest(package).value_or(packages::manifest()).scripts;
        strings names;
        for (const auto& script : scripts)
            names.push_back(script.first);
        if (!includes(names, name_))
            throw error(failure::not_found, '"', name_, "\" is neither a file nor a script in package.json",
                        suggestion(name_, names));
    }

    fs::path root;

    std::string label() const {
        return is_script_ ? "script " + name_ : fs::canonical(name_).lexically_relative(root).native();
    }

    std::string invocation_hash() const {
        sha256 hash;
        hash.field(is_script_ ? "script" : "file")
            .field(label())
            .field(fs::current_path().lexically_relative(root).native());
        for (const auto& word : arguments_)
            hash.field(word);
        return hash.hex();
    }

    /// With `passes_shims` it is the real node, else the one on PATH, with whatever policy the shims hold.
    process::launch on_node(bool passes_shims) const {
        return is_script_ ? launch(program_named("npm", passes_shims), script_words())
                          : launch(program_named("node", passes_shims), {file_word()});
    }

    /// A script is still npm's to run, on Node, but the `node` that it calls is the runtime.
    process::launch on_runtime(const fs::path& runtime) const {
        if (!is_script_)
            return launch(runtime, {file_word()});
        const auto npm_folder = managers::npm::package_folder_of(program_named("npm", true));
        if (!npm_folder)
            throw error(failure::unavailable,
                        "the npm on PATH is another program's stand-in; put npm's own folder before it");
        auto words = script_words();
        words.insert(words.begin(), (*npm_folder / "bin/npm-cli.js").native());
        auto target = launch(program_named("node", true), words);
        target.variables = shim::without_shims(environment::current());
        target.variables->set(
            "PATH", concat(folder_posing_as_node(runtime), ':', target.variables->get("PATH").value_or("")));
        return target;
    }

private:
    static fs::path program_named(const std::string& name, bool passes_shims) {
        const auto pinned = shim::node_override(name);
        const auto found =
            passes_shims || pinned ? shim::real_program(pinned.value_or(name)) : process::find_on_path(name);
        if (!found)
            throw process::start_failure(name, ENOENT);
        return normal_path(*found);
    }

    static fs::path folder_posing_as_node(const fs::path& runtime) {
        auto folder = cache_folder() / "runtimes" / sha256().add(runtime.native()).hex().substr(0, 16);
        make_folders(folder, 0700);
        if (::symlink(runtime.c_str(), (folder / "node").c_str()) != 0 && errno != EEXIST)
            throw_errno(failure::cannot_write, "cannot write in ", folder);
        return folder;
    }

    /// Never a bare word, which a runtime could take for an option or for a command of its own.
    std::string file_word() const {
        return name_.starts_with('/') || name_.starts_with("./") ? name_ : "./" + name_;
    }

    /// Silent, since npm's banner and complaints are not the script's output.
    strings script_words() const { return {"run", "--silent", "--", name_}; }

    process::launch launch(const fs::path& program, strings words) const {
        words.insert(words.begin(), program.filename().native());
        words.insert(words.end(), arguments_.begin(), arguments_.end());
        return {program, words};
    }

    std::string name_;
    strings arguments_;
    bool is_script_;
};

} // namespace cruft::runtime_choice
