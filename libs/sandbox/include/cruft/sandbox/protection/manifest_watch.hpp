#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/journal.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/core/text/base64.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/sandbox/protection/env_file_watch.hpp>
#include <cruft/sandbox/protection/false_remotes.hpp>
#include <cruft/sandbox/protection/lfs_watch.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/manifest_turn.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/protection/put_back.hpp>
#include <cruft/sandbox/protection/rebase_watch.hpp>
#include <cruft/sandbox/protection/scope.hpp>
#include <cruft/sandbox/protection/shared_baseline.hpp>
#include <cruft/sandbox/protection/stray_manifests.hpp>
#include <cruft/sandbox/protection/written_records.hpp>

#include <set>

namespace cruft::sandbox {

/// A manager outside the sandbox is at work with it.
struct manifest_in_use : error {
    explicit manifest_in_use(const fs::path& manifest)
        : error(failure::blocked, manifest, " while a package manager is at work there") {}
};

/// A package.json must stay writable, so its approvals are put back when the run ends. Only a file that the
/// run itself went to change is compared, which leaves alone what the user edits meanwhile.
///
/// The earlier texts are kept in a file, so that another process can finish the work after a kill.
class manifest_watch {
public:
    struct findings {
        strings undone;
        strings changed_scripts;
    };

    manifest_watch(const protection_scope& scope, fs::path record)
        : scope_(scope), record_(std::move(record)) {}

    static bool is_manifest(const fs::path& path) {
        return lowercase(path.filename().native()) == "package.json";
    }

    void before_change(const fs::path& manifest, const manager_layout& layout) {
        await_turn(manifest, layout);
        if (earlier_.contains(manifest))
            return;
        const auto text = is_file(manifest) ? read_if_present(manifest) : std::nullopt;
        const bool was_obeyed = is_obeyed(manifest.parent_path(), layout) ||
                                (text && !scope_.allows_new_settings && !is_copy(manifest, *text, layout));
        keep(manifest, {was_obeyed ? join_other_runs(manifest, text) : text, was_obeyed});
    }

    /// A manager builds a package that has a binding.gyp, as if that were its install script. Its list of
    /// ignored files says what it packs.
    void before_build_file_changes(const fs::path& file, const manager_layout& layout) {
        if (file.parent_path() == scope_.project || includes(layout.workspaces, file.parent_path()))
            add_once(build_files_, file.native());
    }

    void before_any_change(const fs::path& path, const fs::path& git_folder, change kind,
                           const manager_layout& layout) {
        has_written_ = true;
        lfs_.before_change(path, git_folder);
        if (kind == change::set_attributes)
            return;
        rebases_.before_change(path);
        if (!scope_.is_locked)
            env_files_.before_change(path, scope_.project, layout);
    }

    /// A file is about to be written there, or anything is moved there.
    void before_arrival(const fs::path& path) { records_.before_change(path); }

    /// No name is protected among Python's packages, so no folder there may become a workspace.
    void before_workspaces_may_change(const manager_layout& layout) {
        if (!earlier_workspaces_)
            earlier_workspaces_ = layout.workspaces;
    }

    /// With a lockfile, a folder becomes a project whose manifest is obeyed. That manifest is then as good as
    /// new.
    void before_lockfile_is_made(const fs::path& folder, const manager_layout& layout) {
        if (const auto manifest = folder / "package.json";
            !is_obeyed(folder, layout) && is_file(manifest) && !earlier_.contains(manifest))
            keep(manifest, {std::nullopt, false});
    }

    /// A manifest that was written where nobody obeys it, also by an earlier run, may be moved to where one
    /// does.
    void before_move(const fs::path& from, const fs::path& to, const manager_layout& layout) {
        const auto on_entry = [&](const fs::path& path, entry_kind kind, int) {
            if (!scope_.is_locked)
                env_files_.before_move(path, to / path.lexically_relative(from), scope_);
            if (kind == entry_kind::file && is_manifest(path) && is_obeyed(path.parent_path(), layout))
                before_change(path, layout);
            else if (kind == entry_kind::file && is_manifest(path) && !earlier_.contains(path))
                keep(path, {std::nullopt, false});
            return is_package_folder(path.filename().native()) || path.filename() == ".git"
                       ? next_step::skip
                       : next_step::enter;
        };
        if (!lies_among_packages(to.lexically_relative(scope_.project).native()))
            walk_tree(from, {on_entry});
        for (const auto& [path, state] : std::map(earlier_))
            if (const fs::path moved =
                    to.native() + std::string(without_prefix(path.native(), from.native()));
                is_within(path, from)) {
                await_turn(moved, layout);
                if (!earlier_.contains(moved))
                    keep(moved, state);
            }
    }

