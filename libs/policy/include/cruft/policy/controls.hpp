#pragma once

#include <cruft/core/json.hpp>

namespace cruft::policy {

enum class level { audit, advisory, enforced, not_available };

constexpr auto names_of(level) {
    return name_list("audit", "advisory", "enforced", "not-available");
}

enum class profile { audit, ci, paranoid, locked };

constexpr auto names_of(profile) {
    return name_list("audit", "ci", "paranoid", "locked");
}

enum class control {
    command_transcript,
    subprocess_supervision,
    dependency_scan,
    lifecycle_scripts,
    native_addons,
    runtime_substitution,
    install_blocking,
    malicious_package_blocking,
    os_process_sandbox
};

constexpr auto names_of(control) {
    return name_list("command-transcript", "subprocess-supervision", "dependency-scan", "lifecycle-scripts",
                     "native-addons", "runtime-substitution", "install-blocking",
                     "malicious-package-blocking", "os-process-sandbox");
}

struct control_state {
    control which;
    level held;
    std::string_view reason;
};

using control_table = std::vector<control_state>;

inline json::value to_json(const control_state& state) {
    return {{"control", name_of(state.which)}, {"level", name_of(state.held)}, {"reason", state.reason}};
}

/// What a profile gives by itself. `paranoid` and `locked` add nothing to `ci` while there is no sandbox.
inline control_table controls_of(profile chosen) {
    const auto reported = chosen == profile::audit ? level::audit : level::advisory;
    return {
        {control::command_transcript, level::audit,
         "--audit-log and the shims record each command and its outcome"},
        {control::subprocess_supervision, level::enforced,
         "the child keeps its streams, signals and exit status"},
        {control::dependency_scan, reported, "cruft-trust reports known advisories"},
        {control::lifecycle_scripts, reported, "cruft-trust reports install scripts"},
        {control::native_addons, reported, "cruft-trust reports native addons"},
        {control::runtime_substitution, level::enforced, "the program named is the one that runs"},
        {control::install_blocking, level::not_available, "needs cruft-trust install --enforce"},
        {control::malicious_package_blocking, level::not_available, "needs cruft-trust install --enforce"},
        {control::os_process_sandbox, level::not_available, "this version has no sandbox"},
    };
}

/// The table of an install under `--enforce`. Malware is only sure to be blocked if every package was looked
/// up.
inline control_table controls_of_enforced_install(bool advisories_complete) {
    auto table = controls_of(profile::ci);
    const auto set = [&](const control_state& state) {
        *std::ranges::find(table, state.which, &control_state::which) = state;
    };
    set({control::lifecycle_scripts, level::enforced, "only approved scripts run"});
    set({control::native_addons, level::enforced, "only approved addons are built"});
    set({control::install_blocking, level::enforced, "a blocking risk stops the install"});
    if (advisories_complete)
        set({control::malicious_package_blocking, level::enforced, "known malware is not installed"});
    else
        set({control::malicious_package_blocking, level::not_available,
             "not every package could be looked up"});
    return table;
}

} // namespace cruft::policy
