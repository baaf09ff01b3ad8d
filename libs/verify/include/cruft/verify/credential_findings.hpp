#pragma once

#include <cruft/policy/saved_report.hpp>
#include <cruft/runs/dependencies.hpp>
#include <cruft/sandbox/report/denial.hpp>
#include <cruft/secrets/paths.hpp>
#include <cruft/verify/recording.hpp>

namespace cruft::verify {

/// The risks of a confined step, such as "the tests". Honest tools look at a manager's settings.
inline policy::saved_report reaches_for_credentials(const recording& work, std::string_view step,
                                                    const strings& command,
                                                    const sandbox::observations& seen) {
    policy::saved_report reaches;
    for (const auto& each : seen.denied)
        if (each.is_credential && !secrets::is_manager_settings(each.target))
            reaches.risks.push_back(
                {.kind = policy::risk_kind::credential_access,
                 .severity = policy::severity::critical,
                 .subject = shell_command(command),
                 .reason = work.redact(concat(step, " reached for ",
                                              replace_all(each.target, concat(real_home(), '/'), "~/"),
                                              ", and were denied")),
                 .next_action =
                     "find out which dependency or test does that before you run it anywhere else"});
    return reaches;
}

} // namespace cruft::verify