    bool has_turn() const { return !unchecked_.empty(); }

    /// To be called between two changes. False if the turn goes on.
    bool end_turn_if_harmless(const std::function<bool(const fs::path&)>& has_no_writer) {
        std::erase_if(unchecked_,
                      [&](const auto& each) { return is_harmless(each.first, each.second, has_no_writer); });
        if (!has_turn())
            turn_.end();
        return !has_turn();
    }

    /// To be called when no confined process is left.
    findings settle() {
        records_.settle();
        findings found{.undone = rebases_.settle(), .changed_scripts = build_files_};
        std::ranges::copy(lfs_.settle(), std::back_inserter(found.undone));
        std::vector<fs::path> joined;
        const auto text = read_if_present(record_).value_or("");
        const auto layout = text.empty() && !earlier_workspaces_ ? manager_layout() : scope_.find_layout();
        for (const auto& folder : layout.workspaces) {
            // What lies behind a link is not the run's work.
            if (!earlier_workspaces_ || includes(*earlier_workspaces_, folder) ||
                !is_within(real_path(folder).value_or(folder), scope_.project))
                continue;
            if (lies_among_packages(folder.lexically_relative(scope_.project).native()))
                set_aside(folder / "package.json",
                          concat("the new workspace ", folder, ", which lies among packages"), found);
            else if (is_within(folder, scope_.project) && !was_workspace(folder / "package.json"))
                joined.push_back(folder / "package.json");
            for (const auto name : manager_traits::every<&manager_traits::traits::reported_files>())
                if (const auto file = folder / std::string(name); is_file(file))
                    add_once(found.changed_scripts, file.native());
        }
        for (const auto line : split(text, '\n')) {
            const auto parts = split(line, ' ');
            const strings fields(parts.begin(), parts.end());
            if (fields.size() != 4)
                continue;
            const fs::path manifest = from_base64(fields[0]);
            try {
                auto old = fields[2] == "present" ? std::optional(from_base64(fields[3])) : std::nullopt;
                const auto shared = baselines_.find(manifest);
                if (shared != baselines_.end())
                    old = shared->second.text_or(old);
                for (const auto& place : places_of(manifest))
                    settle_at(place, old, fields[1] == "obeyed", layout, found);
                if (shared != baselines_.end())
                    shared->second.leave();
            } catch (const error& problem) {
                found.undone.push_back(
                    concat(manifest, ", whose approvals could NOT be put back: ", problem.what()));
            }
        }
        // An earlier run may have written it, while no manager obeyed it.
        for (const auto& manifest : joined)
            settle_joined(manifest, found);
        remove_file(record_);
        turn_.end();
        for (const auto& file : std::exchange(has_written_, false)
                                    ? false_remotes_in(scope_.project, started_)
                                    : std::vector<fs::path>())
            set_aside(file, concat(file, ", which git could take for a remote"), found);
        std::ranges::copy(env_files_.settle(scope_), std::back_inserter(found.undone));
        return found;
    }

private:
    /// What is too large to be read here is no JSON for that matter.
    static constexpr off_t largest = off_t{64} << 20;

    struct earlier_state {
        std::optional<std::string> text;
        bool was_obeyed;
    };

    /// Where no baseline can be shared, each run has only its own word for the earlier text.
    std::optional<std::string> join_other_runs(const fs::path& manifest,
                                               const std::optional<std::string>& text) try {
        return baselines_.try_emplace(manifest, manifest, text).first->second.text_or(text);
    } catch (const error&) {
        return text;
    }

    void await_turn(const fs::path& manifest, const manager_layout& layout) {
        const bool is_projects = is_obeyed(manifest.parent_path(), layout);
        if (!turn_.take_to_write(is_projects ? scope_.project : manifest.parent_path()))
            throw manifest_in_use(manifest);
        unchecked_[manifest] = is_projects;
    }

