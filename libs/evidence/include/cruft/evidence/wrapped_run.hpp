#pragma once

#include <cruft/core/json_reader.hpp>
#include <cruft/core/record.hpp>
#include <cruft/core/temporary.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/denial.hpp>

// Running a command through cruft-wrap, and learning from its record what became of it.
namespace cruft::evidence {

struct wrapped_run {
    process::collected printed; ///< `ended` is the command's own end, which an exit status alone cannot tell.
    sandbox::observations seen{};
    bool network_enforced = false;
};

namespace detail {

inline process::outcome read_outcome(const node& stored) {
    using ending = process::outcome::ending;
    if (stored["signal"])
        return {ending::signalled, read_as<int>(stored["signal"])};
    const auto code = read_as<int>(stored["exit_code"]);
    if (!stored["error"])
        return {ending::exited, code};
    if (code == exit_code_of(failure::timed_out))
        return {ending::timed_out};
    if (code == exit_code_of(failure::no_sandbox))
        return process::outcome::refusal(std::runtime_error(stored["error"].string()));
    return {ending::not_started, code == exit_code_of(failure::not_found) ? ENOENT : EACCES};
}

} // namespace detail

/// `options` are cruft-wrap's. The time-out of `terms` is required, and takes the command's descendants
/// along.
inline wrapped_run run_wrapped(const strings& options, const process::launch& command,
                               process::limits terms) {
    const temporary_folder folder("cruft-record");
    const auto log = folder.path() / "record";
    strings argv{"cruft-wrap", "--quiet", concat("--audit-log=", log),
                 concat("--timeout-ms=", terms.timeout.value().count())};
    argv.insert(argv.end(), options.begin(), options.end());
    argv.insert(argv.end(), {"--", command.program.native()});
    argv.insert(argv.end(), command.argv.begin() + 1, command.argv.end());
    *terms.timeout += std::chrono::seconds(10); // Only for a cruft-wrap that is stuck itself.
    wrapped_run result{process::collect(
        {process::sibling("cruft-wrap"), argv, command.variables, command.directory}, terms)};
    auto& ended = result.printed.ended;
    const auto text = read_if_present(log).value_or("");
    if (text.empty()) {
        if (ended.how == process::outcome::ending::exited)
            ended = process::outcome::refusal(
                std::runtime_error(std::string(before(result.printed.errors.head, "\n"))));
        return result;
    }
    const auto stored = parse_json(text, "cruft-wrap's record");
    ended = detail::read_outcome(stored.object()["outcome"]);
    if (const node sandboxed = stored.object()["sandbox"])
        result.seen = sandbox::read_observations(sandboxed);
    for (const node row : stored.object()["policy"].elements())
        if (row["control"].as<policy::control>() == policy::control::network)
            result.network_enforced = row["level"].as<policy::level>() == policy::level::enforced;
    return result;
}

} // namespace cruft::evidence
