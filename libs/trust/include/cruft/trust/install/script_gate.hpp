#pragma once

#include <cruft/managers/inner_install.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/shim/script_socket.hpp>
#include <cruft/trust/install/added_commands.hpp>
#include <cruft/trust/install/script_events.hpp>
#include <cruft/trust/install/script_launch.hpp>
#include <cruft/trust/install/unlisted_packages.hpp>

// What becomes of each script of one install. Read `may_start` and `has_ended` first.
namespace cruft::trust {

class script_gate {
public:
    using answer = shim::script_answer;

    script_gate(const script_rules& rules, fs::path folder)
        : rules_(rules), folder_(std::move(folder)), log_(folder_) {}

    /// The working directory and the variables must be the script's. Throws if it may not.
    answer may_start(const std::string& command) {
        auto call = rules_.used_manager->as_install_support()->current_script(command);
        if (call.repository && is_within(rules_.root, *call.repository))
            call.repository.reset();
        // A clone's last script may be run by the outer manager, which does not say whose clone it is.
        for (const auto& each : earlier_)
            if (call.git_address.empty() && !each.git_address.empty() && each.folder == call.folder)
                call.git_address = each.git_address;
        auto ruled = rule_on(rules_, call);
        if (rules_.own_scripts && ruled.entry != nullptr && ruled.entry->is_own &&
            !rules_.own_scripts->admits(call.folder.lexically_relative(rules_.root).native(), call.event))
            return {.next = answer::step::exit,
                    .text = rules_.only_skips
                                ? ""
                                : "skipped, since the command that you typed does not run this script"};
        if (rules_.only_skips)
            return {.next = answer::step::become,
                    .script = script_launch(rules_, nullptr, call, new_scratch())};
        if (rules_.confines && managers::only_insists_on(rules_.used_manager->name(), call.command))
            return {answer::step::exit};
        // A manager may come to a workspace through its link in node_modules.
        if (rules_.is_confined(ruled.entry) && call.is_redirected_by_link &&
            (ruled.entry == nullptr || !ruled.entry->has_own_script(call)))
            ruled = {};

        const bool is_borrowed =
            ruled.state == approval_state::approved && is_borrowed_text(call, ruled.entry);
        ruled.state = is_borrowed ? approval_state::unapproved : ruled.state;
        auto event = event_of(call, ruled);
        event.is_borrowed = is_borrowed;
        const bool is_halted = is_halted_ || event.about_bundles;
        if (event.was_approved && !is_halted && call.clone)
            event.objection = objection_to_building(call, ruled.entry);
        if (ruled.state == approval_state::unapproved ||
            (event.was_approved && (is_halted || event.objection))) {
            record(event);
            throw error(failure::blocked, name_of_script(event),
                        event.was_approved ? " was not run, since the install is blocked"
                                           : " is not approved, and was not run");
        }
        if (!event.was_approved) {
            event.script.outcome = script_outcome::skipped;
            record(event);
            return {answer::step::exit};
        }
        const auto scratch = new_scratch();
        if (rules_.is_locked && is_asked_for(rules_, ruled.entry, call))
            return {.next = answer::step::become,
                    .script = script_launch(rules_, ruled.entry, call, scratch)};
        answer go{.next = rules_.is_confined(ruled.entry) ? answer::step::confine : answer::step::run,
                  .text = scratch.native(),
                  .script = script_launch(rules_, ruled.entry, call, scratch)};
        std::optional<declared_commands> commands;
        if (rules_.is_confined(ruled.entry) && !call.clone &&
            (ruled.entry == nullptr || !ruled.entry->is_own))
            commands.emplace(call.folder);
        running_.emplace(go.text, running_script{std::move(event), ruled.entry, now(), std::move(commands)});
        return go;
    }

    /// Throws if the manager is to take it for a failure all the same.
    answer has_ended(const std::string& ticket, int status) {
        auto [event, entry, started, commands] = running_.at(ticket);
        running_.erase(ticket);
        if (commands)
            event.added_commands = commands->remove_added();
        for (const auto& folder :
             rules_.tree_layout ? detail::makefile_folders_of(event.folder) : std::vector<fs::path>())
            ::rmdir(folder.c_str()); // If it was not needed.
        auto& script = event.script;
        script.outcome = script_outcome::ran;
        script.exit_code = status;
        script.duration_ms = (now() - started).count();
        const auto text = read_if_present(ticket + ".json").value_or("");
        // Without its record, nobody knows what the script reached for.
        if (rules_.is_confined(entry) && !text.ends_with('\n') && status == 0)
            throw error(failure::cannot_write, "cannot write the record of a script in ", folder_);
        if (text.ends_with('\n')) {
            script.sandboxed =
                read_as<sandbox::observations>(parse_json(text, "cruft-wrap's record").object()["sandbox"]);
            event.credentials =
                credentials_reached(*script.sandboxed, entry != nullptr ? entry->registry_name : "");
        }
        event.was_overruled =
            entry != nullptr && entry->overruled && entry->overruled->covers(script.event, script.command);
        record(event);
        if (event.halts_install())
            throw error(failure::blocked, name_of_script(event),
                        event.added_commands.empty() ? " reached for a credential" : " added a command");
        if (is_left_half_built(event))
            throw error(failure::blocked, name_of_script(event),
                        " was denied the network, so its build is not kept");
        return {answer::step::pass_on};
    }

private:
    struct running_script {
        script_event event;
        const script_rule* entry;
        instant started;
        std::optional<declared_commands> commands;
    };

