#pragma once

#include <cruft/sandbox/protection/installed_commands.hpp>
#include <cruft/sandbox/protection/written_records.hpp>
#include <cruft/trust/install/archive_sweep.hpp>
#include <cruft/trust/install/global_commands.hpp>
#include <cruft/trust/install/judged_files.hpp>
#include <cruft/trust/install/script_findings.hpp>
#include <cruft/trust/install/script_server.hpp>
#include <cruft/trust/install/unfinished_install.hpp>
#include <cruft/trust/install/unpacked_checks.hpp>

#include <future>

// Installing the tree that was judged, and no other.
namespace cruft::trust {

class installation {
public:
    installation(const installer& job, judged_install& judged)
        : job_(job), request_(job.request()), judged_(judged), result_(judged.result) {}

    /// Adds what happens to the report. The manager's stdout goes to `output`.
    process::outcome run(int output) {
        const auto shell = judged_.rules ? std::make_unique<script_server>(*judged_.rules) : nullptr;
        aftermath found{request_, judged_};
        const global_commands commands(job_);
        unpacked_checks checks(job_, found, commands);
        prepare_project();
        const modules_snapshot earlier(request_);
        judged_files files(request_, judged_.files_before, judged_.files_after);
        const auto note = note_of_start();
        files.put_in_place();
        std::optional<script_hook> hook;
        if (shell)
            hook = {shell->program(), shell->folder(), judged_.allows_manager_code};
        manager_fence fence(job_, result_.advice.manager);
        fence.limit_copies_to(judged_.tree);
        const auto command = job_.install(judged_.tree, hook);
        auto ended =
            run_manager(result_.enforced.confines ? fence.around(command, shell->folder()) : command, output);
        outcome().refused_changes = fence.refused();
        if (shell)
            remove_tree(shim::launcher_folder(shell->folder()));

        const auto events = shell ? shell->log().events() : std::vector<script_event>();
        const auto later = survey(found, events);
        const auto unpacked = later.unpacked_since(earlier);
        auto sweep = std::async(std::launch::async, [&, archives = archive_sweep(judged_.tree)] {
            if (result_.enforced.confines)
                archives.clear(unpacked);
        });
        // Outside a sandbox, a project's own script may link what it likes.
        checks.run(later, unpacked, result_.enforced.confines ? later.linked_since(earlier) : new_links(),
                   events);
        sweep.get();
        if (outcome().blocked_late) {
            // What was added for the sake of a blocked package goes with it, unless the lockfile already had
            // it.
            std::ranges::copy_if(unpacked, std::back_inserter(found.unwanted), [&](const fs::path& folder) {
                return !earlier.has(folder) && found.is_added(folder);
            });
            found.remove_unwanted();
            files.restore_all();
            commands.mend();
        }
        files.settle(ended.succeeded() || later.was_completed_since(earlier) ||
                     has_failed_after_saving(events));
        if (note && ended.how != process::outcome::ending::signalled)
            note->finish();
        require_checked_builds(events);
        if (shell && shell->log().has_failed_to_write() && !outcome().blocked_late)
            throw error(failure::cannot_write, "a script could not be run or recorded, since ",
                        shell->folder().parent_path(),
                        " cannot be written; make room there, and run the command again");
        if (const auto tests =
                ended.succeeded() && !outcome().blocked_late ? job_.test(judged_.tree, hook) : std::nullopt)
            ended = run_manager(*tests, output);
        outcome().manager_status = ended.shell_status();
        return ended;
    }

private:
    reported_install& outcome() const { return result_.install.value(); }

    void prepare_project() const {
        const auto& root = request_.project.root;
        if (request_.is_dry_run)
            return;
        sandbox::discard_written_records(root);
        if (result_.enforced.chosen == policy::profile::locked && request_.is_in_project() &&
            !sandbox::projects_above(root).empty())
            sandbox::installed_projects(root).add(root);
    }

    /// An objection that has blocked nothing is a failed lookup.
    void require_checked_builds(const std::vector<script_event>& events) const {
        for (const auto& event : events)
            if (event.objection && !outcome().blocked_late)
                throw error(failure::unavailable, event.script.subject, " was not built, since ",
                            event.objection->reason,
                            ". Run the command again when OSV can be reached, or give --allow-unchecked");
    }

    /// Records what the scripts did, removes the packages that this rejects, and gives those that remain.
    modules_snapshot survey(aftermath& found, const std::vector<script_event>& events) const {
        for (const auto& event : events)
            if (event.script.outcome == script_outcome::ran)
                reopen_package(event.folder);
        auto snapshot = std::async(std::launch::async, [&] { return modules_snapshot(request_); });
        if (!request_.lockfile_gives_folders)
            found.find_folders();
        if (judged_.rules && result_.enforced.blocks_anything())
            script_findings(found).record(events);
        snapshot.wait();
        if (found.unwanted.empty())
            return snapshot.get();
        // First, since a script can leave its folder in a state that makes a snapshot fail.
        found.remove_unwanted();
        return modules_snapshot(request_);
    }

    /// Without a state folder that can be written, a killed install is left as the manager's own would be.
    std::unique_ptr<unfinished_install> note_of_start() const try {
        if (request_.is_dry_run || request_.only_rebuilds)
            return nullptr;
        return std::make_unique<unfinished_install>(request_.project.root, judged_.files_before,
                                                    judged_.files_after);
    } catch (const error&) {
        return nullptr;
    }

    bool has_failed_after_saving(const std::vector<script_event>& events) const {
        return request_.saves_before_root_scripts &&
               std::ranges::any_of(events, [](const script_event& each) {
                   return each.id == root_id && each.script.exit_code.value_or(0) != 0;
               });
    }

    static process::outcome run_manager(process::launch target, int output) {
        target.streams[1] = output;
        const auto ended = process::supervise(target);
        if (ended.how == process::outcome::ending::not_started)
            throw process::start_failure(target.program.native(), ended.value);
        return ended;
    }

    const installer& job_;
    const install_request& request_;
    judged_install& judged_;
    report& result_;
};

} // namespace cruft::trust