    /// Whether `settle` would leave it as it is now.
    bool is_harmless(const fs::path& manifest, bool is_projects,
                     const std::function<bool(const fs::path&)>& has_no_writer) const try {
        const auto known = earlier_.find(manifest);
        auto old = known != earlier_.end() ? known->second.text : std::nullopt;
        if (const auto shared = baselines_.find(manifest); shared != baselines_.end())
            old = shared->second.text_or(old);
        if (!link_status_of(manifest))
            return (errno == ENOENT || errno == ENOTDIR) &&
                   (!old || manifest.parent_path() != scope_.project);
        if (!is_file(manifest) || !has_no_writer(manifest) || status_of(manifest).value().st_size > largest)
            return false;
        const auto text = read_file(manifest);
        if (is_projects || (known != earlier_.end() && known->second.was_obeyed))
            return text == old || !compare_manifests(old, text).restored;
        return text == old || !misplaced_field(manifest, text, packages_around(manifest));
    } catch (const std::exception&) {
        return false;
    }

    /// The folders above its own that have a package.json, up to the project's.
    std::vector<fs::path> packages_around(const fs::path& manifest) const {
        std::vector<fs::path> found;
        for (auto above = manifest.parent_path().parent_path();
             above.has_relative_path() && is_within(above, scope_.project); above = above.parent_path())
            if (is_file(above / "package.json"))
                found.push_back(above);
        return found;
    }

    /// As a build leaves it in its output, to be published from there.
    bool is_copy(const fs::path& manifest, const std::string& text, const manager_layout& layout) const {
        const auto names = detail::names_in(text);
        return !names.empty() && std::ranges::any_of(packages_around(manifest), [&](const fs::path& package) {
            return is_obeyed(package, layout) &&
                   detail::names_in(read_head(package / "package.json", 1U << 22)) == names;
        });
    }

    /// The project, a workspace, or a project of its own below it. Any other new one is a build's output or a
    /// fixture.
    bool is_obeyed(const fs::path& folder, const manager_layout& layout) const {
        return folder == scope_.project || includes(layout.workspaces, folder) ||
               (!scope_.allows_new_settings && has_lockfile(folder));
    }

    void keep(const fs::path& manifest, const earlier_state& state) {
        journal(record_).append(concat(to_base64(manifest.native()), state.was_obeyed ? " obeyed" : " other",
                                       state.text ? " present " : " absent ",
                                       to_base64(state.text.value_or("")), '\n'));
        earlier_[manifest] = state;
        if (state.was_obeyed)
            folders_.try_emplace(manifest, open_for_listing(manifest.parent_path()));
    }

    /// Another sandbox may have moved its folder meanwhile, in order to move it back later.
    std::vector<fs::path> places_of(const fs::path& manifest) const {
        const auto folder = folders_.find(manifest);
        const auto moved = folder == folders_.end()
                               ? std::nullopt
                               : real_path(concat("/proc/self/fd/", folder->second.get()));
        std::vector places{manifest};
        if (moved && !earlier_.contains(*moved / manifest.filename()))
            places.push_back(*moved / manifest.filename());
        return places;
    }

    /// A program may have made the file or its folder read-only, to keep its change.
    static void open_up(const fs::path& path, mode_t rights) {
        if (const auto status = status_of(path); status && (status->st_mode & rights) != rights)
            ::chmod(path.c_str(), (status->st_mode & 07777) | rights);
    }

    static void set_aside(const fs::path& file, std::string_view what, findings& found) {
        open_up(file.parent_path(), S_IRWXU);
        const auto rejected = concat(file, fs::unique_path(".rejected-%%%%%%%%"));
        const bool is_done = ::rename(file.c_str(), rejected.c_str()) == 0;
        found.undone.push_back(concat(what, is_done ? "; see " + rejected : "; it could NOT be set aside"));
    }

    /// Whether it is an earlier workspace's, which has only been moved.
    bool was_workspace(const fs::path& manifest) const {
        const auto own = earlier_.find(manifest);
        return own != earlier_.end() && own->second.text &&
               std::ranges::any_of(earlier_, [&](const auto& other) {
                   return includes(earlier_workspaces_.value(), other.first.parent_path()) &&
                          other.second.text == own->second.text;
               });
    }

