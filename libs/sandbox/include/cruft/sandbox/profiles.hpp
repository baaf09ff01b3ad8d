#pragma once

#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/probe.hpp>

// What the policy profiles give on a host, read from the same plans that the sandbox enforces.
namespace cruft::sandbox {

inline policy::control_table controls_of(policy::profile chosen, const host& machine) {
    const auto enforced = policy::enforcement_of(chosen);
    if (const auto refusal =
            enforced.confines ? typical_plan(profile::install_script, machine).refusal : std::nullopt)
        return policy::refused_controls(*refusal);
    return policy::controls_of(enforced);
}

/// Throws if this host cannot give the profile.
inline void require(profile chosen) {
    if (const auto typical = typical_plan(chosen, this_host(probing::needs_only)); typical.refusal)
        throw refusal_of(typical);
}

} // namespace cruft::sandbox
