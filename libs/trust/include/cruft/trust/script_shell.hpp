#pragma once

#include <cruft/process/supervise.hpp>
#include <cruft/trust/gate_files.hpp>
#include <cruft/trust/judge_clone.hpp>
#include <cruft/trust/script_launch.hpp>

// The shell that npm is given under `--enforce` and `--confine`: a link to this binary, in a private folder
// that also holds the gate's files. The link's own path is all that it needs to be told.
namespace cruft::trust {

inline constexpr const char* script_shell_name = "cruft-script-shell";

/// The script shell of one install, from the side of cruft-trust.
class script_shell {
public:
    explicit script_shell(const gate& rules) : folder_("cruft-gate", place_beyond(rules.root)) {
        gate_files(folder()).write_rules(rules);
        fs::create_symlink(process::own_binary(), program());
    }

    const fs::path& folder() const { return folder_.path(); }
    fs::path program() const { return folder() / script_shell_name; }
    std::vector<script_event> events() const { return gate_files(folder()).read_events(); }

    /// Whether a script shell could not write its own files, as on a full disk.
    bool has_failed_to_write() const { return gate_files(folder()).has_failed_to_write(); }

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

inline script_call current_call(const std::string& command, const std::vector<script_event>& earlier) {
    script_call call{fs::current_path(), variable("npm_lifecycle_event").value_or(""), command,
                     variable("npm_package_integrity").value_or(""),
                     std::string(before(variable("_PACOTE_NO_PREPARE_").value_or(""), "\n"))};
    call.integrity = contains(call.integrity, "-") ? call.integrity : ""; // npm writes "null" for none.
    // The last `prepare` of a clone is run by the outer npm, which does not say whose clone it is.
    for (const auto& event : earlier)
        if (call.preparing.empty() && event.folder == call.folder)
            call.preparing = event.preparing;
    return call;
}

/// A package's script can turn the folder of one inside it into a link, and npm would follow that.
inline bool was_led_astray(const script_call& call) {
    const auto meant = fs::path(variable("npm_package_json").value_or("")).parent_path().native();
    const auto modules = meant.find("/node_modules/");
    return modules != std::string::npos && concat(real_path(meant.substr(0, modules + 1)).value_or(""),
                                                  meant.substr(modules)) != call.folder.native();
}

inline process::outcome run_script(const process::launch& target, const fs::path& scratch, bool is_confined,
                                   script_fact& fact) {
    const auto started = now();
    const auto ended = process::supervise(target);
    fact.fate = script_fate::ran;
    fact.exit_code = ended.shell_status();
    fact.duration_ms = (now() - started).count();
    const auto record = read_if_present(concat(scratch, ".json"));
    // Without its record, nobody knows what the script reached for.
    if (is_confined && !record.value_or("").ends_with('\n') && ended.succeeded())
        throw error(failure::cannot_write, "cannot write the record of a script in ", scratch.parent_path());
    if (record && record->ends_with('\n'))
        fact.sandboxed =
            sandbox::read_observations(parse_json(*record, "cruft-wrap's record").object()["sandbox"]);
    return ended;
}

} // namespace detail

/// The script shell itself, called as `LINK -c COMMAND`. Whatever goes wrong in it, the script does not run.
inline int run_script_shell(const strings& argv) {
    if (argv.size() != 3 || argv[1] != "-c")
        throw error(failure::usage, "expected -c COMMAND");
    const auto folder = fs::path(argv[0]).parent_path();
    const gate_files files(folder);
    const auto rules = files.read_rules();
    const auto earlier = files.read_events();
    const auto call = detail::current_call(argv[2], earlier);
    auto ruled = rule_on(rules, call);
    if (rules.is_confined(ruled.entry) && detail::was_led_astray(call))
        ruled = {};
    const auto [held, entry] = ruled;
    script_event event{{entry != nullptr ? entry->subject : npm::folder_name(call.folder), call.event,
                        call.command, script_fate::blocked},
                       call.folder,
                       entry != nullptr ? std::optional(entry->id) : std::nullopt,
                       held == stance::approved,
                       call.preparing,
                       status_of(call.folder).value().st_ino};
    const bool is_halted = std::ranges::any_of(earlier, &script_event::halts_install);
    if (const auto clone = clone_around(call.folder);
        clone && held == stance::approved && !is_halted &&
        std::ranges::none_of(earlier,
                             [&](const script_event& each) { return is_within(each.folder, *clone); }))
        event.objection = objection_to_clone(rules, *clone);
    if (held == stance::unapproved || (held == stance::approved && (is_halted || !event.objection.empty()))) {
        files.add_event(event);
        throw error(failure::blocked, "the ", call.event, " script of ", event.fact.subject,
                    held == stance::approved ? " was not run, since the install is blocked"
                                             : " is not approved, and was not run");
    }
    event.fact.fate = script_fate::skipped;
    const auto scratch = folder / fs::unique_path("script-%%%%%%%%%%%%");
    const auto ended = held == stance::approved
                           ? detail::run_script(script_launch(rules, entry, call, scratch), scratch,
                                                rules.is_confined(entry), event.fact)
                           : process::outcome();
    if (const auto& seen = event.fact.sandboxed)
        event.credentials = credentials_reached(*seen, entry != nullptr ? entry->registry_name : "");
    event.was_overruled =
        entry != nullptr && entry->overruled && entry->overruled->covers(call.event, call.command);
    files.add_event(event);
    if (event.halts_install())
        throw error(failure::blocked, "the ", call.event, " script of ", event.fact.subject,
                    " reached for a credential");
    return process::pass_on(ended);
}

} // namespace cruft::trust