    static std::string name_of_script(const script_event& event) {
        return concat("the ", event.script.event, " script of ", event.script.subject);
    }

    /// A lockfile's entry can have scripts, which its manager then runs in the place of the package's own.
    /// Any package can bring such a lockfile. The package.json counts as it was before its first script.
    bool is_borrowed_text(const script_call& call, const script_rule* entry) {
        if (rules_.tree_layout || call.clone || (entry != nullptr && entry->is_own) ||
            call.command == implicit_build)
            return false;
        const auto [known, is_new] = own_scripts_.try_emplace(call.folder);
        if (is_new)
            known->second = installed_manifest(call.folder).value_or(manifest()).scripts;
        const auto& own = known->second[call.event];
        return call.command != own &&
               call.command != without_prefix(without_prefix(own, "./"), "node_modules/.bin/");
    }

    fs::path new_scratch() const { return folder_ / fs::unique_path("script-%%%%%%%%%%%%"); }

    void record(const script_event& event) {
        is_halted_ |= event.halts_install();
        earlier_.push_back(event);
        log_.add(event);
    }

    script_event event_of(const script_call& call, const ruling& ruled) {
        const auto* entry = ruled.entry;
        script_event event{.script = {entry != nullptr ? entry->subject : folder_name(call.folder),
                                      call.event, call.command, script_outcome::blocked},
                           .folder = call.folder,
                           .id = entry != nullptr ? std::optional(entry->id) : std::nullopt,
                           .was_approved = ruled.state == approval_state::approved,
                           .git_address = call.git_address,
                           .is_in_clone = call.clone.has_value(),
                           .inode = status_of(call.folder).value().st_ino};
        // Until a dependency's script comes, since the project's `preinstall` may come before anything is
        // unpacked.
        if (rules_.tree_layout && !has_seen_dependency_ && !call.clone) {
            event.about_bundles = objection_to_unpacked(rules_, installed_folders(rules_));
            has_seen_dependency_ = contains(call.folder.native(), "/node_modules/");
        }
        return event;
    }

    /// Asked before each script, since the clone's own `preinstall` may come before anything is unpacked.
    std::optional<objection> objection_to_building(script_call call, const script_rule* entry) {
        if (!call.installs_clone)
            return objection_to_clone(rules_, call.clone.value(), cleared_for_clones_);
        // The manager is run once with scripts off, so that what it brings can be looked up first.
        for (const auto setting : manager_traits::every<&manager_traits::traits::no_script_variables>())
            call.command = concat(setting, ' ', call.command);
        process::collect(script_launch(rules_, entry, call, new_scratch()));
        auto found = objection_to_clone(rules_, call.folder, cleared_for_clones_);
        for (const auto name : manager_traits::every<&manager_traits::traits::build_records>())
            if (const auto path = call.folder / std::string(name); !is_link(path.parent_path()))
                remove_tree(path);
        remove_tree(call.folder / "node_modules");
        if (call.repository && is_folder(*call.repository / "node_modules")) {
            if (!found)
                found = objection_to_clone(rules_, *call.repository, cleared_for_clones_);
            remove_tree(*call.repository / "node_modules");
        }
        return found;
    }

    /// These managers keep the build of a git dependency for all projects, and would not build it again after
    /// a grant.
    bool is_left_half_built(const script_event& event) const {
        const auto& seen = event.script.sandboxed;
        return event.is_in_clone && rules_.tree_layout && seen &&
               !targets_of(seen->denied, sandbox::access::network).empty();
    }

    const script_rules& rules_;
    fs::path folder_;
    script_log log_;
    std::vector<script_event> earlier_;
    std::map<std::string, running_script> running_;
    std::map<fs::path, script_map> own_scripts_;
    std::set<release> cleared_for_clones_;
    bool is_halted_ = false;
    bool has_seen_dependency_ = false;
};

} // namespace cruft::trust
