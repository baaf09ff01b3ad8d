#pragma once

#include <cruft/managers/frozen/dialect.hpp>
#include <cruft/managers/npm/installation.hpp>

namespace cruft::managers::frozen {

/// The npm that comes with Node has a node-gyp.
inline std::optional<fs::path> folder_of_npm() {
    const auto program = shim::real_program("npm");
    return program ? npm::package_folder_of(*program) : std::nullopt;
}

inline void append(strings& words, const strings& more) {
    words.insert(words.end(), more.begin(), more.end());
}

/// Starts the manager for an install.
inline process::launch launch_of(const command_context& context, strings words, const fs::path& directory) {
    // A shim with a policy would confine the node that the manager runs on.
    auto variables = shim::without_shims(environment::current());
    // What an outer manager says of its own script must not be taken for word of ours.
    variables.unset_if([](std::string_view name) {
        return name.starts_with("npm_package_") || name.starts_with("npm_lifecycle_") ||
               is_one_of(name, {"CRUFT_SCRIPT_SHELL", "CRUFT_CLONE"});
    });
    variables.set("PWD", directory.native());
    if (context.line.is_global) // No approval of the project around it is asked for.
        variables.set("YARN_IGNORE_PATH", "1");
    if (context.target == install_target::tool) // cruft starts the tool from node_modules.
        variables.set("YARN_NODE_LINKER", "node-modules");
    // Last on PATH. A manager that brings no node-gyp may fetch one unjudged.
    if (const auto npm = folder_of_npm()) {
        const auto commands = *npm / "node_modules/@npmcli/run-script/lib/node-gyp-bin";
        variables.set("PATH", concat(variables.get("PATH").value_or(""), ':', commands));
        if (!variables.get("npm_config_node_gyp"))
            variables.set("npm_config_node_gyp", (*npm / "node_modules/node-gyp/bin/node-gyp.js").native());
    }
    strings argv{context.program.native()};
    append(argv, context.speech.with_own_options(context, std::move(words)));
    return {context.program, std::move(argv), std::move(variables), directory};
}

} // namespace cruft::managers::frozen
