#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/sandbox/plan.hpp>
#include <cruft/sandbox/probe.hpp>

// What the policy profiles give on a host, read from the same plans that the sandbox enforces.
namespace cruft::sandbox {

inline policy::control_table controls_of(policy::profile chosen, const host& machine) {
    const auto terms = policy::enforcement_of(chosen);
    if (const auto refusal =
            terms.confines ? typical_plan(profile::install_script, machine).refusal : std::nullopt)
        return policy::refused_controls(*refusal);
    return policy::controls_of(terms);
}

/// What `cruft-wrap probe-host` prints.
inline std::string describe_namespaces(const host& machine) {
    return machine.no_namespaces
               ? concat("none\n", machine.no_namespaces->cause, '\n', machine.no_namespaces->remedy)
               : "present";
}

/// The host as cruft-wrap finds it. AppArmor gives user namespaces to one program and not to another, so a
/// probe in this process would tell nothing of the sandbox.
inline host host_of_sandbox() {
    auto machine = this_host();
    const auto wrap = process::own_binary().parent_path() / "cruft-wrap";
    const auto answer =
        process::collect({wrap, {"cruft-wrap", "probe-host"}}, {.timeout = std::chrono::seconds(10)});
    const auto lines = split(answer.output.head, '\n');
    if (lines.front() == "present")
        machine.no_namespaces.reset();
    else if (lines.size() == 3)
        machine.no_namespaces = gap{std::string(lines[1]), std::string(lines[2])};
    return machine;
}

/// Throws if this host cannot give the profile.
inline void require(profile chosen) {
    if (const auto typical = typical_plan(chosen, this_host()); typical.refusal)
        throw refusal_of(typical);
}

} // namespace cruft::sandbox
