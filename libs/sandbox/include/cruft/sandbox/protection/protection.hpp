#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/sandbox/protection/drafts.hpp>
#include <cruft/sandbox/protection/git_folder.hpp>
#include <cruft/sandbox/protection/installed_commands.hpp>
#include <cruft/sandbox/protection/listed_paths.hpp>
#include <cruft/sandbox/protection/search_paths.hpp>

// Which changes to a writable project are refused, because a program outside the sandbox would obey them.
// Start at `protection::rule_on`.
//
// Three things protect a path: its name, at any depth (names.hpp); lying in git's folder (git_folder.hpp);
// and being named by git's or a package manager's settings, or by the caller (listed_paths.hpp). No permitted
// change turns a free path into a protected one, so a ruling holds even while another sandbox works in the
// same project.
namespace cruft::sandbox {

/// Begins the name of a file that the supervisor is about to rename, which no other sandbox may touch.
inline constexpr std::string_view draft_of_supervisor = ".cruft-moving-";

/// The supervisor gives each link that could lead out of the project a time of whole seconds. So a later run
/// can tell it from one that the user has made.
inline bool may_be_made_in_sandbox(const fs::path& link) {
    const auto status = link_status_of(link);
#ifdef __APPLE__
    return !status || status->st_mtimespec.tv_nsec == 0;
#else
    return !status || status->st_mtim.tv_nsec == 0;
#endif
}

struct write_ruling {
    std::optional<fs::path> forbidden_by{}; ///< The protected path that forbids the change.
    std::optional<content_check> check{};   ///< The change is allowed if the content passes this.
    fs::path git_folder{};                  ///< The one that holds the path.
};

/// It reads the project's settings when it is first asked, so a run that writes nothing pays nothing.
/// Paths are absolute and free of links, but for their last step.
class protection {
public:
    explicit protection(protection_scope scope) : scope_(std::move(scope)) {}
    protection(const protection&) = delete;
    protection& operator=(const protection&) = delete;

    write_ruling rule_on(const fs::path& path, change kind) {
        const auto place = locate(path);
        listed().learn_changed_settings();
        if (auto guard = listed().guard_of(path, kind))
            return {std::move(guard)};
        if (path.filename().native().starts_with(draft_of_supervisor) && kind != change::remove)
            return {path};
        if (auto folder = others_temporary_folder_around(path))
            return {std::move(folder)};
        if (scope_.is_locked && installed_commands::may_concern(path, kind))
            if (auto guard = commands().guard_of(path, kind); guard && !scope_.grants(path, *guard, kind))
                return {std::move(guard)};
        if (!place)
            return {};
        if (!place->git_folder.empty()) {
            auto ruling = rule_in_git_folder(path, place->git_folder, kind);
            ruling.git_folder = place->git_folder;
            return ruling;
        }
        if (auto guard = protected_as_repository(path, place->top, kind))
            return {std::move(guard)};
        if (search_paths_.forbids(path, kind) && guards_names_at(path) && !scope_.grants(path, path, kind))
            return {path};
        return {protected_by_name(path, top_for_names(path, place->top), kind)};
    }

    /// The folder of git's that holds a path, if one does.
    fs::path git_folder_around(const fs::path& path) {
        const auto place = locate(path);
        return place ? place->git_folder : fs::path();
    }

    bool is_gits_draft(const fs::path& path) {
        const auto folder = git_folder_around(path);
        return !folder.empty() && is_draft_of_git(relative(path, folder)) && !is_granted_whole(folder);
    }

    /// Whether protected names count at this path.
    bool guards_names_at(const fs::path& path) const {
        const auto top = scope_.root_of(path);
        return top && !lies_among_packages(relative(path, top_for_names(path, *top)));
    }

    /// Whether the folder is git's, or leads to a workspace, or to a file that settings name.
    bool holds_listed_path(const fs::path& folder) {
        return is_dot_git(folder) || listed().has_one_below(folder) || git::has_repository_layout(folder);
    }

    /// Whether a path that settings name ends in this name.
    bool has_listed_name(std::string_view name) { return listed().has_name(name); }

    const manager_layout& layout() { return listed().layout; }

    void note_made_folder(const fs::path& folder) {
        if (scope_.allows_new_settings || folder.filename() == ".git")
            made_.insert(folder.native());
        if (is_dot_git(folder))
            listed().learn_repository(folder.parent_path());
    }

    void note_moved_folder(const fs::path& from, const fs::path& to) {
        folders_.clear();
        std::set<std::string> made;
        for (const auto& folder : made_)
            if (is_within(folder, from))
                made.insert(to.native() + folder.substr(from.size()));
            else if (!is_within(folder, to))
                made.insert(folder);
        made_ = std::move(made);
    }

    /// Whether this name could be the last that a folder lacks to pass for a repository.
    static bool is_part_of_repository(const fs::path& path) {
        return is_one_of(lowercase(path.filename().native()), {"head", "objects", "refs", "commondir"});
    }

private:
    struct location {
        fs::path top;
        fs::path git_folder{};
    };

    static std::string_view relative(const fs::path& path, const fs::path& top) {
        return std::string_view(path.native()).substr(std::min(top.size() + 1, path.size()));
    }

