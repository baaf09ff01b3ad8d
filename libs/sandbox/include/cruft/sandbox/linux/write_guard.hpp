#pragma once

#include <cruft/sandbox/linux/own_drafts.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>
#include <cruft/sandbox/protection/manifest_watch.hpp>
#include <cruft/sandbox/protection/protection.hpp>

namespace cruft::sandbox::kernel {

/// Rules on each change to a file, and notes those that are refused, by it or by Landlock.
class write_guard {
public:
    using scope = file_rules::write_scope;

    write_guard(const plan& wanted, const file_rules& rules, manifest_watch& manifests, denial_log& log)
        : paths(wanted.protection), project_(wanted.protection.project), rules_(rules), manifests_(manifests),
          log_(log) {}

    /// For a path that Landlock decides on. False if it will refuse.
    bool observe(const fs::path& path, scope needs) {
        if (!path.is_absolute() || rules_.is_routine(path, access::write))
            return rules_.may_write(path);
        if (const auto twin = rules_.real_twin_of(path.native()); twin && file_rules::is_startup_file(*twin))
            log_.add({access::write, twin->native()});
        if (!rules_.may_write(path))
            log_.add(rules_.denied_write(path, needs));
        return rules_.may_write(path);
    }

    /// For a change that the supervisor is about to make. Nothing if it is refused.
    std::optional<write_ruling> permit(const fs::path& path, change kind, bool is_creation = false) try {
        if (!rules_.is_supervised(path) || rules_.is_hidden(path))
            return observe(path, scope::parent) ? std::optional(write_ruling()) : std::nullopt;
        auto ruling = paths.rule_on(path, kind);
        // git replaces its config by a finished file, which gets the tokens back.
        if (rules_.is_redacted(path) && kind == change::receive_file && is_git_config(path))
            ruling.check = ruling.check.value_or(content_check::none);
        else if ((kind == change::move_away && rules_.holds_secrets(path)) ||
                 (kind != change::remove && rules_.is_redacted(path) && !rules_.is_reflog_with_login(path)))
            ruling.forbidden_by = ruling.forbidden_by.value_or(path);
        // Under another name, none of the project's paths would be protected.
        if (kind == change::move_away && is_within(project_, path))
            ruling.forbidden_by = ruling.forbidden_by.value_or(project_ / ".git");
        // A link in its place would have cruft keep its temporary files where they can be written.
        if (kind == change::move_away && rules_.holds_private_folder(path))
            ruling.forbidden_by = ruling.forbidden_by.value_or(path);
        // A file there could make a project of the folder above.
        if (rules_.is_new_project_folder(path) && (kind == change::write || brings_contents(kind)))
            ruling.forbidden_by = ruling.forbidden_by.value_or(path);
        if (ruling.forbidden_by) {
            note_refusal(path, *ruling.forbidden_by);
            return std::nullopt;
        }
        if (!permit_as_draft(path, kind, is_creation))
            return std::nullopt;
        if (is_watched_manifest(path) && kind != change::set_attributes)
            manifests_.before_change(path, paths.layout());
        if (manifest_watch::is_manifest(path) || kind == change::receive_other ||
            kind == change::make_special)
            manifests_.before_workspaces_may_change(paths.layout());
        if (kind != change::remove &&
            manager_traits::has<&manager_traits::traits::lockfiles>(path.filename().native()) &&
            paths.guards_names_at(path))
            manifests_.before_lockfile_is_made(path.parent_path(), paths.layout());
        manifests_.before_any_change(path, ruling.git_folder, kind, paths.layout());
        if (!includes(
                std::array{change::set_attributes, change::remove, change::move_away, change::make_folder},
                kind))
            manifests_.before_arrival(path);
        if (manager_traits::has<&manager_traits::traits::reported_files>(path.filename().native()) &&
            kind != change::set_attributes && kind != change::remove)
            manifests_.before_build_file_changes(path, paths.layout());
        return ruling;
    } catch (const manifest_in_use& problem) {
        log_.add({access::write, problem.what()});
        return std::nullopt;
    }

