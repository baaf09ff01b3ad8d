#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/evidence/audit_log.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/report/denial.hpp>

// Running a command through cruft-wrap, and learning from its record what became of it.
namespace cruft::evidence {

struct wrapped_run {
    process::collected printed; ///< `ended` is the command's own end, which an exit status alone cannot tell.
    sandbox::observations seen{};
    bool network_enforced = false;
};

/// The time-out of `options` is required, and takes the command's descendants along.
inline wrapped_run run_wrapped(std::optional<sandbox::request> confined, const process::launch& command,
                               process::collect_options options) {
    const temporary_folder folder("cruft-record");
    const auto log = folder.path() / "record";
    const auto wrapped = sandbox::through_wrap(
        {.sandbox = std::move(confined), .audit_log = log, .timeout = options.timeout}, command);
    options.timeout.value() += std::chrono::seconds(10); // Only for a cruft-wrap that is stuck itself.
    wrapped_run result{process::collect(wrapped, options)};
    auto& ended = result.printed.ended;
    const auto text = read_if_present(log).value_or("");
    if (text.empty()) {
        if (ended.how == process::outcome::ending::exited)
            ended = process::outcome::refusal(
                std::runtime_error(std::string(before(result.printed.errors.head, "\n"))));
        return result;
    }
    const auto stored = parse_json(text, "cruft-wrap's record");
    ended = read_as<stored_outcome>(stored.object()["outcome"]).restored();
    if (const document_node sandboxed = stored.object()["sandbox"])
        result.seen = read_as<sandbox::observations>(sandboxed);
    for (const document_node row : stored.object()["policy"].elements())
        if (row["control"].as<policy::control>() == policy::control::network)
            result.network_enforced = row["level"].as<policy::level>() == policy::level::enforced;
    return result;
}

} // namespace cruft::evidence
