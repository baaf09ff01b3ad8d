#pragma once

#include <cruft/process/supervise.hpp>
#include <cruft/sandbox/macos.hpp>
#include <cruft/sandbox/private_folder.hpp>
#include <cruft/sandbox/probe.hpp>
#include <cruft/sandbox/report/denial.hpp>

#ifdef CRUFT_LINUX
#include <cruft/sandbox/linux/enforcer.hpp>
#endif

// From a request to a finished run. Read `run` first.
namespace cruft::sandbox {

/// Both are called in the supervisor, with the plan that really applies. `on_end` is also called after a
/// refusal.
struct run_events {
    std::function<void(const plan&)> on_start;
    std::function<void(const plan&, const observations&, const process::outcome&)> on_end;
    std::function<void(const observations&)> on_urgent{}; ///< On another thread, while the program runs.
};

namespace detail {

inline process::outcome run_plan(const plan& rules, process::launch target, process::supervision options,
                                 const run_events& events) {
    target.variables = rules.variables;
#ifdef CRUFT_LINUX
    std::optional<kernel::enforcer> made;
    try {
        made.emplace(
            rules, target.argv, [&] { events.on_start(rules); }, events.on_urgent);
    } catch (const error& problem) {
        if (is_full(rules.private_folder.parent_path()))
            throw;
        return process::outcome::refusal(problem);
    }
    auto& sandbox = *made;
    options.sandbox = &sandbox;
    options.on_end = [&](const process::outcome& ended) { events.on_end(rules, sandbox.seen(), ended); };
    return process::supervise(target, options);
#else
    target.program = fs::canonical(target.program);
    events.on_start(rules);
    options.on_end = [&](const process::outcome& ended) { events.on_end(rules, {.watched = false}, ended); };
    return process::supervise(behind_sandbox_exec(target, rules), options);
#endif
}

} // namespace detail

/// Runs the program in the sandbox, or not at all. Namespaces are tried and not probed for, which would cost
/// as much again.
inline process::outcome run(const request& asked, survey surveyed, const process::launch& target,
                            const process::supervision& options, const run_events& events) {
    for (auto machine = this_host(probing::quick);;)
        try {
            const auto rules = make_plan(asked, machine, surveyed);
            const auto ended = rules.refusal ? process::outcome::refusal(refusal_of(rules))
                                             : detail::run_plan(rules, target, options, events);
#ifdef CRUFT_LINUX
            if (ended.how == process::outcome::ending::refused && ended.value != 0 && rules.uses_namespaces) {
                machine.no_namespaces = kernel::why_no_namespaces(ended.value);
                continue;
            }
#endif
            if (ended.how == process::outcome::ending::refused)
                events.on_end(rules, {}, ended);
            return ended;
        } catch (const private_folder_taken&) {
            surveyed.private_folder =
                temporary_folder::unused_path("cruft", surveyed.private_folder.parent_path());
        }
}

} // namespace cruft::sandbox