    /// git deletes a file before it writes it anew, and must not lose one that it then cannot write.
    /// lint-staged goes on to discard unstaged changes even if a hidden file has kept git from making its
    /// backup.
    bool permit_removal_by_git(const fs::path& path, bool is_for_lint_staged) {
        if (!paths.git_folder_around(path).empty())
            return true;
        const auto was_kept_from_git = [](const denial& each) {
            return each.is_only_gits && each.kind == access::read;
        };
        if (is_for_lint_staged && std::ranges::any_of(log_.so_far().denied, was_kept_from_git))
            return false;
        const auto guard = paths.rule_on(path, change::write).forbidden_by;
        if (guard) {
            auto refusal = rules_.denied_change(path, *guard);
            refusal.is_only_gits = true;
            log_.add(std::move(refusal));
        }
        return !guard;
    }

    /// The next run could not read the settings behind a closed folder, and so not know what they protect. In
    /// an open one, another user could replace them.
    bool permit_folder_mode(const fs::path& folder, mode_t old, mode_t mode) {
        const bool is_harmless = is_open_to_owner(mode) && (mode & ~old & S_IWOTH) == 0;
        const bool is_permitted = is_harmless || !paths.holds_listed_path(folder);
        if (!is_permitted)
            log_.add({.kind = access::write, .target = folder.native(), .is_protected = true});
        return is_permitted;
    }

    bool is_watched_manifest(const fs::path& path) const {
        return manifest_watch::is_manifest(path) && paths.guards_names_at(path);
    }

    void note_refusal(const fs::path& path, const fs::path& guard) {
        log_.add(rules_.denied_change(path, guard));
    }

    void note_refused_link(const fs::path& link, const fs::path& text) {
        const auto target = normal_path(text, link.parent_path());
        const bool is_winding = contains(
            text.native().substr(std::min(text.native().find_first_not_of("./"), text.size())), "/..");
        log_.add({access::write,
                  is_winding ? concat("a link to ", text, ", whose .. could be made to lead anywhere")
                             : concat("a link to ", target),
                  std::nullopt, rules_.is_credential(target)});
    }

    void note_moved_folder(const fs::path& from, const fs::path& to) {
        paths.note_moved_folder(from, to);
        manifests_.before_move(from, to, paths.layout());
    }

    /// The program has just made this, or moved it here.
    void note_arrival(const fs::path& path) {
        if (const auto kind = shared_kind_of_draft(path))
            drafts.note(path, *kind);
    }

    protection paths;
    own_drafts drafts;

private:
    std::optional<own_drafts::kind> shared_kind_of_draft(const fs::path& path) {
        if (is_nameless_draft(after_last(path.native(), "/")) && paths.guards_names_at(path))
            return own_drafts::kind::nameless;
        return paths.is_gits_draft(path) ? std::optional(own_drafts::kind::of_git) : std::nullopt;
    }

    bool is_anothers_draft(const fs::path& path, change kind) {
        const auto which = shared_kind_of_draft(path);
        if (!which || drafts.has(path) || kind == change::make_folder)
            return false;
        // Of git's, only an index can receive a file, and that is vetted.
        if (which == own_drafts::kind::of_git)
            return kind != change::receive_file;
        constexpr time_t longest_in_use = 60;
        const auto status = link_status_of(path);
        // It may have been renamed since the program found it.
        return status ? S_ISREG(status->st_mode) && status->st_ctime > ::time(nullptr) - longest_in_use
                      : !brings_contents(kind);
    }

    /// Outside git's folder, a draft that is named after a file has that file's rules.
    bool permit_as_draft(const fs::path& path, change kind, bool is_creation) {
        if (!is_creation && is_anothers_draft(path, kind)) {
            log_.add({.kind = access::write, .target = path.native(), .is_protected = true});
            return false;
        }
        if (kind != change::write && !brings_contents(kind))
            return true;
        return std::ranges::all_of(finished_files_of(path), [&](const fs::path& file) {
            if (is_folder(file) || !paths.git_folder_around(path).empty())
                return true;
            const auto guard =
                rules_.is_redacted(file) ? file : paths.rule_on(file, change::write).forbidden_by;
            if (guard)
                note_refusal(file, *guard);
            else if (is_watched_manifest(file))
                manifests_.before_change(file, paths.layout());
            return !guard;
        });
    }

    fs::path project_;
    const file_rules& rules_;
    manifest_watch& manifests_;
    denial_log& log_;
};

} // namespace cruft::sandbox::kernel
