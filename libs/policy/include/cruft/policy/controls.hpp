#pragma once

#include <cruft/core/json/write.hpp>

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
    os_process_sandbox,
    // Those of a sandbox.
    filesystem_write,
    filesystem_read,
    network,
    environment,
    external_process_exec,
    complete_child_process_denial,
    protected_paths
};

constexpr auto names_of(control) {
    return name_list("command-transcript", "subprocess-supervision", "dependency-scan", "lifecycle-scripts",
                     "native-addons", "runtime-substitution", "install-blocking",
                     "malicious-package-blocking", "os-process-sandbox", "filesystem-write",
                     "filesystem-read", "network", "environment", "external-process-exec",
                     "complete-child-process-denial", "protected-paths");
}

struct control_state {
    control which;
    policy::level level;
    std::string reason;

    static void fields(auto& self, auto field) {
        field("control", self.which);
        field("level", self.level);
        field("reason", self.reason);
    }
};

using control_table = std::vector<control_state>;

} // namespace cruft::policy
