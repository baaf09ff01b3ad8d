#pragma once

#include <cruft/npm/guard.hpp>
#include <cruft/npm/pin.hpp>
#include <cruft/npm/read_lockfile.hpp>
#include <cruft/npm/request.hpp>
#include <cruft/npm/scratch.hpp>

// Having npm work out the tree that a command would install, without installing it.
namespace cruft::npm {

/// File contents by path; nothing stands for no file.
using file_states = std::map<fs::path, std::optional<std::string>>;

struct resolution {
    project owner; ///< With the manifests as the command leaves them.
    lockfile tree;
    file_states files; ///< The manifests and lockfiles that describe that tree.
};

/// npm could not resolve the command. Its own account of why is in `output`.
class resolution_failure : public error {
public:
    explicit resolution_failure(std::string account)
        : error(failure::unavailable,
                "npm could not resolve this install, so nothing was judged or installed", cause_in(account)),
          output(std::move(account)) {}

    std::string output;

private:
    static std::string cause_in(std::string_view account) {
        const auto code = trim(before(after(account, " code "), "\n"));
        return code.empty() ? "" : concat(" (", code, ')');
    }
};

/// The files that an install may rewrite.
inline std::vector<fs::path> files_of(const install_request& request) {
    if (request.is_global())
        return {};
    std::vector<fs::path> files{request.owner.root / request.lockfile_name, request.owner.root / "yarn.lock"};
    for (const auto& each : request.owner.members)
        files.push_back(normal_path(request.owner.root / each.place / "package.json"));
    return files;
}

namespace detail {

inline void copy_project(scratch_copy& scratch, const install_request& request) {
    const auto& root = request.owner.root;
    if (request.is_global())
        return write_file(scratch.mirror(root) / "package.json", "{}");
    for (const auto& each : request.owner.members)
        scratch.copy_package(normal_path(root / each.place));
    scratch.link(root / ".npmrc");
    scratch.link(root / "etc/npmrc"); // The global settings under --prefix.
    if (request.uses_lockfile()) {
        scratch.copy(root / request.lockfile_name);
        scratch.copy(root / "yarn.lock");
    }
    if (!is_file(scratch.mirror(root) / request.lockfile_name))
        scratch.copy_installed_manifests();
}

inline void mirror_paths(command_line& line, scratch_copy& scratch, const install_request& request) {
    for (auto& operand : line.operands) {
        const auto wanted = wanted_package::parse(operand);
        if (const auto target =
                line.adds_packages() ? scratch.copy_target(wanted.spec, fs::current_path()) : std::nullopt)
            operand = wanted_package{wanted.name, concat("file:", scratch.mirror(*target))}.label();
    }
    for (auto& [name, value] : line.settings) {
        if (name == "prefix")
            value = scratch.mirror(request.owner.root).native();
        else if (name == "workspace" && (value.starts_with('/') || value.starts_with('.')))
            value = scratch.mirror(value).native();
    }
    for (const char* name : {"userconfig", "globalconfig", "cache", "cafile", "logs-dir"})
        if (const auto path = request.settings.path(name))
            line.set(name, path->native());
}

inline command_line resolving_command(scratch_copy& scratch, const install_request& request) {
    auto line = request.line;
    mirror_paths(line, scratch, request);
    if (line.action == verb::install_test)
        line.verb_word = "install";
    if (line.action != verb::update && line.action != verb::dedupe)
        line.set("save", "true");
    if (request.is_global()) {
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
inline resolution resolve(const install_request& request) {
    const auto& root = request.owner.root;
    scratch_copy scratch(root);
    detail::copy_project(scratch, request);
    const auto line = detail::resolving_command(scratch, request);
    auto run = request.npm.launch(line.words());
    run.directory = scratch.mirror(!request.is_global() && is_within(fs::current_path(), request.start)
                                       ? fs::current_path()
                                       : request.start);
    make_folders(run.directory);
    guard(run.variables.value(), request.settings, scratch.top());
    auto result = process::capture(run);
    // npm takes versions from a yarn.lock that it then finds invalid in its own lockfile, and would replace
    // on installing.
    if (result.ended.succeeded() && is_file(scratch.mirror(root / "yarn.lock"))) {
        run.argv = request.npm.launch(lockfile_only_command(line).words()).argv;
        result = process::capture(run);
    }
    const auto locked = scratch.result(root / request.lockfile_name);
    // With no room in the temporary folder, npm cannot even say why it failed.
    if ((!result.ended.succeeded() || !locked) &&
        (contains(result.errors, "ENOSPC") || is_full(scratch.top())))
        throw error(failure::cannot_write, "there is no room for npm to resolve this install, in ",
                    scratch.top().parent_path(), " or in its cache");
    if (!result.ended.succeeded() || !locked)
        throw resolution_failure(scratch.unmirrored(result.errors));

    resolution future{request.owner, {}, {}};
    for (auto& each : future.owner.members)
        each.content = load_manifest(scratch.mirror(root / each.place)).value_or(manifest());
    future.owner.members.front().content.name = request.owner.top().name;
    future.tree = read_package_lock(*locked, "the lockfile that npm resolved", future.owner);
    attach_members(future.tree, future.owner);
    for (const auto& file : files_of(request))
        if (auto text = scratch.result(file))
            future.files[file] = std::move(text);
    return future;
}

} // namespace cruft::npm
