#pragma once

#include <cruft/manager_traits/traits.hpp>
#include <cruft/process/launch.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/shim/handover.hpp>
#include <cruft/shim/markers.hpp>
#include <span>

// Finding the real programs behind the shims.
namespace cruft::shim {

/// The commands that always get a shim.
inline const strings& managed_commands() {
    static const auto commands = [] {
        strings all{"node"};
        for (const auto name : manager_traits::every<&manager_traits::traits::shimmed_commands>())
            all.emplace_back(name);
        return all;
    }();
    return commands;
}

/// Those that have a shim only while they are installed, since tools choose a manager by looking for it.
inline const strings& optional_commands() {
    static const auto commands = [] {
        strings all{"nodejs"}; // Debian's second name for Node.
        for (const auto& each : manager_traits::known())
            if (each.shimmed_commands.empty() && !each.lockfiles.empty())
                all.insert(all.end(), each.commands.begin(), each.commands.end());
        return all;
    }();
    return commands;
}

/// "a, b and c", for a sentence.
inline std::string managed_commands_in_words() {
    const auto& all = managed_commands();
    return concat(join(std::span(all).first(all.size() - 1), ", "), " and ", all.back());
}

/// True for any cruft's shim, wherever it was copied to.
inline bool is_shim(const fs::path& path) {
    const auto head = read_head(path, 256);
    return head.starts_with("#!") && after(head, "\n").starts_with(begin_marker);
}

/// The options that an installed shim gives to cruft-wrap.
inline strings options_of_shim(const fs::path& path) {
    const auto script = is_shim(path) ? read_head(path, std::size_t{32} << 10) : "";
    strings options;
    for (const auto word : split(before(after(script, "exec \"$cruft_wrap\" shim "), " -- "), ' '))
        if (!word.empty())
            options.emplace_back(word);
    return options;
}

inline bool is_real(const fs::path& path) {
    return !is_shim(path);
}

/// CRUFT_NODE, if it is set and `name` is `node`.
inline std::optional<std::string> node_override(std::string_view name) {
    const auto node = name == "node" ? variable("CRUFT_NODE") : std::nullopt;
    return node && *node != "node" && !is_shim(*node) ? node : std::nullopt;
}

/// The file that a command line's first word runs, passing over shims.
/// As in a shell, a file that is not executable is the answer if there is no better one.
inline std::optional<fs::path> real_program(const std::string& name) {
    if (contains(name, "/"))
        return name;
    const auto folders = process::search_path();
    const bool may_be_shim = includes(managed_commands(), name) || includes(optional_commands(), name);
    if (auto found = process::find_in(folders, name,
                                      [&](const fs::path& path) { return !may_be_shim || is_real(path); }))
        return found;
    for (const auto& folder : folders)
        if (is_file(folder / name) && is_real(folder / name))
            return folder / name;
    return std::nullopt;
}

/// For a program that must start the real node.
inline environment without_shims(environment variables) {
    const auto path = variables.get("PATH");
    auto folders = path ? split(*path, ':') : std::vector<std::string_view>();
    if (std::erase_if(folders, [](std::string_view folder) { return is_shim(concat(folder, "/node")); }) != 0)
        variables.set("PATH", join(folders, ":"));
    // Or mise would put them back.
    if (constexpr std::string_view of_mise = "MISE_SYSTEM_CONFIG_FILE";
        variables.get(of_mise).value_or("").ends_with("/.cruft/node-wrapper/mise.toml"))
        variables.unset_if([&](std::string_view name) { return name == of_mise; });
    return variables;
}

/// Starts the real interpreter of a script that opens with `#!/usr/bin/env node` or the like.
inline process::launch without_env_step(process::launch target) {
    const auto head = read_head(target.program, 64);
    const auto name =
        head.starts_with("#!/usr/bin/env ") ? std::string(trim(before(after(head, " "), "\n"))) : "";
    if (const auto interpreter = name.empty() || contains(name, " ")
                                     ? std::nullopt
                                     : real_program(node_override(name).value_or(name))) {
        target.argv.front() = target.program.native();
        target.argv.insert(target.argv.begin(), name);
        target.program = *interpreter;
    }
    return target;
}

/// What the shim at `shim` runs. The search starts after its own folder, since whatever stands before it on
/// PATH may be another wrapper that has just called it.
inline std::optional<fs::path> program_behind(const fs::path& shim, const fs::path& prior,
                                              const handover& command) {
    if (const auto name = node_override(shim.filename().native()))
        if (auto program = real_program(*name); !program || !command.has_tried(*program))
            return program;
    const auto is_candidate = [&](const fs::path& path) { return is_real(path) && !command.has_tried(path); };
    auto folders = process::search_path();
    const auto own = std::ranges::find_if(folders, [&](const fs::path& folder) {
        return (folder / shim.filename()).lexically_normal() == shim.lexically_normal();
    });
    std::rotate(folders.begin(), own, folders.end());
    if (auto found = process::find_in(folders, shim.filename().native(), is_candidate))
        return found;
    return process::is_executable(prior) && is_candidate(prior) ? std::optional(prior) : std::nullopt;
}

} // namespace cruft::shim
