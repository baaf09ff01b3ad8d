#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/trust/judge.hpp>

namespace cruft::trust_tool {

inline constexpr option enforce_option{"enforce", "",
                                       "Exit 77 on malware and unapproved scripts, 69 if unchecked"};
inline constexpr option confine_option{"confine", "",
                                       "Run each install script in a sandbox, and block malware"};
inline constexpr option policy_option{"policy", "PROFILE", "Hold to audit, ci, paranoid or locked"};
inline constexpr option brief_option{"brief", "",
                                     "At most a line in place of the report, unless the install is stopped"};
inline constexpr option record_option{"record", "", "Append a record to the shims' log"};
inline constexpr option global_option{"global", "", "For a package of a global install or of npx"};
inline constexpr auto grant_options = std::to_array<option>({
    {"allow-host", "NAME[:PORT]", "Let its confined scripts reach a host"},
    {"allow-read", "PATH", "Let them read PATH"},
    {"allow-write", "PATH", "Let them write PATH; with a final slash, made if missing"},
    {"allow-env", "NAME", "Pass a variable on to them"},
});
inline constexpr option allow_unchecked_option{"allow-unchecked", "",
                                               "Go on when a check that could block is incomplete"};
inline constexpr option offline_option{"offline", "", "Ask no server"};
inline constexpr option max_index_age_option{"max-index-age", "AGE",
                                             "When the local index is stale (default 24h)"};
inline constexpr option manager_option{"manager", "NAME", "The package manager, if no lockfile tells it yet"};
inline constexpr option lockfile_option{"lockfile", "NAME", "Which of the project's lockfiles to read"};
inline constexpr option decisions_option{"decisions-from", "DIR",
                                         "For a stranger's project: take settings and approvals from DIR"};
inline constexpr option min_age_option{"min-age", "AGE",
                                       "A release is young below this (default 3d; 0 for never)"};
inline constexpr option base_report_option{
    "base-report", "FILE", "Check the age of the releases that this earlier --json report lacks"};
inline constexpr option log_option{"audit-log", "PATH", "Append one JSON record of the install to PATH"};
inline constexpr option all_option{"all", "", "Every script that is neither approved nor denied"};
inline constexpr option reason_option{"reason", "TEXT", "Why it is wrong or does not apply"};
inline constexpr option expires_option{"expires", "DATE",
                                       "The last day on which it is ignored, as YYYY-MM-DD"};

inline std::chrono::seconds age_of(const arguments& args, const option& which,
                                   std::chrono::seconds otherwise) {
    const auto text = args.value(which);
    const auto age = text ? parse_duration(*text) : otherwise;
    if (!age)
        throw error(failure::usage, "--", which.name, " takes an age such as 3d, 12h or 30m, not \"",
                    text.value_or(""), '"');
    return *age;
}

inline trust::advisory_sources sources_of(const arguments& args) {
    auto sources = trust::sources_from_environment(!args.has(offline_option));
    sources.max_index_age = age_of(args, max_index_age_option, sources.max_index_age);
    return sources;
}

inline policy::enforcement enforcement_of(const arguments& args) {
    auto enforced = policy::enforcement_of(
        choose<policy::profile>(args.value(policy_option).value_or("audit"), "policy profile"));
    enforced.needs_approvals |= args.has(enforce_option);
    enforced.confines |= args.has(confine_option);
    return enforced;
}

/// Why the run stops here, if it does.
inline std::optional<error> objection_to(const trust::report& result, const arguments& args) {
    if (result.is_blocked())
        return error(failure::blocked, "blocked by policy");
    if (!result.enforced.blocks_anything() || !result.hides_blocking_risks() ||
        args.has(allow_unchecked_option))
        return std::nullopt;
    std::string advice;
    // Then the advisories have a gap too, which no index would close.
    const auto lockfile =
        std::ranges::find(result.checks, policy::check_name::lockfile, &policy::check_summary::name);
    if (lockfile != result.checks.end() && leaves_gap(lockfile->status))
        advice = "The lockfile does not account for every package; an install that is not frozen brings it "
                 "up to date. ";
    else if (result.lacks_advisories())
        advice = "To judge without OSV's server, keep a local index with `cruft-trust db update` or `db "
                 "import all.zip`. ";
    else
        advice = "If a server did not answer, try again. ";
    // A shim has made up the command line.
    strings typed{"cruft-trust", "install", concat("--policy=", name_of(result.enforced.chosen)),
                  "--allow-unchecked", "--"};
    typed.insert(typed.end(), args.operands().begin(), args.operands().end());
    return error(failure::unavailable, "a check is incomplete, and could hide what must be blocked. ", advice,
                 "To go on unchecked, ",
                 result.install && args.has(brief_option)
                     ? "run: " + secrets::redactor()(shell_command(typed))
                     : "give cruft-trust --allow-unchecked");
}

/// The report has already told of a block.
inline int stop_for(const error& objection, const invocation& call) {
    if (objection.kind() != failure::blocked)
        call.err.line(call.tool, ": ", objection.what());
    return exit_code_of(objection.kind());
}

} // namespace cruft::trust_tool
