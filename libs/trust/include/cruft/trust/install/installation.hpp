#pragma once

#include <cruft/trust/checks/installed_tree.hpp>
#include <cruft/trust/install/judged_files.hpp>
#include <cruft/trust/install/modules_snapshot.hpp>
#include <cruft/trust/install/planted_commands.hpp>
#include <cruft/trust/install/preflight.hpp>
#include <cruft/trust/install/script_shell.hpp>
#include <cruft/trust/install/unfinished_install.hpp>

// Installing the tree that was judged, and no other.
namespace cruft::trust {

class installation {
public:
    installation(const installer& job, judged_install& judged)
        : job_(job), request_(job.request()), judged_(judged), result_(judged.result) {}

    /// Adds what happens to the report. The manager's stdout goes to `output`.
    process::outcome run(int output) {
        const auto shell =
            result_.enforced.blocks_anything() ? std::optional<script_shell>(judged_.rules) : std::nullopt;
        const modules_snapshot earlier(request_);
        judged_files files(request_, judged_.files_before, judged_.files_after);
        const auto note = note_of_start();
        files.put_in_place();
        std::optional<script_hook> hook;
        if (shell)
            hook = {shell->program(), shell->folder(), judged_.allows_manager_code};
        auto ended = run_manager(job_.install(judged_.tree, hook), output);

        std::vector<fs::path> unwanted;
        if (shell)
            record_script_events(shell->events(), unwanted);
        // At once, since a script can leave its folder in a state that makes the next steps fail.
        remove_packages(std::exchange(unwanted, {}), request_);

        const modules_snapshot later(request_);
        const auto unpacked = later.unpacked_since(earlier);
        check_unpacked_tree(unpacked, unwanted);
        check_unpacked_identity(unpacked, unwanted);
        check_installed_commands(unwanted);
        if (result_.enforced.confines)
            remove_repositories_in(unpacked);
        if (outcome().blocked_late) {
            // What was added for the sake of a blocked package goes with it, unless the lockfile already had
            // it.
            std::ranges::copy_if(unpacked, std::back_inserter(unwanted), [&](const fs::path& folder) {
                return !earlier.has(folder) && is_added(folder);
            });
            remove_packages(unwanted, request_);
            files.restore_all();
        }
        files.settle(ended.succeeded() || later.was_completed_since(earlier));
        if (note && ended.how != process::outcome::ending::signalled)
            note->finish();
        if (shell && shell->has_failed_to_write() && !outcome().blocked_late)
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

    /// Without a state folder that can be written, a killed install is left as the manager's own would be.
    std::unique_ptr<unfinished_install> note_of_start() const try {
        if (request_.is_dry_run || request_.only_rebuilds)
            return nullptr;
        return std::make_unique<unfinished_install>(request_.project.root, judged_.files_before,
                                                    judged_.files_after);
    } catch (const error&) {
        return nullptr;
    }

    static process::outcome run_manager(process::launch target, int output) {
        target.streams[1] = output;
        const auto ended = process::supervise(target);
        if (ended.how == process::outcome::ending::not_started)
            throw process::start_failure(target.program.native(), ended.value);
        return ended;
    }

    bool is_added(const fs::path& folder) const {
        const auto content = installed_manifest(folder);
        return content && std::ranges::any_of(outcome().changes, [&](const change& step) {
                   return step.name == content->name && !step.to.empty();
               });
    }

    risk late_risk(const script_event& event) const {
        const auto& fact = event.script;

        const auto script = describe_commands({{fact.event, fact.command}});
        if (!event.id)
            return {.kind = risk_kind::lifecycle_script,
                    .severity = severity::medium,
                    .subject = fact.subject,
                    .reason = "it is not in the judged tree; " + script,
                    .next_action = "run the install again",
                    .where = {event.folder.native()},
                    .is_outside_tree = true};
        const auto word = approval_word(judged_.tree, *event.id);
        auto found = risk_at(judged_.tree, *event.id,
                             {.kind = risk_kind::lifecycle_script,
                              .severity = severity::medium,
                              .reason = "no metadata announced " + script,
                              .next_action = result_.advice.for_words({word})});
        found.approval = word;
        return found;
    }

    std::string granting_command(const script_event& event) const {
        const auto grants = event.id && event.script.sandboxed
                                ? grants_for(*event.script.sandboxed, request_.project.root)
                                : std::vector<grant>();
        if (grants.empty())
            return "";
        strings words{"cruft-trust", "approve", approval_word(judged_.tree, event.id.value())};
        if (!request_.is_in_project())
            words.insert(words.begin() + 2, "--global");
        for (const auto& each : grants)
            words.insert(words.end(), {"--" + each.option(), each.value});
        return shell_command(words);
    }

    void record_script_events(const std::vector<script_event>& events, std::vector<fs::path>& unwanted) {
        result_.scripts.clear();
        for (const auto& event : events) {
            if (event.script.outcome == script_outcome::ran)
                reopen_package(event.folder);
            result_.scripts.push_back(event.script);
            result_.scripts.back().next_action = granting_command(event);
            if (auto& seen = result_.scripts.back().sandboxed)
                for (auto& each : seen->denied)
                    each.allowed_by.reset(); // `next_action` has the grants that are safe to suggest.
            if (!event.credentials.empty())
                report_credential_access(event, unwanted);
            if (!event.objection.empty()) {
                outcome().blocked_late = true;
                result_.risks.push_back(
                    risk_at(judged_.tree, event.id.value_or(0),
                            {.kind = risk_kind::known_malicious_advisory,
                             .severity = severity::critical,
                             .reason = event.objection,
                             .next_action = "choose another commit, or a registry's release"}));
            }
            if (event.script.outcome != script_outcome::blocked || event.was_approved)
                continue;
            outcome().blocked_late = true;
            result_.risks.push_back(late_risk(event));
            if (names_native_tool(event.script.command)) {
                result_.risks.push_back(late_risk(event));
                result_.risks.back().kind = risk_kind::native_addon;
            }
            // The manager may have put the earlier version back in its place.
            const auto status = status_of(event.folder);
            const bool is_unpacked =
                is_within(event.folder, request_.project.root) &&
                contains(event.folder.lexically_relative(request_.project.root).native(), "node_modules/");
            if (status && status->st_ino == event.inode && is_unpacked &&
                !(event.id && judged_.tree[*event.id].origin == source::local))
                unwanted.push_back(event.folder);
        }
        for (auto& fact : result_.scripts)
            if (std::ranges::any_of(events, [&](const script_event& each) {
                    return each.script.subject == fact.subject && !each.credentials.empty() &&
                           !each.was_overruled;
                }))
                fact.next_action.clear();
    }

    /// Every copy of a package, or for a linked folder every link to it, so that it cannot be imported.
    void add_places_of(package_id id, std::vector<fs::path>& unwanted) const {
        const auto& tree = judged_.tree;
        const auto& root = request_.project.root;
        id = tree.outermost(id);
        for (package_id other = 0;
             other < tree.size() && tree.is_locked(other) && tree.member_of(id) == nullptr; ++other) {
            const auto folder = normal_path(tree[other].folder, root);
            if (tree[other].identity() == tree[id].identity() &&
                contains(concat('/', tree[other].folder), "/node_modules/") &&
                is_within(real_path(folder.parent_path()).value_or("/"), root))
                unwanted.push_back(folder);
            for (const auto& link : tree[other].dependencies)
                for (const auto& holder : {folder, root})
                    if (const auto entry = holder / "node_modules" / link.name;
                        link.target == id && is_link(entry))
                        add_once(unwanted, entry);
        }
    }

    void report_credential_access(const script_event& event, std::vector<fs::path>& unwanted) {
        auto& found = result_.risks.emplace_back(
            risk_at(judged_.tree, event.id.value_or(0),
                    {.kind = risk_kind::credential_access,
                     .severity = severity::critical,
                     .reason = concat("its ", event.script.event, " script reached for ",
                                      join_some(event.credentials), ", and was denied"),
                     .next_action = "do not import it, nor install it without cruft; if you know that this "
                                    "release is honest, read: cruft-trust overrule --help"}));
        found.subject = event.script.subject;
        if (event.was_overruled) {
            found.waived = waiver::overruled;
            return;
        }
        outcome().blocked_late = true;
        // No approval is suggested for such a package.
        for (auto& other : result_.risks)
            if (other.subject == event.script.subject && other.kind != risk_kind::credential_access &&
                !other.id) {
                other.approval.reset();
                other.next_action = "remove the package";
            }
        if (event.id)
            add_places_of(*event.id, unwanted);
        // A global install lays packages out in its own way.
        if (request_.is_global() && is_within(event.folder, request_.project.root / "node_modules"))
            add_once(unwanted, event.folder);
    }

    void check_planted_commands(const std::vector<command_provider>& providers) {
        if (!result_.enforced.blocks_anything())
            return;
        for (const auto& name : remove_planted_commands(judged_.tree, providers, started_)) {
            outcome().blocked_late = true;
            result_.risks.push_back(risk_at(
                judged_.tree, root_id,
                {.kind = risk_kind::command_takeover,
                 .severity = severity::high,
                 .reason = concat("a script left the command \"", name,
                                  "\" in node_modules/.bin, which no package declares; it was removed"),
                 .next_action = "find which of the scripts that ran did that, and remove its package"}));
        }
    }

    /// A package's files can declare commands that its registry did not, and its script can add some.
    void check_installed_commands(std::vector<fs::path>& unwanted) {
        const auto& tree = judged_.tree;
        const auto providers = command_providers(tree, [&](package_id id) {
            const auto folder = request_.project.root / tree[id].folder;
            const auto content = installed_manifest(folder);
            return content ? bins_of(*content, folder) : strings();
        });
        check_planted_commands(providers);
        const auto takeovers = find_takeovers(tree, providers, is_system_program);
        const script_survey none;
        for (const auto& found :
             takeover_risks(tree, takeovers, {none, judged_.decisions, judged_.mismatched, result_.advice})) {
            result_.risks.push_back(found);
            outcome().blocked_late |= result_.blocks(found);
            for (const auto& each : takeovers)
                if (result_.blocks(found) && tree.subject(each.id) == found.subject)
                    add_places_of(each.id, unwanted);
        }
    }

    /// A manager takes an archive from its cache by the hash alone, so an entry with another package's hash
    /// gets
    /// that package. A few honest ones have another name inside too, so the registry settles it.
    void check_unpacked_identity(const std::vector<fs::path>& unpacked, std::vector<fs::path>& unwanted) {
        const auto& tree = judged_.tree;
        const std::set<fs::path> fresh(unpacked.begin(), unpacked.end());
        std::vector<package_id> ids;
        std::vector<const package*> entries;
        for (package_id id = 1; id < tree.size(); ++id) {
            const auto& entry = tree[id];
            const auto folder = request_.project.root / entry.folder;
            const auto content =
                entry.origin == source::registry && !entry.integrity.empty() && fresh.contains(folder)
                    ? installed_manifest(folder)
                    : std::nullopt;
            if (content && (content->name != entry.name || !same_version(content->version, entry.version))) {
                ids.push_back(id);
                entries.push_back(&entry);
            }
        }
        if (ids.empty())
            return;
        const auto results =
            registry::lookup({job_.registries(), request_.is_offline}).compare_hashes(entries);
        for (std::size_t i = 0; i < ids.size(); ++i) {
            if (results[i] == hash_comparison::confirmed)
                continue;
            result_.risks.push_back(risk_at(
                tree, ids[i],
                {.kind = risk_kind::lockfile_mismatch,
                 .severity = severity::critical,
                 .reason =
                     "another package was unpacked for it, and your registry does not confirm its integrity",
                 .next_action = "find who changed this entry; to renew it, delete it from the lockfile and "
                                "install again"}));
            if (result_.blocks(result_.risks.back())) {
                outcome().blocked_late = true;
                add_places_of(ids[i], unwanted);
            }
        }
    }

    void check_unpacked_tree(const std::vector<fs::path>& unpacked, std::vector<fs::path>& unwanted) {
        installed_facts facts{
            {}, unpacked.empty() ? std::nullopt : job_.installed_tree(), result_.advice.manager};
        std::set<fs::path> recorded;
        if (facts.record)
            for (const auto& entry : facts.record->packages)
                recorded.insert(request_.project.root / entry.folder);
        for (const auto& folder : unpacked)
            facts.unpacked.push_back(
                {folder, recorded.contains(folder) ? std::nullopt : installed_manifest(folder)});
        const auto found = check_installed_tree(judged_.tree, facts);
        result_.checks.push_back(found.summary);
        unwanted.insert(unwanted.end(), found.unjudged.begin(), found.unjudged.end());
        outcome().blocked_late |= result_.enforced.blocks_anything() && !found.unjudged.empty();
    }

    const installer& job_;
    const install_request& request_;
    judged_install& judged_;
    report& result_;
    std::int64_t started_ = std::chrono::nanoseconds((now() - std::chrono::seconds(1)).time_since_epoch())
                                .count(); ///< A file's clock lags.
};

} // namespace cruft::trust