    void settle_joined(const fs::path& manifest, findings& found) const try {
        findings more;
        settle(manifest, std::nullopt, true, more);
        std::ranges::copy(more.undone, std::back_inserter(found.undone));
        for (const auto& script : more.changed_scripts)
            add_once(found.changed_scripts, script);
    } catch (const error& problem) {
        found.undone.push_back(concat(manifest, ", whose approvals could NOT be put back: ", problem.what()));
    }

    void settle_at(const fs::path& manifest, const std::optional<std::string>& old, bool was_obeyed,
                   const manager_layout& layout, findings& found) const {
        const bool counts = was_obeyed || is_obeyed(manifest.parent_path(), layout);
        settle(manifest, old, counts, found);
        if (counts || scope_.allows_new_settings || real_path(manifest) != manifest || !is_file(manifest))
            return;
        auto packages = layout.workspaces;
        packages.push_back(scope_.project);
        const auto text = read_file(manifest);
        if (const auto field = text != old ? misplaced_field(manifest, text, packages) : std::nullopt)
            set_aside(manifest, concat(*field, " in ", manifest), found);
    }

    void settle(const fs::path& manifest, const std::optional<std::string>& old, bool is_obeyed,
                findings& found) const {
        const auto top = scope_.root_of(manifest).value_or(manifest.parent_path());
        auto folder = top;
        open_up(folder, S_IXUSR);
        for (const auto& step : manifest.parent_path().lexically_relative(top)) {
            if (is_link(folder /= step))
                return;
            open_up(folder, S_IXUSR);
        }
        // Without it, the next run would take a folder further up for its project, or could write it anew
        // without what it refuses.
        const bool is_top = manifest.parent_path() == scope_.project;
        if (old && !is_file(manifest) && (is_top || (is_obeyed && has_lockfile(manifest.parent_path()))) &&
            ((is_top && scope_.is_locked) || !compare_manifests(old, "{}").approvals.empty())) {
            open_up(manifest.parent_path(), S_IRWXU);
            ::rename(manifest.c_str(), concat(manifest, fs::unique_path(".rejected-%%%%%%%%")).c_str());
            put_back(manifest, *old, 0666, std::array{record_});
            found.undone.push_back(concat("the removal of ", manifest));
        }
        if (is_link(manifest) || !is_file(manifest))
            return;
        open_up(manifest, S_IRUSR);
        const auto next = status_of(manifest).value().st_size <= largest ? read_file(manifest) : "too large";
        if (next == old || (!old && !is_obeyed))
            return;
        const auto changed = compare_manifests(
            old, next, variable(manifest_turn::variable_name) == manifest_turn::for_packing);
        // Under `locked`, a new project's scripts will run confined too.
        for (const auto& name : old || !scope_.is_locked ? changed.scripts : strings())
            found.changed_scripts.push_back(concat(name, " in ", manifest));
        if (!changed.restored || !is_obeyed)
            return;
        open_up(manifest.parent_path(), S_IRWXU);
        fs::path rejected = concat(manifest, ".rejected");
        if (link_status_of(rejected))
            rejected += fs::unique_path("-%%%%%%%%");
        const auto status = status_of(manifest).value();
        const bool is_set_aside =
            changed.is_undone_whole && ::rename(manifest.c_str(), rejected.c_str()) == 0;
        put_back(manifest, *changed.restored, status.st_mode & 0666, std::array{rejected, record_});
        open_up(manifest, S_IWUSR);
        // Only root may give a file away; anyone else's copy is rightly their own.
        std::ignore = ::lchown(manifest.c_str(), status.st_uid, status.st_gid);
        for (const auto& name : changed.approvals)
            found.undone.push_back(concat(
                name, " in ", manifest, is_set_aside && is_file(rejected) ? concat("; see ", rejected) : ""));
    }

    const protection_scope& scope_;
    fs::path record_;
    std::map<fs::path, earlier_state> earlier_;
    std::map<fs::path, shared_baseline> baselines_;
    std::map<fs::path, descriptor> folders_;
    strings build_files_;
    manifest_turn turn_;
    std::map<fs::path, bool>
        unchecked_; ///< Changed in this turn, and whether the project's manager obeys it.
    bool has_written_ = false;
    time_t started_ = ::time(nullptr);
    env_file_watch env_files_;
    rebase_watch rebases_;
    lfs_watch lfs_{scope_.project};
    written_records records_;
    std::optional<std::vector<fs::path>> earlier_workspaces_;
};

} // namespace cruft::sandbox
