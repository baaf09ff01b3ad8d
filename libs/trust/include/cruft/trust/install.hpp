#pragma once

#include <cruft/trust/aftermath.hpp>
#include <cruft/trust/judged_files.hpp>
#include <cruft/trust/preflight.hpp>
#include <cruft/trust/script_shell.hpp>
#include <cruft/trust/unfinished_install.hpp>

// Installing the tree that was judged, and no other.
namespace cruft::trust {

class installation {
public:
    installation(const npm::install_request& request, judged_install& judged)
        : request_(request), judged_(judged), result_(judged.result) {}

    /// Adds what happens to the report. npm's stdout goes to `output`.
    process::outcome run(int output) {
        const auto shell =
            result_.held.blocks_anything() ? std::optional<script_shell>(judged_.rules) : std::nullopt;
        const modules_snapshot earlier(request_.owner);
        judged_files files(request_, judged_.files_before, judged_.files_after);
        const auto note = note_of_start();
        files.put_in_place();
        auto line = npm::pinned_command(request_, judged_.packages.lock);
        auto ended = run_npm(line, shell, output);

        const modules_snapshot later(request_.owner);
        const auto unpacked = later.unpacked_since(earlier);
        std::vector<fs::path> unwanted;
        if (shell)
            take_events(shell->events(), unwanted);
        take_strays(unpacked, unwanted);
        take_takeovers(unwanted);
        if (facts().blocked_late) {
            // What npm added for the sake of a blocked package goes with it, unless the lockfile already had
            // it.
            std::ranges::copy_if(unpacked, std::back_inserter(unwanted), [&](const fs::path& folder) {
                return !earlier.has(folder) && is_added(folder);
            });
            remove_packages(unwanted, request_.owner.root, request_.is_global());
            files.restore_all();
        }
        files.settle(ended.succeeded() || later.was_completed_since(earlier));
        if (note && ended.how != process::outcome::ending::signalled)
            note->finish();
        if (shell && shell->has_failed_to_write() && !facts().blocked_late)
            throw error(failure::cannot_write, "a script could not be run or recorded, since ",
                        shell->folder().parent_path(),
                        " cannot be written; make room there, and run the command again");
        if (request_.line.runs_tests() && line.verb_word != request_.line.verb_word && ended.succeeded() &&
            !facts().blocked_late)
            ended = run_npm({npm::verb::other, "test", {}, request_.line.settings}, shell, output);
        facts().npm_status = ended.shell_status();
        tidy(result_);
        return ended;
    }

private:
    install_facts& facts() const { return result_.install.value(); }

    /// Without a state folder that can be written, a killed install is left as npm's own would be.
    std::unique_ptr<unfinished_install> note_of_start() const try {
        if (request_.is_dry_run() || request_.line.action == npm::verb::rebuild)
            return nullptr;
        return std::make_unique<unfinished_install>(request_.owner.root, judged_.files_before,
                                                    judged_.files_after);
    } catch (const error&) {
        return nullptr;
    }

    process::outcome run_npm(npm::command_line line, const std::optional<script_shell>& shell,
                             int output) const {
        if (shell)
            line.set("script-shell", shell->program().native());
        if (shell && !judged_.rules.allows_extension && request_.npm.major_version() >= 12)
            line.set("ignore-extension", "true");
        auto npm = request_.npm.launch(line.words());
        npm.streams[1] = output;
        if (shell) {
            // What an outer npm says of its own script must not be taken for word of ours.
            npm.variables.value().unset_if([](std::string_view name) {
                return is_one_of(name, {"npm_package_integrity", "_PACOTE_NO_PREPARE_"});
            });
            npm::guard(npm.variables.value(), request_.settings, shell->folder());
        }
        const auto ended = process::supervise(npm);
        if (ended.how == process::outcome::ending::not_started)
            throw process::start_failure(npm.program.native(), ended.value);
        return ended;
    }

    bool is_added(const fs::path& folder) const {
        const auto content = npm::installed_manifest(folder);
        return content && std::ranges::any_of(facts().changes, [&](const change& step) {
                   return step.name == content->name && !step.to.empty();
               });
    }

    risk late_risk(const script_event& event) const {
        const auto& fact = event.fact;
        const policy::rating rated{risk_kind::lifecycle_script, severity::medium};
        const auto script = describe_commands({{fact.event, fact.command}});
        if (!event.id)
            return {rated,
                    fact.subject,
                    "it is not in the judged tree; " + script,
                    "run the install again",
                    {},
                    {event.folder.native()}};
        const auto word = approval_word(judged_.packages, *event.id);
        auto found = judged_.packages.risk_at(*event.id, rated, "no metadata announced " + script,
                                              approve_command({word}, !facts().is_in_project));
        found.approval = word;
        return found;
    }

    std::string granting_command(const script_event& event) const {
        const auto grants = event.id && event.fact.sandboxed
                                ? grants_for(*event.fact.sandboxed, request_.owner.root)
                                : std::vector<grant>();
        if (grants.empty())
            return "";
        strings words{"cruft-trust", "approve", approval_word(judged_.packages, event.id.value())};
        if (!facts().is_in_project)
            words.insert(words.begin() + 2, "--global");
        for (const auto& each : grants)
            words.insert(words.end(), {"--" + each.option(), each.value});
        return shell_command(words);
    }

