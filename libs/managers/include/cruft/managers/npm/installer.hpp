#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/npm/resolve.hpp>
#include <cruft/managers/npm/scripts.hpp>
#include <cruft/managers/written_places.hpp>

// An install by npm. Each script reaches cruft because cruft is npm's `--script-shell`.
namespace cruft::managers::npm {

namespace detail {

inline install_scope scope_of(const install_context& context) {
    const auto& settings = context.settings;
    install_scope scope{.ignores_scripts = settings.is_on("ignore-scripts"),
                        .runs_root_scripts = context.runs_root_scripts(),
                        .omits_dev = context.omits("dev"),
                        .omits_optional = context.omits("optional")};
    scope.machine = {settings.get("os").value_or(scope.machine.os),
                     settings.get("cpu").value_or(scope.machine.cpu),
                     settings.get("libc").value_or(scope.machine.libc)};
    if (!settings.is_on("include-workspace-root"))
        scope.workspaces = settings.list("workspace");
    if (!settings.is_on("include-workspace-root") && scope.workspaces.empty() &&
        context.start != context.project.root)
        scope.workspaces.push_back(context.start.native());
    return scope;
}

inline install_request request_of(const install_context& context, install_target target) {
    const auto& line = context.line;
    install_request request{.project = context.project,
                            .target = context.is_global() ? install_target::global : target,
                            .lockfile_name = context.lockfile_name,
                            .files = files_of(context),
                            .completion_record = context.project.root / "node_modules/.package-lock.json",
                            .scope = scope_of(context),
                            .is_dry_run = context.is_dry_run(),
                            .is_offline = context.settings.is_on("offline"),
                            .only_rebuilds = line.action == verb::rebuild,
                            .only_removes = context.only_removes,
                            .builds_linked_folders = line.action == verb::link,
                            .runs_tests = line.runs_tests(),
                            .saves_manifests = context.saves_manifests(),
                            .saves_lockfile = context.saves_lockfile()};
    if (line.adds_packages())
        for (const auto& operand : line.operands)
            request.named.push_back(wanted_package::parse(operand));
    if (line.action == verb::link)
        request.add_links(line.operands, context.start);
    if (!request.is_in_project())
        for (const auto& list : context.settings.users_own().list("allow-scripts"))
            for (const auto key : split(list, ','))
                request.approvals.emplace_back(trim(key));
    return request;
}

/// Global packages have no lockfile, and are taken at their word.
inline lockfile global_packages(const install_context& context) {
    lockfile lock{.format = lockfile_format_of_npm()};
    const auto modules = context.project.root / "node_modules";
    for_each_installed(modules, [&](const fs::path& folder) {
        const auto is_named = [&](const std::string& operand) {
            const auto name = wanted_package::parse(operand).name;
            return !name.empty() && is_within(folder, modules / name);
        };
        const bool is_about_all = context.line.keeps_tree() ||
                                  (context.line.action == verb::update && context.line.operands.empty());
        if (context.only_removes || (!is_about_all && std::ranges::none_of(context.line.operands, is_named)))
            return;
        if (const auto content = installed_manifest(folder))
            lock.add({.name = folder_name(folder),
                      .version = content->version,
                      .folder = folder.lexically_relative(context.project.root).native(),
                      .needs_integrity = false});
    });
    return lock;
}

} // namespace detail

class installer final : public packages::installer {
public:
    installer(install_context context, install_target target)
        : context_(std::move(context)), request_(detail::request_of(context_, target)) {
        // It has been read, and npm refuses it in a project.
        if (target == install_target::tool)
            context_.line.unset("allow-scripts");
    }

    const install_request& request() const override { return request_; }

    registry_settings registries() const override {
        auto found = registries_of(context_.settings, context_.settings);
        found.redirects_public = redirects_public(context_.settings);
        return found;
    }

    registry_settings users_registries() const override {
        return registries_of(context_.settings.users_own(), context_.settings.users_own());
    }

    std::unique_ptr<script_policy> scripts(const lockfile&) const override {
        return std::make_unique<npm::scripts>(context_.project.root, context_.settings,
                                              [npm = context_.npm] { return std::optional(npm.version()); });
    }

    script_map project_code() const override {
        return extension_code(context_.project.root, context_.settings);
    }

    script_environment environment_of_scripts() const override {
        const auto& settings = context_.settings;
        const auto shell = safe_script_shell(settings);
        script_environment found{shell.value_or("/bin/sh"), {}, unguarded_variables(settings)};
        if (const auto folder = package_folder_of(context_.npm.program()))
            found.readable.push_back(*folder);
        found.variables["npm_config_script_shell"] = shell;
        found.variables["npm_command"] = name_of(context_.line.action);
        // A project's .npmrc can copy any variable into a setting, and npm hands settings on to scripts.
        for (const auto& name : settings.filled_in_by_project())
            found.when_confined["npm_config_" + replace_all(lowercase(name), "-", "_")] = std::nullopt;
        if (const auto proxy = detail::network_of(settings.users_own()).proxy)
            found.when_confined["https_proxy"] = found.when_confined["http_proxy"] = proxy;
        return found;
    }

