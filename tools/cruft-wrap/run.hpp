#pragma once

#include <cruft/core/quote.hpp>
#include <cruft/core/tool.hpp>
#include <cruft/evidence/audit_log.hpp>
#include <cruft/npm/installation.hpp>
#include <cruft/process/supervise.hpp>
#include <cruft/shim/resolve.hpp>

// Running a program through the wrapper, from the command line or from a shim.
namespace cruft::wrap {

inline constexpr option explain_option{"explain", "", "Print a transcript on stderr"};
inline constexpr option audit_option{"audit", "", "The transcript, with cwd, argument count and environment"};
inline constexpr option policy_option{"policy", "PROFILE",
                                      "The transcript, under audit, ci, paranoid or locked"};
inline constexpr option sandbox_option{"sandbox", "PROFILE", "Not available in this version: exits 78"};
inline constexpr option log_option{"audit-log", "PATH", "Append one JSON record of the run to PATH"};
inline constexpr option timeout_option{"timeout-ms", "N",
                                       "End the program and its descendants after N ms; exit 124"};
inline constexpr option quiet_option{"quiet", "", "No transcript, whatever else is given"};
inline constexpr option record_option{"record", "", "Append a record to the default log"};

inline evidence::audit_record begin_record(const strings& argv, const std::optional<fs::path>& program,
                                           std::optional<policy::profile> profile) {
    evidence::audit_record record{"cruft wrap", argv};
    record.profile = profile;
    record.controls = policy::controls_of(profile.value_or(policy::profile::audit));
    if (program) {
        boost::system::error_code deleted;
        record.resolved_binary =
            normal_path(*program, program->is_absolute() ? "/" : fs::current_path(deleted));
    }
    return record;
}

inline evidence::audit_record finish_record(evidence::audit_record record, const process::outcome& ended) {
    record.ended = ended;
    if (record.resolved_binary && is_one_of(record.resolved_binary->filename().native(), {"npm", "npx"}))
        record.manager = {"npm", npm::version_of(*record.resolved_binary)};
    return record;
}

inline void print_transcript(const invocation& call, const evidence::audit_record& record) {
    const auto say = [&](const auto&... parts) { call.err.line("cruft wrap: ", parts...); };
    const secrets::redactor redact;
    say("command=", shell_command(redact(record.argv)));
    say("resolved=", redact(record.resolved_binary.value_or("none").native()),
        " backend=node profile=", name_of(record.profile.value_or(policy::profile::audit)));
    if (call.args.has(audit_option))
        say("cwd=", fs::current_path(), " argc=", record.argv.size(), " environment=inherited");
    for (const auto& state : record.controls)
        say("control=", name_of(state.which), " level=", name_of(state.held), " reason=", state.reason);
}

inline std::optional<std::chrono::milliseconds> timeout_of(const arguments& args) {
    const auto text = args.value(timeout_option);
    if (!text)
        return std::nullopt;
    const auto count = parse_number<std::uint32_t>(*text);
    if (count.value_or(0) == 0)
        throw error(failure::usage, "--timeout-ms takes a whole number of milliseconds above 0, not \"",
                    *text, '"');
    return std::chrono::milliseconds(*count);
}

/// Runs the program under `terms` and ends as it did. One that was not found is still recorded.
inline int stand_in_for(const std::optional<fs::path>& program, const strings& argv,
                        const process::supervision& terms) {
    using ending = process::outcome::ending;
    process::outcome ended{ending::not_started, ENOENT};
    if (program && !terms.on_end && !terms.timeout)
        process::exec({*program, argv});
    if (program)
        ended = process::supervise({*program, argv}, terms);
    else if (terms.on_end)
        terms.on_end(ended);
    if (ended.how == ending::not_started)
        throw process::start_failure(argv.front(), ended.value);
    if (ended.how == ending::timed_out)
        throw error(failure::timed_out, argv.front(), " was ended after ", terms.timeout.value().count(),
                    " ms");
    return process::pass_on(ended);
}

inline int run(const invocation& call) {
    const auto& args = call.args;
    args.expect_operands(1, SIZE_MAX, "the program to run");
    const auto profile_name = args.value(policy_option);
    const auto profile =
        profile_name ? std::optional(choose<policy::profile>(*profile_name, "policy profile")) : std::nullopt;
    if (const auto sandbox = args.value(sandbox_option))
        throw error(is_one_of(*sandbox, {"strict", "linux-strict", "macos-strict", "workspace"})
                        ? failure::no_sandbox
                        : failure::usage,
                    "there is no sandbox \"", *sandbox, "\" in this version");

    auto argv = args.operands();
    argv.front() = shim::pinned(argv.front()).value_or(argv.front());
    const auto program = shim::real_program(argv.front());
    const auto log_path = args.value(log_option);
    const auto log = log_path ? std::optional<journal>(*log_path) : std::nullopt;
    const bool explains =
        !args.has(quiet_option) && (args.has(explain_option) || args.has(audit_option) || profile);
    process::supervision terms{timeout_of(args), {{STDERR_FILENO, log ? log->fd() : -1}}};
    if (!explains && !log)
        return stand_in_for(program, argv, terms);

    const auto record = begin_record(args.operands(), program, profile);
    if (explains)
        print_transcript(call, record);
    if (log) {
        terms.on_end = [&](const process::outcome& ended) {
            try {
                log->append(json_line(to_json(finish_record(record, ended))));
            } catch (const error& problem) {
                call.err.line(call.tool, ": ", problem.what());
            }
        };
    }
    return stand_in_for(program, argv, terms);
}

/// The operands are the shim's own path, the program that it first shadowed, and the user's arguments.
inline int run_for_shim(const invocation& call) {
    call.args.expect_operands(2, SIZE_MAX, "the shim's path");
    const auto& operands = call.args.operands();
    const fs::path shim_path = operands[0];
    strings argv(operands.begin() + 1, operands.end());
    argv.front() = shim_path.filename().native();
    const auto pinned = shim::pinned(argv.front());
    const auto program = pinned ? shim::real_program(*pinned) : shim::program_behind(shim_path, operands[1]);

    const auto record = begin_record(argv, program, std::nullopt);
    process::supervision terms{.only_keep = {{STDERR_FILENO}}};
    if (call.args.has(record_option)) {
        terms.on_end = [&](const process::outcome& ended) {
            try {
                evidence::append_to_default_log(finish_record(record, ended));
            } catch (
                const std::exception&) { // NOLINT(bugprone-empty-catch): cruft-doctor reports a failing log
            }
        };
    }
    argv.front() = pinned.value_or(argv.front());
    return stand_in_for(program, argv, terms);
}

} // namespace cruft::wrap
