#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/locked/grant_files.hpp>
#include <cruft/packages/installer.hpp>
#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/protection/protection.hpp>
#include <cruft/trust/install/copy_rules.hpp>

namespace cruft::trust {

/// Keeps the manager of a confined install from writing anything but its own files.
class manager_fence {
public:
    manager_fence(const packages::installer& job, std::string_view manager) : job_(job), manager_(manager) {}

    /// From now on the manager copies only from its own folders and from those of this tree.
    void limit_copies_to(const packages::graph& tree) { judged_ = &tree; }

    /// `gate` is the private folder of the script shell.
    process::launch around(process::launch command,
                           [[maybe_unused]] const std::optional<fs::path>& gate = std::nullopt) {
        if (!command.variables)
            command.variables = environment::current();
        command.variables->set("CRUFT_GRANTED_PATHS", json::serialize(to_json(granted_paths())));
        // A hook of the user's would run in a git dependency's clone, where no shim confines what it starts.
        constexpr const char* git_settings = "GIT_CONFIG_PARAMETERS";
        command.variables->set(git_settings, trim(command.variables->get(git_settings).value_or("") +
                                                  " 'core.hooksPath=/dev/null'"));
#ifdef CRUFT_LINUX
        if (!folder_)
            folder_.emplace("cruft-fence");
        auto rules = rules_of_job();
        rules.closed.push_back(folder_->path());
        if (judged_ != nullptr) {
            const auto file = folder_->path() / "copy-sources.json";
            journal(file).append(json_line(copy_rules(*judged_, job_.request(), rules, granted_paths())));
            command.variables->set("CRUFT_COPY_SOURCES", file.native());
        }
        return sandbox::behind_fence(rules, gate, folder_->path() / "refusals", std::move(command));
#else
        return command;
#endif
    }

    strings refused() const {
        const auto text = folder_ ? read_if_present(folder_->path() / "refusals").value_or("") : "";
        const auto paths = split(text, '\0');
        return {paths.begin(), paths.end() - 1};
    }

    /// For a manager that has failed.
    static error objection(std::string_view manager, const strings& refused) {
        const auto is_users_to_choose = [](const std::string& path) {
            return path.starts_with('/') && !contains(path, "/.") && !sandbox::protected_part(path) &&
                   !secrets::is_credential_path(path);
        };
        const auto remedy =
            shell_command({"cruft-policy", "grant", "--command", std::string(manager), "--allow-write"});
        return error(
            failure::blocked, manager, " was stopped from changing ", join_some(refused),
            ", which no install needs. A package, the lockfile or a record in node_modules may have misled "
            "it.",
            std::ranges::all_of(refused, is_users_to_choose)
                ? concat(" If it is your own setting or plugin that writes there, run: ", remedy, " PATH")
                : "");
    }

private:
    /// The guards in shims/ let the build of a git dependency have packages from these, and from no other
    /// place on this machine.
    strings granted_paths() const {
        const auto& root = job_.request().project.root;
        strings paths;
        for (const auto& each : locked::grants_for({{root, root}}).allowed)
            if (each.is_path())
                paths.push_back(each.path_in(root).native());
        return paths;
    }

    sandbox::fence rules_of_job() const {
        const auto& request = job_.request();
        const auto& root = request.project.root;
        sandbox::fence rules{.projects = {resolved(root)}, .closed = {real_home()}};
        for (const auto& member : request.project.members)
            if (const auto folder = normal_path(member.folder, root); !is_within(folder, root))
                rules.projects.push_back(resolved(folder));

        auto places = job_.written_places();
        // A project's own settings may name any folder as a cache.
        std::erase_if(places, [&](const fs::path& each) {
            return is_within(each, root) && !request.is_global() &&
                   sandbox::is_obeyed(each.lexically_relative(root).native());
        });
        std::ranges::copy(shared_places(), std::back_inserter(places));
        for (const auto& each : locked::allowances_of_command(root, manager_))
            if (each.kind == locked::allowance_kind::write &&
                resolved(each.path_in(root)) == each.path_in(root))
                rules.writable.push_back(each.path_in(root));
        // The user may keep any of these behind a link, and confined code may have made one.
        places.insert(places.end(), request.files.begin(), request.files.end());
        for (const auto& folder : request.module_folders())
            if (is_link(folder))
                places.push_back(folder);
        for (const auto& place : std::set<fs::path, by_text>(places.begin(), places.end()))
            if (const auto real = resolved(place); !is_reached_by_planted_link(place, real, root))
                add_once(rules.writable, real);
        if (request.is_global())
            std::erase(rules.projects, resolved(root));
        return rules;
    }

    static fs::path resolved(const fs::path& path) {
        boost::system::error_code unreachable;
        const auto real = fs::weakly_canonical(link_target(path), unreachable);
        return unreachable ? path : normal_path(real);
    }

    static bool is_reached_by_planted_link(fs::path path, const fs::path& real, const fs::path& root) {
        if (real != path && is_within(real, root) &&
            sandbox::is_obeyed(real.lexically_relative(root).native()))
            return true;
        for (; is_within(path, root) && path != root; path = path.parent_path())
            if (is_link(path) && sandbox::may_be_made_in_sandbox(path))
                return true;
        return false;
    }

    const packages::installer& job_;
    std::string manager_;
    std::optional<temporary_folder> folder_;
    const packages::graph* judged_ = nullptr;
};

} // namespace cruft::trust