    /// A workspace is the user's, also in a folder that is named like one of packages.
    fs::path top_for_names(const fs::path& path, const fs::path& top) const {
        if (listed_ && contains(path.native(), "/site-packages/"))
            for (const auto& folder : listed_->layout.workspaces)
                if (is_within(path, folder) && contains(relative(folder, top), "site-packages"))
                    return folder;
        return top;
    }

    static bool is_dot_git(const fs::path& path) { return lowercase(path.filename().native()) == ".git"; }

    /// Another cruft keeps programs there that it runs unconfined, and another sandbox its home.
    std::optional<fs::path> others_temporary_folder_around(const fs::path& path) const {
        for (auto folder = contains(path.native(), "/cruft") ? path : "/"; folder.has_relative_path();
             folder = folder.parent_path()) {
            const auto is_inside = [&](const fs::path& own) { return is_within(own, folder); };
            if (temporary_folder::is_name_of_one(folder.filename().native()) && !is_inside(scope_.project) &&
                std::ranges::none_of(scope_.other_roots, is_inside) &&
                std::ranges::none_of(scope_.granted, is_inside))
                return folder;
        }
        return std::nullopt;
    }

    listed_paths& listed() { return listed_ ? *listed_ : listed_.emplace(scope_); }
    installed_commands& commands() {
        return commands_ ? *commands_ : commands_.emplace(scope_.project, layout().workspaces);
    }

    /// Walks down to the path, and learns of each repository on the way.
    std::optional<location> locate(const fs::path& path) {
        const auto top = scope_.root_of(path);
        if (!top)
            return std::nullopt;
        location place{*top};
        const auto& text = path.native();
        for (auto end = top->size(); end < text.size();
             end = std::min(text.find('/', end + 1), text.size())) {
            const fs::path folder = text.substr(0, end);
            const bool may_hold_one =
                place.git_folder.empty() ||
                is_one_of(before(relative(folder, place.git_folder), "/"), {"modules", "worktrees"});
            if (may_hold_one && is_git_folder(folder))
                place.git_folder = folder;
        }
        return place;
    }

    bool is_git_folder(const fs::path& folder) {
        if (const auto known = folders_.find(folder.native()); known != folders_.end())
            return known->second;
        if (link_status_of(folder / ".git"))
            listed().learn_repository(folder);
        if (guards_names_at(folder) && link_status_of(folder / "package.json"))
            listed().learn_package(folder);
        return folders_[folder.native()] = is_dot_git(folder) || git::has_repository_layout(folder);
    }

    /// One that this run has made, or an earlier one below the project's top: nothing of the user's is in its
    /// settings.
    bool is_made_in_sandbox(const fs::path& git_folder) const {
        if (made_.contains(git_folder.native()))
            return true;
        return is_dot_git(git_folder) && git_folder.parent_path() != listed_.value().own_top &&
               (!link_status_of(git_folder / "config") ||
                read_head(git_folder / "config", made_in_sandbox.size()) == made_in_sandbox);
    }

    bool is_granted_whole(const fs::path& git_folder) const {
        return includes(scope_.granted, git_folder / "config") ||
               (listed_.value().are_hooks_granted() && git_folder.parent_path() == listed_.value().own_top);
    }

    write_ruling rule_in_git_folder(const fs::path& path, const fs::path& git_folder, change kind) const {
        const auto inner = relative(path, git_folder);
        const auto guard = git_folder / std::string(before(inner, "/"));
        if (scope_.grants(path, guard, kind) || is_granted_whole(git_folder))
            return {};
        if (kind == change::remove && (is_made_in_sandbox(git_folder) || !guards_names_at(git_folder)))
            return {};
        // Without that entry, the next run would take git's folder for any other.
        if ((kind == change::remove || kind == change::move_away) && path.parent_path() == git_folder &&
            is_part_of_repository(path) && !is_made_in_sandbox(git_folder))
            return {path};
        const bool is_ordinary = is_ordinary_git_work(inner, false);
        if (!is_ordinary && !(is_ordinary_git_work(inner, true) && is_made_in_sandbox(git_folder)))
            return {guard};
        if (is_probe_of_init(inner) && !is_ordinary)
            return {kind == change::move_away || kind == change::make_folder ? std::optional(guard)
                                                                             : std::nullopt};
        // A hook's `git add` replaces the index that the user's `git commit` is about to put in place.
        if (kind == change::receive_file && is_draft_of_git(inner))
            return inner == "index.lock" || inner.starts_with("next-index-")
                       ? write_ruling{std::nullopt, is_made_in_sandbox(git_folder) ? content_check::new_index
                                                                                   : content_check::index}
                       : write_ruling{path};
        // The user may have taken a new repository over since, and push to its remote.
        const bool has_new_config =
            inner == "config" && is_made_in_sandbox(git_folder) &&
            (made_.contains(git_folder.native()) || !contains(read_head(path, 65536), "[remote"));
        const auto check =
            content_check_for(inner, inner == "config" ? has_new_config : is_made_in_sandbox(git_folder));
        if (check == content_check::users_config && kind != change::receive_file)
            return {guard};
        // The user's git would write through a link.
        if (kind == change::make_special || kind == change::receive_other ||
            (check && kind == change::write) || (kind != change::remove && completes_repository(path)))
            return {is_ordinary ? path : guard};
        return {std::nullopt, kind == change::receive_file ? check : std::nullopt};
    }

