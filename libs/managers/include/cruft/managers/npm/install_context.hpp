#pragma once

#include <cruft/managers/npm/client.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/project.hpp>

namespace cruft::managers::npm {

/// An install command, with the place and the settings that npm will give it.
struct install_context {
    client npm;
    command_line line;
    config settings;
    packages::project project; ///< For a global install, an empty project at the global root.
    fs::path start;            ///< The package in which npm starts: the root or a workspace.
    std::string lockfile_name;
    bool only_removes = false; ///< A global uninstall, which must get rid of malware too.

    bool is_global() const { return settings.is_global(); }

    bool is_dry_run() const { return settings.is_on("dry-run"); }
    bool saves_manifests() const { return !is_dry_run() && settings.is_on("save", true); }

    bool uses_lockfile() const {
        return !is_global() && (line.is_clean_install() || settings.is_on("package-lock", true) ||
                                settings.is_on("package-lock-only"));
    }

    bool saves_lockfile() const {
        return !is_dry_run() && uses_lockfile() &&
               (saves_manifests() || line.action == verb::update || line.action == verb::dedupe);
    }

    bool runs_root_scripts() const {
        return !is_global() && (line.keeps_tree() ||
                                (line.is_install() && line.action != verb::update && line.operands.empty()));
    }

    /// npm then clears away only what those workspaces still depend on when it starts. So it gets the judged
    /// lockfile, and changes the manifests itself.
    bool removes_from_workspaces() const {
        return line.action == verb::uninstall &&
               (start != project.root || settings.is_on("workspaces") || !settings.list("workspace").empty());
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
inline void name_global_operands(install_context& context) {
    auto& line = context.line;
    if (!line.is_install()) {
        context.only_removes = line.action == verb::uninstall;
        line.action = verb::rebuild; // It adds nothing, so it is run as it is.
        return;
    }
    if (line.action != verb::update) {
        line.operands = line.operands.empty() ? strings{"."} : line.operands;
        return;
    }
    const auto modules = context.project.root / "node_modules";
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

inline install_context understand_install(const client& npm, const command_line& line) {
    config given;
    given.add(layer::command_line, line.settings);
    const auto prefix = given.path("prefix");
    const auto start = prefix ? fs::weakly_canonical(*prefix) : nearest_package(fs::current_path());
    const auto root = prefix || !given.is_on("workspaces", true) ? start : find_root(start);
    install_context context{
        npm, line,  config::load(line.settings, given.is_global() ? "" : root, npm.program()),
        {},  start, "package-lock.json"};
    if (context.is_global()) {
        if (line.is_clean_install())
            throw error(failure::usage, "npm ci does not work for global packages");
        context.start = fs::weakly_canonical(context.npm.global_root(line.settings));
        context.project = {context.start, {{"", {.name = "(global)"}}}};
        detail::name_global_operands(context);
        return context;
    }
    // npm would fetch and install, globally and unjudged, whatever is not on this machine.
    if (line.action == verb::link)
        for (const auto& operand : line.operands)
            if (const auto wanted = wanted_package::parse(operand);
                source_of(wanted.spec) != source::local &&
                (!wanted.spec.empty() ||
                 !is_folder(npm.global_root(line.settings) / "node_modules" / wanted.name)))
                throw error(failure::usage, operand,
                            " is not linked or installed globally yet; do that first");
    context.project = load_project(root);
    if (is_file(root / "npm-shrinkwrap.json") && !context.npm.is_at_least(12))
        context.lockfile_name = "npm-shrinkwrap.json";
    return context;
}

} // namespace cruft::managers::npm