    lockfile present_tree(const file_contents& files) const override {
        const auto path = context_.project.root / context_.lockfile_name;
        const auto text = context_.uses_lockfile() ? files.at(path) : std::nullopt;
        if (!text && context_.line.is_clean_install())
            throw error(failure::bad_input, path, " does not exist, and npm ci needs it");
        const bool is_conflicted = text && has_conflict_markers(*text);
        // npm mends it as it resolves.
        if (is_conflicted && !context_.line.keeps_tree())
            return {.format = lockfile_format_of_npm()};
        if (is_conflicted)
            throw error(failure::bad_input, conflict_in(*text, path.native()),
                        "; npm mends them, and runs nothing, with: ", locking_command);
        if (text)
            return read_lockfile(*text, path.native(), context_.project);
        if (context_.is_global())
            return detail::global_packages(context_);
        // A rebuild is of what is installed.
        const auto installed = context_.line.keeps_tree() ? installed_tree() : std::nullopt;
        return installed.value_or(lockfile{.format = lockfile_format_of_npm()});
    }

    void take_only_older(std::chrono::seconds age) override {
        context_.line.set("before", format_instant(now() - age));
    }

    std::vector<fs::path> written_places() const override {
        auto given = context_.line.settings;
        const bool reaches_global = context_.is_global() || request_.builds_linked_folders;
        for (const char* name : {"cache", "logs-dir"})
            if (const auto path = context_.settings.path(name))
                given.push_back({name, path->native()});
        if (reaches_global) {
            const auto root = context_.is_global() ? context_.project.root
                                                   : context_.npm.global_root(context_.line.settings);
            given.push_back({"prefix", root.parent_path().native()});
        }
        return managers::written_places(context_.project.root, given, reaches_global).paths();
    }

    resolution resolve(const lockfile& present, const launch_guard& guarded) const override {
        if (context_.line.keeps_tree())
            return {context_.project, present, {}};
        auto future = npm::resolve(context_, guarded);
        // Without a lockfile npm keeps what is installed, and may no longer know its hashes.
        if (present.size() == 1)
            for (auto& entry : future.lock.packages)
                entry.needs_integrity = !entry.resolved.empty();
        if (context_.removes_from_workspaces())
            std::erase_if(future.files,
                          [](const auto& each) { return each.first.filename() == "package.json"; });
        return future;
    }

    /// npm builds every binding.gyp that it installs from a lockfile, which does not keep `"gypfile": false`.
    /// It does read that field there, and drops it when it saves.
    file_contents files_to_install_from(const graph& tree, file_contents files,
                                        const std::map<release, manifest>& just_resolved) const override {
        const auto locked = files.find(context_.project.root / context_.lockfile_name);
        for (const auto& entry : tree.lock.packages) {
            const auto found = just_resolved.find(entry.as_release());
            if (locked == files.end() || tree.lock.version == "1" || entry.origin != source::registry ||
                found == just_resolved.end() || found->second.gypfile != false)
                continue;
            json_editor editor(locked->second.value());
            editor.set({"packages", entry.folder, "gypfile"}, false);
            locked->second = editor.text();
        }
        return files;
    }

    process::launch install(const graph& tree, const std::optional<script_hook>& hook) const override {
        return launch(pinned_command(context_, tree.lock), hook);
    }

    std::optional<process::launch> test(const graph& tree,
                                        const std::optional<script_hook>& hook) const override {
        if (!context_.line.runs_tests() ||
            pinned_command(context_, tree.lock).verb_word == context_.line.verb_word)
            return std::nullopt;
        return launch({verb::other, "test", {}, context_.line.settings}, hook);
    }

    std::optional<lockfile> installed_tree() const override {
        auto text = context_.is_global() ? std::nullopt : read_if_present(request_.completion_record);
        if (!text)
            return std::nullopt;
        return read_lockfile(std::move(*text), request_.completion_record.native(), context_.project);
    }

    static constexpr std::string_view locking_command = "npm install --package-lock-only --ignore-scripts";

private:
    process::launch launch(command_line line, const std::optional<script_hook>& hook) const {
        if (!hook)
            return context_.npm.launch(line.words());
        line.set("script-shell", hook->program.native());
        if (!hook->allows_manager_code && context_.npm.is_at_least(12))
            line.set("ignore-extension", "true");
        auto target = context_.npm.launch(line.words());
        // What an outer npm says of its own script must not be taken for word of ours.
        target.variables.value().unset_if([](std::string_view name) {
            return is_one_of(name, {"npm_package_integrity", "_PACOTE_NO_PREPARE_"});
        });
        guard(target.variables.value(), context_.settings, hook->private_folder);
        return target;
    }

    install_context context_;
    install_request request_;
};

} // namespace cruft::managers::npm
