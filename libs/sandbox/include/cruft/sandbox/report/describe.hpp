#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/sandbox/report/denial.hpp>

namespace cruft::sandbox {

/// A line for each thing that was stopped, each after `lead`. With `remedies`, the option that would allow it
/// follows.
inline void print_observations(const console& out, const observations& seen, std::string_view lead,
                               bool remedies) {
    constexpr std::size_t most = 12;
    const secrets::redactor redact;
    std::size_t shown = 0;
    for (const auto& entry : seen.denied) {
        if (shown >= most && !entry.is_credential)
            break;
        ++shown;
        out.line(lead,
                 styled{entry.is_credential ? tone::bad : tone::warning,
                        concat("denied ", padded(name_of(entry.kind), 8))},
                 redact(entry.target), styled{tone::bad, entry.is_credential ? "  CREDENTIAL" : ""},
                 styled{tone::faint, remedies && entry.allowed_by
                                         ? concat("  (", redact(entry.allowed_by->text()), ')')
                                         : ""});
    }
    if (const auto rest = seen.denied.size() - shown + seen.unlisted; rest != 0)
        out.line(lead, "and ", rest, " more denials");
    if (std::ranges::any_of(seen.denied, &denial::is_install))
        out.line(lead, "cruft cannot judge an install inside the sandbox. Take it out of the script, and run "
                       "it yourself");
    if (!seen.killed.empty())
        out.line(lead, styled{tone::warning, "killed what it left running: "}, join(seen.killed, ", "));
    for (const auto& path : seen.tampered)
        out.line(lead, styled{tone::bad, "a change was undone: "}, path);
    for (const auto& script : seen.changed_scripts)
        out.line(lead, styled{tone::warning, "changed, and may later run outside the sandbox: "}, script);
    if (!seen.changed_scripts.empty())
        out.line(lead, "if you did not ask for that, undo it before you go on");
    if (!seen.emptied.empty())
        out.line(lead, "read as empty, since it is hidden: ", join_some(seen.emptied));
}

} // namespace cruft::sandbox
