#pragma once

#include <cruft/sandbox/package_files.hpp>
#include <cruft/sandbox/protection/scope.hpp>

#include <map>
#include <span>

namespace cruft::sandbox {

/// The commands in node_modules/.bin, and the files that they lead to. A hook or an editor starts these by
/// their paths, and only their first line sends them through the shim for Node. The next install links them
/// anew by what it finds in node_modules, so that is kept too.
class installed_commands {
public:
    installed_commands(const fs::path& project, std::vector<fs::path> workspaces) {
        workspaces.push_back(project);
        for (const auto& package : workspaces) {
            const auto modules = package / "node_modules", folder = modules / ".bin";
            module_folders_.push_back(modules);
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
    }

    static bool may_concern(const fs::path& path) { return contains(path.native(), "/node_modules"); }

    std::optional<fs::path> guard_of(const fs::path& path, change kind) {
        if (kind == change::remove || kind == change::set_attributes || kind == change::make_folder)
            return std::nullopt;
        if (auto guard = guard_among(kept_, path, kind))
            return guard;
        const auto modules = std::ranges::find_if(
            module_folders_, [&](const fs::path& each) { return path != each && is_within(path, each); });
        return modules == module_folders_.end() ? std::nullopt : guard_in(*modules, path, kind);
    }

private:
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
            known->second = declared_commands_of(package);
            // A new manifest could declare any command.
            if (!known->second.empty() || !is_file(package / "package.json"))
                known->second.push_back(package / "package.json");
        }
        return guard_among(known->second, path, kind);
    }

    std::vector<fs::path> module_folders_, kept_;
    std::map<fs::path, std::vector<fs::path>, by_text> by_package_;
};

} // namespace cruft::sandbox