    void take_events(const std::vector<script_event>& events, std::vector<fs::path>& unwanted) {
        result_.scripts.clear();
        for (const auto& event : events) {
            result_.scripts.push_back(event.fact);
            result_.scripts.back().next_action = granting_command(event);
            if (auto& seen = result_.scripts.back().sandboxed)
                for (auto& each : seen->denied)
                    each.allowed_by.reset(); // What may be offered is in the command.
            if (!event.credentials.empty())
                take_reach(event, unwanted);
            if (!event.objection.empty()) {
                facts().blocked_late = true;
                result_.risks.push_back(judged_.packages.risk_at(
                    event.id.value_or(0), {risk_kind::known_malicious_advisory, severity::critical},
                    event.objection, "choose another commit, or a registry's release"));
            }
            if (event.fact.fate != script_fate::blocked || event.was_approved)
                continue;
            facts().blocked_late = true;
            result_.risks.push_back(late_risk(event));
            if (npm::names_native_tool(event.fact.command)) {
                result_.risks.push_back(late_risk(event));
                result_.risks.back().rated.kind = risk_kind::native_addon;
            }
            // npm may have put the earlier version back in its place.
            const auto status = status_of(event.folder);
            const bool is_unpacked =
                is_within(event.folder, request_.owner.root) &&
                contains(event.folder.lexically_relative(request_.owner.root).native(), "node_modules/");
            if (status && status->st_ino == event.inode && is_unpacked &&
                !(event.id && judged_.packages[*event.id].from == source::local))
                unwanted.push_back(event.folder);
        }
        for (auto& fact : result_.scripts)
            if (std::ranges::any_of(events, [&](const script_event& each) {
                    return each.fact.subject == fact.subject && !each.credentials.empty() &&
                           !each.was_overruled;
                }))
                fact.next_action.clear();
    }

    /// Every copy of a package, or for a linked folder every link to it, so that it cannot be imported.
    void add_places_of(package_id id, std::vector<fs::path>& unwanted) const {
        const auto& packages = judged_.packages;
        const auto& root = request_.owner.root;
        id = answerable_for(packages, id);
        for (package_id other = 0; other < packages.locked_count() && packages.member_of(id) == nullptr;
             ++other) {
            const auto folder = normal_path(packages[other].place, root);
            if (packages[other].identity() == packages[id].identity() &&
                contains(concat('/', packages[other].place), "/node_modules/") &&
                is_within(real_path(folder.parent_path()).value_or("/"), root))
                unwanted.push_back(folder);
            for (const auto& link : packages[other].dependencies)
                for (const auto& holder : {folder, root})
                    if (const auto entry = holder / "node_modules" / link.name;
                        link.target == id && is_link(entry))
                        add_once(unwanted, entry);
        }
    }

    void take_reach(const script_event& event, std::vector<fs::path>& unwanted) {
        auto& found = result_.risks.emplace_back(
            judged_.packages.risk_at(event.id.value_or(0), {risk_kind::credential_access, severity::critical},
                                     concat("its ", event.fact.event, " script reached for ",
                                            join_some(event.credentials), ", and was denied"),
                                     "do not import it, nor install it without cruft; if you know that this "
                                     "release is honest, read: cruft-trust overrule --help"));
        found.subject = event.fact.subject;
        if (event.was_overruled) {
            found.rated.waived = waiver::overruled;
            return;
        }
        facts().blocked_late = true;
        // Nothing is offered for it, by any of its scripts.
        for (auto& other : result_.risks)
            if (other.subject == event.fact.subject && other.rated.kind != risk_kind::credential_access &&
                !other.id) {
                other.approval.reset();
                other.next_action = "remove the package";
            }
        if (event.id)
            add_places_of(*event.id, unwanted);
        // A global install lays packages out in its own way.
        if (request_.is_global() && is_within(event.folder, request_.owner.root / "node_modules"))
            add_once(unwanted, event.folder);
    }

    /// A package's files can declare commands that its registry did not, and its script can add some.
    void take_takeovers(std::vector<fs::path>& unwanted) {
        const auto& packages = judged_.packages;
        const auto providers = command_providers(packages, [&](package_id id) {
            const auto folder = request_.owner.root / packages[id].place;
            const auto content = npm::installed_manifest(folder);
            return content ? npm::bins_of(*content, folder) : strings();
        });
        const auto takeovers = find_takeovers(packages, providers);
        for (const auto& found :
             takeover_risks(packages, takeovers, judged_.given, judged_.impostors, !facts().is_in_project)) {
            result_.risks.push_back(found);
            facts().blocked_late |= result_.blocks(found);
            for (const auto& each : takeovers)
                if (result_.blocks(found) && packages.subject(each.id) == found.subject)
                    add_places_of(each.id, unwanted);
        }
    }

    void take_strays(const std::vector<fs::path>& unpacked, std::vector<fs::path>& unwanted) {
        strings subjects;
        for (const auto& stray : find_strays(judged_.packages, unpacked, request_.is_global())) {
            subjects.push_back(stray.subject);
            unwanted.push_back(stray.folder);
        }
        const auto reason = subjects.empty()
                                ? "what npm unpacked is what was judged"
                                : concat("npm installed what was not judged: ", join_some(subjects));
        result_.checks.push_back(counted_check(policy::check_name::installed_tree,
                                               unpacked.size() - subjects.size(), subjects.size(), reason));
        facts().blocked_late |= result_.held.blocks_anything() && !subjects.empty();
    }

    const npm::install_request& request_;
    judged_install& judged_;
    report& result_;
};

} // namespace cruft::trust
