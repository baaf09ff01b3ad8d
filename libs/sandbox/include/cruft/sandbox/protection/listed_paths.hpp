#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/git/index.hpp>
#include <cruft/git/working_trees.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/protection/scope.hpp>
#include <cruft/sandbox/protection/users_paths.hpp>

#include <map>
#include <set>
#include <span>

namespace cruft::sandbox {

/// The paths that are protected whatever their names: those that git's or a manager's settings name, those
/// that protected links lead to, the user's own, and the caller's. The folders above each cannot be swapped
/// for others.
class listed_paths {
public:
    explicit listed_paths(const protection_scope& scope)
        : layout(scope.find_layout()), own_top(scope.project), scope_(scope) {
        for (const auto& path : scope.always_protected)
            listed_.push_back({path, lowercase(path.native()), false, false});
        learn_package(scope.project);
        for (const auto& folder : layout.workspaces)
            learn_package(folder);
        learn_settings_above(scope.project);
        learn_users_paths();
        while (own_top.has_relative_path() && !link_status_of(own_top / ".git"))
            own_top = own_top.parent_path();
        has_repository_ = link_status_of(own_top / ".git").has_value();
        if (!has_repository_)
            own_top = scope.project;
        learn_repository(own_top);
        // A superproject may keep its hooks in a submodule.
        for (auto top = own_top; top.has_relative_path();)
            if (top = top.parent_path(); link_status_of(top / ".git"))
                learn_repository(top);
        if (scope.searches_whole_project)
            learn_all_below(scope.project);
    }

    /// The user may name another file in the settings while a dev server runs. Nothing is ever taken off the
    /// list.
    void learn_changed_settings() {
        if (now() - last_look_ < std::chrono::milliseconds(100))
            return;
        last_look_ = now();
        const auto has_changed = [](const auto& each) { return stamp_of(each.first) != each.second; };
        if (std::ranges::none_of(stamps_, has_changed))
            return;
        for (const auto& folder : std::exchange(packages_, {}))
            learn_package(folder);
        learn_users_paths();
        working_trees_.clear();
        for (const auto& top : std::exchange(repositories_, {}))
            learn_repository(top);
    }

    /// A folder with a package.json, in which a manager may be run.
    void learn_package(const fs::path& folder) {
        if (!packages_.insert(folder.native()).second)
            return;
        if (folder == scope_.project || includes(layout.workspaces, folder))
            for (const auto name : manager_traits::every<&manager_traits::traits::token_files>())
                watch(folder / std::string(name));
        const auto known = listed_.size();
        for (const auto& path : layout.obeyed_in(folder))
            list(path, false);
        pin_if_it_names_others(folder, known);
        learn_links_in(folder);
    }

    bool has_one_below(const fs::path& folder) const {
        const auto is_below = [&](const fs::path& path) { return is_within(path, folder); };
        return is_below(scope_.project) || std::ranges::any_of(layout.workspaces, is_below) ||
               std::ranges::any_of(listed_, is_below, &listed_path::path) ||
               std::ranges::any_of(pinned_, is_below);
    }

    bool leads_to_submodule(const fs::path& folder) const {
        return std::ranges::any_of(submodules_, [&](const fs::path& place) {
            return is_within(lowercase(place.native()), lowercase(folder.native()));
        });
    }

    /// Whether the user's git works in this folder or below it, by a repository that lies higher up.
    bool is_worked_in_from_above(const fs::path& folder) const {
        const auto is_below = [&](const fs::path& path) { return is_within(path, folder); };
        return leads_to_submodule(folder) ||
               (folder != own_top && is_within(folder, own_top) && has_repository_ &&
                (is_below(scope_.project) || std::ranges::any_of(layout.workspaces, is_below)));
    }

    bool has_name(std::string_view name) const {
        return std::ranges::any_of(
            listed_, [&](const listed_path& each) { return each.lower.filename() == lowercase(name); });
    }

    void learn_repository(const fs::path& top) {
        if (!repositories_.insert(top.native()).second)
            return;
        const auto folder = git::path_named_in(top / ".git", "gitdir:").value_or(top / ".git");
        const auto known = listed_.size();
        // Under another name than .git, only this tells that it is git's.
        if (const auto real = real_path(folder);
            real && *real != top / ".git" && !contains(real->native(), "/.git/"))
            add_once(pinned_, *real);
        learn_tracked_links(top, folder);
        for (const auto& tree : git::submodules_of({top, folder}))
            learn_working_tree(tree, tree.git_folder);
        const auto common = git::path_named_in(folder / "commondir").value_or(folder);
        learn_working_tree({top, folder}, common);
        for (const auto& tree : git::worktrees_of(common))
            learn_working_tree(tree, common);
        pin_if_it_names_others(top, known);
    }

