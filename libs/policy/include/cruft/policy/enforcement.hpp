#pragma once

#include <cruft/policy/risk.hpp>

namespace cruft::policy {

/// What a run holds to, from its profile and from `--enforce` and `--confine`.
struct enforcement {
    profile chosen = profile::audit;
    bool needs_approvals = false;
    bool confines = false;

    bool blocks_anything() const { return needs_approvals || confines; }

    /// The profile of `cruft-policy check` whose risks stop the run.
    profile gate_profile() const {
        return blocks_anything() ? std::max(chosen, profile::ci) : profile::audit;
    }

    bool blocks(const risk& found) const {
        const bool is_script =
            found.kind == risk_kind::lifecycle_script || found.kind == risk_kind::native_addon;
        return policy::blocks(gate_profile(), found) && (needs_approvals || !is_script);
    }
};

constexpr enforcement enforcement_of(profile chosen) {
    return {chosen, chosen == profile::locked, chosen >= profile::paranoid};
}

namespace detail {

constexpr const char* rule_for_scripts(const enforcement& enforced) {
    if (!enforced.confines)
        return "only approved scripts run";
    return enforced.needs_approvals ? "only approved scripts run, each in a sandbox"
                                    : "each script runs in a sandbox";
}

constexpr const char* what_blocks(profile chosen) {
    if (chosen == profile::locked)
        return "also git, tarball and young releases";
    return chosen == profile::paranoid
               ? "malware, lockfile mismatches, command takeovers and suspicious young releases"
               : "a blocking risk stops the install";
}

} // namespace detail

/// What a profile gives over all kinds of run; `controls_of_install` and `controls_of_program` tell what one
/// run holds. Malware is only sure to be blocked if every package was looked up.
inline control_table controls_of(const enforcement& enforced, bool advisories_complete = true) {
    const auto reported =
        enforced.chosen == profile::audit && !enforced.blocks_anything() ? level::audit : level::advisory;
    const bool is_locked = enforced.chosen == profile::locked;
    const auto either = [](control which, bool holds, const char* how, level otherwise, const char* why_not) {
        return holds ? control_state{which, level::enforced, how} : control_state{which, otherwise, why_not};
    };
    constexpr const char* needs_more = "needs paranoid, locked, --enforce or --confine";
    return {
        {control::command_transcript, level::audit,
         "--audit-log and the shims record each command and its outcome"},
        {control::subprocess_supervision, level::enforced,
         "the child keeps its streams, signals and exit status"},
        either(control::dependency_scan, is_locked && advisories_complete,
               "high, critical and unrated advisories block", reported,
               "cruft-trust reports known advisories"),
        either(control::lifecycle_scripts, enforced.blocks_anything(), detail::rule_for_scripts(enforced),
               reported, "cruft-trust reports install scripts"),
        either(control::native_addons, enforced.needs_approvals, "only approved addons are built", reported,
               "cruft-trust reports native addons"),
        {control::runtime_substitution, level::enforced, "the program named is the one that runs"},
        either(control::install_blocking, enforced.blocks_anything(), detail::what_blocks(enforced.chosen),
               level::not_available, needs_more),
        either(control::malicious_package_blocking, enforced.blocks_anything() && advisories_complete,
               "known malware is not installed", level::not_available,
               enforced.blocks_anything() ? "not every package could be looked up" : needs_more),
        either(control::os_process_sandbox, is_locked, "workspace, around all but a manager's own work",
               level::not_available, "needs locked, or --sandbox"),
    };
}

inline control_table controls_of_install(const enforcement& enforced, bool advisories_complete = true) {
    auto table = controls_of(enforced, advisories_complete);
    for (auto& state : table)
        if (state.which == control::os_process_sandbox)
            state = {state.which, level::not_available, "npm itself installs outside a sandbox"};
    return table;
}

/// Any other program. `sandbox` names the one that it runs in, if any.
inline control_table controls_of_program(profile chosen, std::string_view sandbox = {}) {
    constexpr std::array on_installs{control::dependency_scan, control::lifecycle_scripts,
                                     control::native_addons, control::install_blocking,
                                     control::malicious_package_blocking};
    auto table = controls_of(enforcement_of(chosen));
    for (auto& state : table) {
        if (state.which == control::os_process_sandbox && !sandbox.empty())
            state = {state.which, level::enforced, std::string(sandbox)};
        else if (state.which == control::os_process_sandbox && state.level == level::enforced)
            state = {state.which, level::not_available,
                     "this is a manager's own work, or a tool that you have exempted"};
        else if (chosen >= profile::paranoid && includes(on_installs, state.which))
            state = {state.which, level::not_available,
                     "this run is no install, and judges none that it starts"};
    }
    return table;
}

/// A profile that this host cannot give runs nothing, and so holds nothing.
inline control_table refused_controls(const std::string& why) {
    auto table = controls_of(enforcement());
    for (auto& state : table)
        state = {state.which, level::not_available, "this profile refuses to run here: " + why};
    return table;
}

} // namespace cruft::policy
