#pragma once

#include <cruft/npm/client.hpp>
#include <cruft/npm/installed.hpp>
#include <cruft/npm/project.hpp>

namespace cruft::npm {

/// An install command, with the place and the settings that npm will give it.
struct install_request {
    client npm;
    command_line line;
    config settings;
    project owner;  ///< For a global install, an empty project at the global root.
    fs::path start; ///< The package in which npm starts: the root or a workspace.
    std::string lockfile_name;

    bool is_global() const { return settings.is_global(); }
    bool is_dry_run() const { return settings.is_on("dry-run"); }
    bool saves_manifests() const { return !is_dry_run() && settings.is_on("save", true); }

    bool uses_lockfile() const {
        return !is_global() && (line.is_clean_install() || settings.is_on("package-lock", true) ||
                                settings.is_on("package-lock-only"));
    }

    bool saves_lockfile() const {
        return !is_dry_run() && uses_lockfile() && (saves_manifests() || line.action == verb::update);
    }

    bool runs_root_scripts() const {
        return !is_global() && line.action != verb::update &&
               (line.is_clean_install() || line.operands.empty());
    }

    /// `type` is "dev" or "optional".
    bool omits(const std::string& type) const {
        const auto omitted = settings.list("omit");
        const bool in_production =
            settings.is_on("production") || (omitted.empty() && variable("NODE_ENV") == "production");
        return !includes(settings.list("include"), type) &&
               (includes(omitted, type) || (type == "dev" && in_production));
    }
};

namespace detail {

/// There is no lockfile to update, so a global update is an install of each package's latest version.
inline void name_global_operands(install_request& request) {
    auto& line = request.line;
    if (line.action != verb::update) {
        line.operands = line.operands.empty() ? strings{"."} : line.operands;
        return;
    }
    const auto modules = request.owner.root / "node_modules";
    strings installed;
    for_each_installed(modules, [&](const fs::path& folder) {
        const auto name = folder_name(folder);
        if (folder == modules / name && (line.operands.empty() || includes(line.operands, name)))
            installed.push_back(name);
    });
    if (installed.empty())
        throw error(failure::usage, "no such package is installed in ", modules);
    line = {verb::install, "install", installed, line.settings};
}

} // namespace detail

/// `arguments` are the words after `npm`.
inline install_request understand_install(const fs::path& program, const strings& arguments) {
    auto line = parse_command_line(arguments);
    config given;
    given.add(layer::command_line, line.settings);
    if (line.action == verb::other || given.is_on("usage") || given.is_on("version") ||
        given.is_on("versions"))
        throw error(failure::usage, "this is not an install: the npm command must be install, ci, update, "
                                    "install-test or install-ci-test");

    const auto prefix = given.path("prefix");
    const auto start = prefix ? fs::weakly_canonical(*prefix) : nearest_package(fs::current_path());
    const auto root = prefix || !given.is_on("workspaces", true) ? start : find_root(start);
    install_request request{client(program),
                            line,
                            config::load(line.settings, given.is_global() ? "" : root, program),
                            {},
                            start,
                            "package-lock.json"};
    if (request.is_global()) {
        if (line.is_clean_install())
            throw error(failure::usage, "npm ci does not work for global packages");
        request.start = fs::weakly_canonical(request.npm.global_root(line.settings));
        request.owner = {request.start, {{"", {.name = "(global)"}}}};
        detail::name_global_operands(request);
        return request;
    }
    request.owner = load_project(root);
    if (is_file(root / "npm-shrinkwrap.json") && request.npm.major_version() < 12)
        request.lockfile_name = "npm-shrinkwrap.json";
    return request;
}

} // namespace cruft::npm
