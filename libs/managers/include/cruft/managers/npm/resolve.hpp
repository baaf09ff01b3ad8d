#pragma once

#include <cruft/managers/npm/guard.hpp>
#include <cruft/managers/npm/install_context.hpp>
#include <cruft/managers/npm/pin.hpp>
#include <cruft/managers/npm/read_lockfile.hpp>
#include <cruft/managers/npm/scratch.hpp>
#include <cruft/packages/installer.hpp>

// Having npm work out the tree that a command would install, without installing it.
namespace cruft::managers::npm {

/// The files that an install may rewrite.
inline std::vector<fs::path> files_of(const install_context& context) {
    if (context.is_global())
        return {};
    std::vector<fs::path> files{context.project.root / context.lockfile_name,
                                context.project.root / "yarn.lock"};
    for (const auto& each : context.project.members)
        files.push_back(normal_path(context.project.root / each.folder / "package.json"));
    return files;
}

namespace detail {

inline void copy_project(scratch_copy& scratch, const install_context& context) {
    const auto& root = context.project.root;
    if (context.is_global())
        return write_file(scratch.mirror(root) / "package.json", "{}");
    for (const auto& each : context.project.members)
        scratch.copy_package(normal_path(root / each.folder));
    scratch.link(root / ".npmrc");
    scratch.link(root / "etc/npmrc"); // The global settings under --prefix.
    if (context.uses_lockfile()) {
        scratch.copy(root / context.lockfile_name);
        scratch.copy(root / "yarn.lock");
    }
    if (!is_file(scratch.mirror(root) / context.lockfile_name))
        scratch.copy_installed_manifests();
}

inline void mirror_paths(command_line& line, scratch_copy& scratch, const install_context& context) {
    for (auto& operand : line.operands) {
        const auto wanted = wanted_package::parse(operand);
        if (const auto target =
                line.adds_packages() ? scratch.copy_target(wanted.spec, fs::current_path()) : std::nullopt)
            operand = wanted_package{wanted.name, concat("file:", scratch.mirror(*target))}.label();
    }
    for (auto& [name, value] : line.settings) {
        if (name == "prefix")
            value = scratch.mirror(context.project.root).native();
        else if (name == "workspace" && (value.starts_with('/') || value.starts_with('.')))
            value = scratch.mirror(value).native();
    }
    for (const char* name : {"userconfig", "globalconfig", "cache", "logs-dir"})
        if (const auto path = context.settings.path(name))
            line.set(name, path->native());
    // On the command line it would overrule any `ca`.
    if (const auto path = context.settings.path("cafile"); path &&
                                                           path->native() != context.settings.get("cafile") &&
                                                           !context.settings.outranks("ca", "cafile"))
        line.set("cafile", path->native());
}

inline command_line resolving_command(scratch_copy& scratch, const install_context& context) {
    auto line = context.line;
    mirror_paths(line, scratch, context);
    if (line.action == verb::install_test)
        line.verb_word = "install";
    if (line.action != verb::update && line.action != verb::dedupe)
        line.set("save", "true");
    if (context.is_global()) {
        line.unset("prefix");
        line.set("global", "false");
        line.set("location", "project");
        line.set("install-strategy", "shallow");
        line.unset("allow-scripts");
    }
    for (const char* name : {"package-lock-only", "package-lock", "ignore-scripts"})
        line.set(name, "true");
    for (const char* name : {"dry-run", "audit", "fund", "update-notifier", "json", "color", "progress"})
        line.set(name, "false");
    if (line.action == verb::audit) {
        line.set("audit", "true");
        line.set("audit-level", "none"); // What it cannot fix is no failure to resolve.
    }
    line.set("loglevel", "error");
    // npm 10 runs a git dependency's `prepare` in spite of --ignore-scripts, so its shell is one that does
    // nothing.
    line.set("script-shell", is_file("/usr/bin/true") ? "/usr/bin/true" : "/bin/true");
    return line;
}

} // namespace detail

/// Runs no script and changes nothing in the project.
inline resolution resolve(const install_context& context, const launch_guard& guarded) {
    const auto& root = context.project.root;
    scratch_copy scratch(root);
    detail::copy_project(scratch, context);
    const auto line = detail::resolving_command(scratch, context);
    auto run = context.npm.launch(line.words());
    run.directory = scratch.mirror(!context.is_global() && is_within(fs::current_path(), context.start)
                                       ? fs::current_path()
                                       : context.start);
    make_folders(run.directory);
    guard(run.variables.value(), context.settings, scratch.top());
    auto result = client::run(guarded(run));
    // npm takes versions from a yarn.lock that it then finds invalid in its own lockfile, and would replace
    // on installing.
    if (result.ended.succeeded() && is_file(scratch.mirror(root / "yarn.lock"))) {
        run.argv = context.npm.launch(lockfile_only_command(line).words()).argv;
        result = client::run(guarded(run));
    }
    const auto locked = scratch.result(root / context.lockfile_name);
    // With no room in the temporary folder, npm cannot even say why it failed.
    if ((!result.ended.succeeded() || !locked) &&
        (contains(result.errors.head, "ENOSPC") || is_full(scratch.top())))
        throw error(failure::cannot_write, "there is no room for npm to resolve this install, in ",
                    scratch.top().parent_path(), " or in its cache");
    if (!result.ended.succeeded() || !locked)
        throw resolution_failure("npm", trim(before(after(result.errors.head, " code "), "\n")),
                                 scratch.unmirrored(result.errors.head));

    resolution future{context.project, {}, {}};
    for (auto& each : future.project.members)
        each.content = load_manifest(scratch.mirror(root / each.folder)).value_or(manifest());
    future.project.members.front().content.name = context.project.top().name;
    future.lock = read_lockfile(*locked, "the lockfile that npm resolved", future.project);
    for (const auto& file : files_of(context))
        if (auto text = scratch.result(file))
            future.files[file] = std::move(text);
    return future;
}

} // namespace cruft::managers::npm
