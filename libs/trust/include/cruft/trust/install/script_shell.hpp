#pragma once

#include <cruft/process/supervise.hpp>
#include <cruft/trust/install/clone_check.hpp>
#include <cruft/trust/install/script_launch.hpp>
#include <cruft/trust/install/script_shell_files.hpp>

// The shell that a manager is given under `--enforce` and `--confine`: a link to this binary, in a private
// folder that also holds the files of script_shell_files.hpp. The link's own path is all that it needs to be
// told.
namespace cruft::trust {

inline constexpr const char* script_shell_name = "cruft-script-shell";

/// The script shell of one install, from the side of cruft-trust.
class script_shell {
public:
    explicit script_shell(const script_rules& rules) : folder_("cruft-gate", place_beyond(rules.root)) {
        script_shell_files(folder()).write_rules(rules);
        fs::create_symlink(process::own_binary(), program());
    }

    const fs::path& folder() const { return folder_.path(); }
    fs::path program() const { return folder() / script_shell_name; }
    std::vector<script_event> events() const { return script_shell_files(folder()).read_events(); }

    /// Whether a script shell could not write its own files, as on a full disk.
    bool has_failed_to_write() const { return script_shell_files(folder()).has_failed_to_write(); }

private:
    /// The project's own scripts may write the project, and must not reach the rules or the report.
    static fs::path place_beyond(const fs::path& root) {
        for (const auto& place : {fs::temp_directory_path(), fs::path("/tmp"), fs::path("/var/tmp")})
            if (const auto real = real_path(place); real && !is_within(*real, root))
                return *real;
        throw error(failure::cannot_write, "there is no temporary folder outside ", root,
                    "; name one in TMPDIR");
    }

    temporary_folder folder_;
};

namespace detail {

inline process::outcome run_script(const process::launch& target, const fs::path& scratch, bool is_confined,
                                   reported_script& script) {
    const auto started = now();
    const auto ended = process::supervise(target);
    script.outcome = script_outcome::ran;
    script.exit_code = ended.shell_status();
    script.duration_ms = (now() - started).count();
    const auto record = read_if_present(concat(scratch, ".json"));
    // Without its record, nobody knows what the script reached for.
    if (is_confined && !record.value_or("").ends_with('\n') && ended.succeeded())
        throw error(failure::cannot_write, "cannot write the record of a script in ", scratch.parent_path());
    if (record && record->ends_with('\n'))
        script.sandboxed =
            read_as<sandbox::observations>(parse_json(*record, "cruft-wrap's record").object()["sandbox"]);
    return ended;
}

inline const manager& installing_manager(std::string_view name) {
    for (const auto* each : managers::all())
        if (each->name() == name && each->as_install_support() != nullptr)
            return *each;
    throw error(failure::bad_input, "the rules of this install name no manager that cruft knows");
}

} // namespace detail

/// The script shell itself, called as `LINK -c COMMAND`. Whatever goes wrong in it, the script does not run.
inline int run_script_shell(const strings& argv) {
    if (argv.size() != 3 || argv[1] != "-c")
        throw error(failure::usage, "expected -c COMMAND");
    const auto folder = fs::path(argv[0]).parent_path();
    const script_shell_files files(folder);
    const auto rules = files.read_rules();
    const auto earlier = files.read_events();
    const auto& used_manager = detail::installing_manager(rules.manager);
    auto call = used_manager.as_install_support()->current_script(argv[2]);
    // A clone's last script may be run by the outer manager, which does not say whose clone it is.
    for (const auto& each : earlier)
        if (call.git_address.empty() && each.folder == call.folder)
            call.git_address = each.git_address;
    auto ruled = rule_on(rules, call);
    if (rules.is_confined(ruled.entry) && call.is_redirected_by_link)
        ruled = {};
    const auto* entry = ruled.entry;
    const bool is_approved = ruled.state == approval_state::approved;
    const auto inode = status_of(call.folder).value().st_ino;
    script_event event{.script = {entry != nullptr ? entry->subject : folder_name(call.folder), call.event,
                                  call.command, script_outcome::blocked},
                       .folder = call.folder,
                       .id = entry != nullptr ? std::optional(entry->id) : std::nullopt,
                       .was_approved = is_approved,
                       .git_address = call.git_address,
                       .inode = inode};
    const bool is_halted = std::ranges::any_of(earlier, &script_event::halts_install);
    const auto ran_in_clone = [&](const script_event& each) {
        return is_within(each.folder, call.clone.value());
    };
    if (call.clone && is_approved && !is_halted && std::ranges::none_of(earlier, ran_in_clone))
        event.objection = objection_to_clone(rules, used_manager, call.clone.value());
    const auto about = concat("the ", call.event, " script of ", event.script.subject);
    if (ruled.state == approval_state::unapproved ||
        (is_approved && (is_halted || !event.objection.empty()))) {
        files.add_event(event);
        throw error(failure::blocked, about,
                    is_approved ? " was not run, since the install is blocked"
                                : " is not approved, and was not run");
    }
    event.script.outcome = script_outcome::skipped;
    const auto scratch = folder / fs::unique_path("script-%%%%%%%%%%%%");
    const auto ended = is_approved ? detail::run_script(script_launch(rules, entry, call, scratch), scratch,
                                                        rules.is_confined(entry), event.script)
                                   : process::outcome();
    if (const auto& seen = event.script.sandboxed)
        event.credentials = credentials_reached(*seen, entry != nullptr ? entry->registry_name : "");
    event.was_overruled =
        entry != nullptr && entry->overruled && entry->overruled->covers(call.event, call.command);
    files.add_event(event);
    if (event.halts_install())
        throw error(failure::blocked, about, " reached for a credential");
    return process::pass_on(ended);
}

} // namespace cruft::trust