    /// Whoever may write git's settings can name any hook.
    bool are_hooks_granted() const { return includes(scope_.granted, own_top / ".git/config"); }

    std::optional<fs::path> guard_of(const fs::path& path, change kind) const {
        const fs::path lower = lowercase(path.native());
        for (const auto& each : listed_) {
            const bool is_inside = is_within(lower, each.lower);
            const bool moves_it =
                !is_inside && is_within(each.lower, lower) &&
                (brings_contents(kind) || (kind == change::move_away && link_status_of(each.path)));
            if ((is_inside || moves_it) && !is_granted(path, each, kind))
                return each.path;
        }
        if (kind == change::move_away)
            for (const auto& folder : pinned_)
                if (is_within(folder, path) && !includes(scope_.granted, folder))
                    return folder;
        const auto status =
            hard_links_.empty() || kind == change::remove ? std::nullopt : link_status_of(path);
        const auto twin = status ? hard_links_.find({status->st_dev, status->st_ino}) : hard_links_.end();
        if (twin != hard_links_.end() && twin->second != path)
            return twin->second;
        return std::nullopt;
    }

    manager_layout layout;
    fs::path own_top; ///< Of the repository around the project.

private:
    struct listed_path {
        fs::path path;
        fs::path lower; ///< Some file systems ignore case.
        bool is_for_hooks;
        bool can_be_granted;
    };

    static std::int64_t stamp_of(const fs::path& file) {
        const auto status = status_of(file);
        return status && (S_ISREG(status->st_mode) || file.filename() == "hooks") ? change_time_of(*status)
                                                                                  : 0;
    }

    void watch(const fs::path& settings) { stamps_[settings] = stamp_of(settings); }

    void learn_users_paths() {
        const auto home = real_home();
        for (const auto& path : users_obeyed_paths(scope_.project, scope_.is_locked)) {
            list(path, false);
            if (path.parent_path() == home)
                watch(path);
        }
    }

    /// What lies in `ruled` has the rules of git's folder.
    void learn_working_tree(const git::working_tree& tree, const fs::path& ruled) {
        if (!working_trees_.emplace(tree.top.native(), tree.git_folder.native()).second)
            return;
        std::ranges::copy(git::places_in_gitmodules(tree.top), std::back_inserter(submodules_));
        const auto obeyed = git::obeyed_files(tree.top, tree.git_folder);
        for (const auto& path : obeyed.settings) {
            list(path, false, ruled);
            watch(path);
        }
        for (const auto& path : obeyed.hooks) {
            list(path, true, ruled);
            list_links_below(path, true);
            watch(path);
        }
    }

    /// If a run could move or close the folder, the next would not know what its settings protect. `known`
    /// paths were listed before those were read.
    void pin_if_it_names_others(const fs::path& folder, std::size_t known) {
        if (!is_within(scope_.project, folder) &&
            std::ranges::any_of(std::span(listed_).subspan(known),
                                [&](const listed_path& each) { return !is_within(each.path, folder); }))
            add_once(pinned_, folder);
    }

    bool is_granted(const fs::path& path, const listed_path& guard, change kind) const {
        return guard.can_be_granted &&
               ((guard.is_for_hooks && are_hooks_granted()) || scope_.grants(path, guard.path, kind));
    }

    /// Those of a larger project can name a file in this one.
    void learn_settings_above(fs::path folder) {
        const auto has = [&](std::string_view name) { return is_file(folder / std::string(name)); };
        while (folder.has_relative_path()) {
            folder = folder.parent_path();
            if (std::ranges::any_of(manager_traits::every<&manager_traits::traits::token_files>(), has) ||
                is_top_of_project(folder) || has(".envrc") || has("mise.toml"))
                for (const auto& path : layout.obeyed_in(folder))
                    list(path, false);
            if (is_top_of_project(folder))
                learn_links_in(folder);
        }
    }

    /// A link or a setting in any folder can lead to a file in any other.
    void learn_all_below(const fs::path& top) {
        walk_tree(top,
                  {[&](const fs::path& path, entry_kind kind, int) {
                       const auto name = after_last(path.native(), "/");
                       if (name == ".git")
                           learn_repository(path.parent_path());
                       if (name == ".git" || is_package_folder(name))
                           return next_step::skip;
                       if (kind == entry_kind::link && protected_part(path.native().substr(top.size() + 1)))
                           list(path, false);
                       if (manager_traits::has<&manager_traits::traits::token_files>(name))
                           learn_package(path.parent_path());
                       return next_step::enter;
                   },
                   [&](const fs::path& unreadable) {
                       if (is_closed(unreadable))
                           list(unreadable, false);
                   }});
    }