    bool completes_repository(const fs::path& path) const {
        const auto folder = path.parent_path();
        if (!is_part_of_repository(path) || is_dot_git(folder) || git::has_repository_layout(folder))
            return false;
        const auto name = lowercase(path.filename().native());
        return git::has_repository_layout(folder, name == "head" ? "HEAD" : name);
    }

    bool could_pass_for_remote(const fs::path& path, const fs::path& top, change kind) const {
        const auto name = after_last(path.native(), "/");
        const auto folder = path.parent_path();
        if (is_one_of(without_suffix(name, ".git"), {"origin", "upstream"}))
            return folder == top && kind != change::make_folder && !is_folder(path) &&
                   !scope_.grants(path, path, kind);
        if (!contains(name, ":") || !guards_names_at(path))
            return false;
        return is_named_like_address(name) ||
               (is_named_like_short_address(name) &&
                (folder == top || includes(listed_.value().layout.workspaces, folder)));
    }

    /// A repository may only come about as a new folder named `.git`, whose contents are then watched.
    std::optional<fs::path> protected_as_repository(const fs::path& path, const fs::path& top,
                                                    change kind) const {
        if (kind != change::remove && kind != change::move_away &&
            (completes_repository(path) || could_pass_for_remote(path, top, kind)))
            return path;
        // The user's next pull or push there would go to a remote of the program's choice.
        if ((kind == change::receive_other || kind == change::make_special) &&
            listed_.value().leads_to_submodule(path) && !scope_.grants(path, path, kind))
            return path;
        if (!is_dot_git(path))
            return std::nullopt;
        if (const auto folder = path.parent_path();
            kind == change::make_folder && folder != listed_.value().own_top &&
            ((listed_.value().is_worked_in_from_above(folder) && !scope_.grants(path, path, kind)) ||
             git::would_obey_files_in(folder)))
            return path;
        const bool is_free =
            kind == change::make_folder || (kind == change::set_attributes && is_folder(path)) ||
            (kind == change::remove && (is_folder(path) || lies_among_packages(relative(path, top))));
        return is_free ? std::nullopt : std::optional(path);
    }

    std::optional<fs::path> protected_by_name(const fs::path& path, const fs::path& top, change kind) const {
        const auto inner = relative(path, top);
        if (const auto first = before(inner, "/");
            top.filename() == "node_modules" && protected_part(concat("node_modules/", first)))
            return top / std::string(first);
        const auto part = protected_part(inner);
        if (!part)
            return lies_among_packages(inner) ? std::nullopt : protected_as_holder(path, kind);
        const auto guard = top / std::string(*part);
        auto holder = guard.parent_path();
        if (!protected_part(guard.filename().native()))
            holder = holder.parent_path();
        const bool is_package = holder == top || includes(listed_.value().layout.workspaces, holder);
        // A scaffolder could approve its own code with these, or name any folder as a package.
        const auto name = lowercase(guard.filename().native());
        const bool is_never_new =
            name == ".cruft" ||
            (scope_.is_locked && manager_traits::has<&manager_traits::traits::package_maps>(name));
        const bool is_free =
            (scope_.is_new_project && !is_never_new) || scope_.grants(path, guard, kind) ||
            (includes(hook_names, guard.filename().native()) && listed_.value().are_hooks_granted()) ||
            (!is_package && (kind == change::remove || (scope_.allows_new_settings && !is_never_new &&
                                                        made_.contains(holder.native()))));
        return is_free ? std::nullopt : std::optional(guard);
    }

    /// What could bring protected files along, or let a manifest be changed under another name.
    std::optional<fs::path> protected_as_holder(const fs::path& path, change kind) const {
        const bool is_whole_folder = kind == change::make_special || kind == change::receive_other;
        if (holds_protected_names(path.filename().native()) &&
            (brings_contents(kind) || kind == change::move_away))
            return path;
        // Its settings could be deleted once it is no workspace.
        if (kind == change::move_away)
            for (const auto& folder : listed_.value().layout.workspaces)
                for (const auto& entry :
                     is_within(folder, path) ? visible_entries_of(folder) : std::vector<fs::path>())
                    if (protected_part(entry.filename().native()) && !scope_.grants(entry, entry, kind))
                        return entry;
        if (is_whole_folder &&
            (lowercase(path.filename().native()) == "package.json" ||
             std::ranges::any_of(listed_.value().layout.workspaces,
                                 [&](const fs::path& folder) { return is_within(folder, path); })))
            return path;
        return std::nullopt;
    }

    protection_scope scope_;
    search_paths search_paths_;
    std::optional<listed_paths> listed_;
    std::optional<installed_commands> commands_;
    std::map<std::string, bool> folders_; ///< Whether each is git's.
    std::set<std::string> made_;
};

} // namespace cruft::sandbox
