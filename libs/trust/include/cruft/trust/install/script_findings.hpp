#pragma once

#include <cruft/trust/install/aftermath.hpp>
#include <cruft/trust/install/script_events.hpp>

// Putting what the script shell saw into the report. Read `record` first.
namespace cruft::trust {

class script_findings {
public:
    explicit script_findings(aftermath& found) : found_(found) {}

    void record(const std::vector<script_event>& events) {
        result_.scripts.clear();
        for (const auto& event : events) {

            result_.scripts.push_back(event.script);
            result_.scripts.back().next_action = granting_command(event);
            if (event.id)
                result_.scripts.back().approval_word = result_.advice.word_for(judged_.tree, *event.id);
            if (auto& seen = result_.scripts.back().sandboxed)
                for (auto& each : seen->denied)
                    each.allowed_by.reset(); // `next_action` has the grants that are safe to suggest.
            if (!event.credentials.empty())
                report_credential_access(event);
            if (!event.added_commands.empty())
                report_added_commands(event);
            if (event.objection && !event.objection->holder.empty()) {
                found_.block();
                result_.risks.push_back(
                    risk_at(judged_.tree, event.id.value_or(0),
                            {.kind = risk_kind::known_malicious_advisory,
                             .severity = severity::critical,
                             .reason = event.objection->reason,
                             .next_action = "choose another commit, or a registry's release"}));
            }
            if (event.script.outcome != script_outcome::blocked || event.was_approved)
                continue;
            found_.block();
            result_.risks.push_back(late_risk(event));
            if (!event.is_borrowed && names_native_tool(event.script.command)) {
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
                found_.unwanted.push_back(event.folder);
        }
        for (auto& fact : result_.scripts)
            if (std::ranges::any_of(events, [&](const script_event& each) {
                    return each.script.subject == fact.subject && !each.credentials.empty() &&
                           !each.was_overruled;
                }))
                fact.next_action.clear();
    }

private:
    risk late_risk(const script_event& event) const {
        const auto& fact = event.script;

        const auto script = describe_commands({{fact.event, fact.command}});
        if (event.is_borrowed)
            return risk_at(judged_.tree, event.id.value_or(root_id),
                           {.kind = risk_kind::lockfile_mismatch,
                            .severity = severity::critical,
                            .reason = "a lockfile gives it a script that its package.json lacks; " + script,
                            .next_action = "remove the package whose own lockfile does that"});
        if (!event.id)
            return {.kind = risk_kind::lifecycle_script,
                    .severity = severity::medium,
                    .subject = fact.subject,
                    .reason = "it is not in the judged tree; " + script,
                    .next_action = "run the install again",
                    .where = {event.folder.native()},
                    .is_outside_tree = true};
        const auto word = result_.advice.word_for(judged_.tree, *event.id);
        auto found = risk_at(judged_.tree, *event.id,
                             {.kind = risk_kind::lifecycle_script,
                              .severity = severity::medium,
                              .reason = "no metadata announced " + script,
                              .next_action = result_.advice.for_words({word})});
        found.approval = word;
        return found;
    }

    std::string granting_command(const script_event& event) const {
        if (!event.id || !event.script.sandboxed)
            return "";
        const auto& package = judged_.tree[*event.id];
        const bool may_write_hooks =
            judged_.tree.member_of(*event.id) != nullptr || package.origin == source::local ||
            (package.origin == source::registry && sandbox::is_hook_installer(package.name));
        const auto grants = grants_for(*event.script.sandboxed, request_.project.root, may_write_hooks);
        if (grants.empty())
            return "";
        strings words{"cruft-trust", "approve", result_.advice.word_for(judged_.tree, event.id.value())};
        if (!request_.is_in_project())
            words.insert(words.begin() + 2, "--global");
        if (result_.advice.names_manager)
            words.insert(words.begin() + 2, {"--manager", result_.advice.manager});
        for (const auto& each : grants)
            words.insert(words.end(), {"--" + each.option(), each.value});
        return shell_command(words);
    }

    void report_credential_access(const script_event& event) {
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
        found_.block();
        // No approval is suggested for such a package.
        for (auto& other : result_.risks)
            if (other.subject == event.script.subject && other.kind != risk_kind::credential_access &&
                !other.id) {
                other.approval.reset();
                other.next_action = "remove the package";
            }
        reject_package_of(event);
    }

    /// No approval waives it, since none can have named these commands.
    void report_added_commands(const script_event& event) {
        result_.risks.push_back(
            risk_at(judged_.tree, event.id.value_or(0),
                    {.kind = risk_kind::command_takeover,
                     .severity = severity::high,
                     .reason = concat("its ", event.script.event,
                                      " script added commands that the package had not declared: ",
                                      join_some(event.added_commands)),
                     .next_action = "remove the package"}));
        result_.risks.back().subject = event.script.subject;
        found_.block();
        reject_package_of(event);
    }

    void reject_package_of(const script_event& event) {
        if (event.id)
            found_.reject_places_of(*event.id);
        // A global install and Plug'n'Play lay packages out in their own ways.
        if ((request_.is_global() && is_within(event.folder, request_.project.root / "node_modules")) ||
            (!request_.lockfile_gives_folders && is_within(event.folder, request_.project.root) &&
             contains(concat('/', event.folder.lexically_relative(request_.project.root)), "/node_modules/")))
            add_once(found_.unwanted, event.folder);
    }

    aftermath& found_;
    const install_request& request_ = found_.request;
    judged_install& judged_ = found_.judged;
    report& result_ = judged_.result;
};

} // namespace cruft::trust