    /// The index tells of protected links at any depth, before a change to their folder would.
    void learn_tracked_links(const fs::path& top, const fs::path& git_folder) {
        const auto file = git_folder / "index";
        const auto text = is_file(file) && ::access(file.c_str(), R_OK) == 0 ? read_file(file) : "";
        if (!contains(text, std::string_view("\0\0\xA0\0", 4)))
            return; // The mode of a link.
        auto entries = git::entries_in(text, 20);
        if (!entries)
            entries = git::entries_in(text, 32);
        for (const auto& entry : entries.value_or(std::vector<git::index_entry>()))
            if (entry.kind == git::index_entry::type::link && protected_part(entry.path))
                list(top / entry.path, false);
    }

    void learn_links_in(const fs::path& folder) {
        for (const auto& entry : visible_entries_of(folder)) {
            const auto name = entry.filename().native();
            const bool is_for_hooks = includes(hook_names, name);
            if (protected_part(name) || name == "package.json")
                list_links_below(entry, is_for_hooks);
            if (holds_protected_names(name))
                for (const auto& inner : visible_entries_of(entry))
                    if (protected_part(concat(name, '/', inner.filename())))
                        list_links_below(inner, false);
        }
    }

    /// A protected file may be a link to any other, or have another name.
    void list_links_below(const fs::path& path, bool is_for_hooks, int depth = 0) {
        const auto status = link_status_of(path);
        if (!status)
            return;
        if (S_ISLNK(status->st_mode) || real_path(path.parent_path()) != path.parent_path())
            list(path, is_for_hooks);
        if (path.filename() != "package.json")
            note_hard_links(path);
        constexpr int deepest = 2;
        if (depth < deepest && !is_one_of(path.filename().native(), {"runs", "worktrees", "node_modules"}))
            for (const auto& entry : visible_entries_of(path))
                list_links_below(entry, is_for_hooks, depth + 1);
    }

    void note_hard_links(const fs::path& path) {
        if (const auto status = status_of(path); status && S_ISREG(status->st_mode) && status->st_nlink > 1)
            hard_links_.emplace(std::pair(status->st_dev, status->st_ino), path);
    }

    /// Lists where a path leads, and each link on the way, since swapping one would lead it elsewhere. What
    /// lies in `git_folder` has rules of its own.
    void list(const fs::path& path, bool is_for_hooks, const fs::path& git_folder = {}) {
        constexpr int most_links = 40;
        const auto add = [&](const fs::path& found) {
            // The project's own hooks have git's rules too, whichever repository's settings name them.
            const bool has_own_rules =
                !git_folder.empty() && (is_within(found, git_folder) || found == own_top / ".git/hooks");
            if (scope_.root_of(found) && !is_within(scope_.project, found) && !has_own_rules &&
                std::ranges::count(listed_, found, &listed_path::path) == 0)
                listed_.push_back({found, lowercase(found.native()), is_for_hooks, true});
        };
        note_hard_links(path);
        std::vector<fs::path> pending(path.begin(), path.end());
        fs::path reached;
        int links = 0;
        for (std::size_t next = 0; next < pending.size(); ++next) {
            reached = normal_path(pending[next], reached);
            if (!is_link(reached) || ++links > most_links)
                continue;
            add(reached);
            const auto target = fs::read_symlink(reached);
            pending.insert(pending.begin() + static_cast<std::ptrdiff_t>(next) + 1, target.begin(),
                           target.end());
            reached = reached.parent_path();
        }
        add(reached);
    }

    const protection_scope& scope_;
    bool has_repository_ = false;
    std::vector<listed_path> listed_;
    std::vector<fs::path> submodules_;
    std::vector<fs::path> pinned_; ///< Folders that may be changed, but neither moved nor closed.
    std::map<std::pair<dev_t, ino_t>, fs::path> hard_links_;
    std::set<std::string> repositories_;
    std::set<std::pair<std::string, std::string>> working_trees_; ///< Each worktree knows of all the others.
    std::set<std::string> packages_;
    std::map<fs::path, std::int64_t, by_text> stamps_;
    instant last_look_ = now();
};

} // namespace cruft::sandbox
