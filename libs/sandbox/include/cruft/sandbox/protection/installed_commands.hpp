#pragma once

#include <cruft/sandbox/package_files.hpp>
#include <cruft/sandbox/plan/remembered_files.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/protection/scope.hpp>

#include <map>
#include <set>
#include <span>

namespace cruft::sandbox {

/// The folders below `top` that have an install of their own. Confined code could take their lockfiles away.
inline remembered_files installed_projects(const fs::path& top) {
    return {remembered_files::users_note("installed-projects"), top};
}

/// The commands in node_modules/.bin, and the files that they lead to. A hook or an editor starts these by
/// their paths, and only their first line sends them through the shim for Node. The next install links them
/// anew by what it finds in node_modules, so that is kept too.
class installed_commands {
public:
    installed_commands(const fs::path& project, const std::vector<fs::path>& workspaces)
        : project_(project), nested_(installed_projects(project)) {
        keep_commands_of(project);
        for (const auto& package : workspaces)
            keep_commands_around(package);
        for (const auto& package : nested_.known())
            if (!is_build_output(package.lexically_relative(project).native()))
                keep_commands_around(package);
    }

    static bool may_concern(const fs::path& path, change kind) {
        return contains(path.native(), "/node_modules") || kind == change::make_special ||
               kind == change::receive_other ||
               manager_traits::has<&manager_traits::traits::lockfiles>(after_last(path.native(), "/"));
    }

    std::optional<fs::path> guard_of(const fs::path& path, change kind) {
        learn_nested_project(contains(path.native(), "/node_modules")
                                 ? std::string(before(path.native(), "/node_modules"))
                                 : path.parent_path());
        if (kind == change::remove || kind == change::set_attributes || kind == change::make_folder)
            return std::nullopt;
        if (auto guard = guard_among(kept_, path, kind))
            return guard;
        const auto modules = std::ranges::find_if(
            module_folders_, [&](const fs::path& each) { return path != each && is_within(path, each); });
        return modules == module_folders_.end() ? std::nullopt : guard_in(*modules, path, kind);
    }

private:
    /// A package's scripts look for commands in each folder above it.
    void keep_commands_around(const fs::path& package) {
        keep_commands_of(package);
        for (auto above = package.parent_path(); is_within(above, project_) && above != project_;
             above = above.parent_path())
            keep_commands_of(above);
    }

    void keep_commands_of(const fs::path& package) {
        const auto modules = package / "node_modules", folder = modules / ".bin";
        if (includes(module_folders_, modules))
            return;
        module_folders_.push_back(modules);
        if (is_link(modules))
            for (const auto& target :
                 {normal_path(fs::read_symlink(modules), package), real_path(modules).value_or(modules)})
                keep_commands_of(target.parent_path());
        kept_.push_back(is_closed(modules) || is_closed(folder) ? modules : folder);
        // A workspace's own command is the project's code, which a build writes.
        // One whose file has been removed still counts, or a later run could write that anew.
        for (const auto& command : visible_entries_of(folder)) {
            boost::system::error_code unreachable;
            const auto file = fs::weakly_canonical(
                is_link(command) ? folder / fs::read_symlink(command) : command, unreachable);
            if (unreachable.value() == EACCES)
                add_once(kept_, modules);
            else if (contains(file.native(), "/node_modules/"))
                kept_.push_back(file);
        }
    }

    /// One that was installed without cruft. A build's output and a test's fixture stay free.
    void learn_nested_project(const fs::path& folder) {
        if (is_within(folder, project_) && seen_.insert(folder).second &&
            !includes(module_folders_, folder / "node_modules") && has_lockfile(folder) &&
            link_status_of(folder / "node_modules/.bin") &&
            !is_build_output(folder.lexically_relative(project_).native())) {
            nested_.add(folder);
            keep_commands_around(folder);
        }
    }

    static std::optional<fs::path> guard_among(const std::vector<fs::path>& kept, const fs::path& path,
                                               change kind) {
        const auto found = std::ranges::find_if(kept, [&](const fs::path& each) {
            return is_within(path, each) || (brings_contents(kind) && is_within(each, path));
        });
        return found == kept.end() ? std::nullopt : std::optional(*found);
    }

    /// Tools keep their caches and generated code in folders whose names start with a dot.
    std::optional<fs::path> guard_in(const fs::path& modules, const fs::path& path, change kind) {
        const auto first = before(std::string_view(path.native()).substr(modules.size() + 1), "/");
        const auto inner = after_last(path.native(), "/node_modules/");
        const bool is_in_store = manager_traits::has<&manager_traits::traits::module_stores>(first);
        if ((first.starts_with('.') && !is_in_store) || (inner.starts_with('.') && !inner.starts_with(first)))
            return std::nullopt;
        // A scope, or a store and its slot, come before a package's own step.
        const auto steps = split(inner, '/');
        const std::size_t of_name = inner.starts_with('@') ? 2 : 1,
                          count = inner.starts_with('.') ? 3 : of_name;
        if (steps.size() <= count || path.filename() == "node_modules")
            return kind == change::make_special || kind == change::receive_other ? std::optional(path)
                                                                                 : std::nullopt;
        const fs::path package =
            concat(without_suffix(path.native(), inner), join(std::span(steps).first(count), "/"));
        const auto [known, is_new] = by_package_.try_emplace(package);
        if (is_new) {
            const auto name = join(std::span(steps).first(count), "/");
            // What may write git's folder, or is started by a hook, has your rights with all of its files.
            known->second = is_hook_installer(name) || name.starts_with("lefthook-")
                                ? std::vector{package}
                                : declared_commands_of(package);
            // A new manifest could declare any command.
            if (!known->second.empty() || !is_file(package / "package.json"))
                known->second.push_back(package / "package.json");
        }
        return guard_among(known->second, path, kind);
    }

    fs::path project_;
    remembered_files nested_;
    std::set<fs::path, by_text> seen_;
    std::vector<fs::path> module_folders_, kept_;
    std::map<fs::path, std::vector<fs::path>, by_text> by_package_;
};

} // namespace cruft::sandbox
