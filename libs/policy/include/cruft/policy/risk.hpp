#pragma once

#include <cruft/core/file_position.hpp>
#include <cruft/policy/controls.hpp>

#include <chrono>

// The words in which a trust report speaks, and which of its risks stop what.
namespace cruft::policy {

/// Gravest first, which is the order of a report.
enum class risk_kind {
    credential_access,
    known_malicious_advisory,
    suspicious_behaviour,
    lockfile_mismatch,
    command_takeover,
    lifecycle_script,
    native_addon,
    known_vulnerability,
    young_release,
    unusual_release,
    git_dependency,
    tarball_dependency,
    unpinned_spec
};

constexpr auto names_of(risk_kind) {
    return name_list("credential-access", "known-malicious-advisory", "suspicious-behaviour",
                     "lockfile-mismatch", "command-takeover", "lifecycle-script", "native-addon",
                     "known-vulnerability", "young-release", "unusual-release", "git-dependency",
                     "tarball-dependency", "novelty-package-risk");
}

/// `unknown` is for an advisory that has no rating.
enum class severity { low, medium, unknown, high, critical };

constexpr auto names_of(severity) {
    return name_list("low", "medium", "unknown", "high", "critical");
}

/// Why a risk stays in the report and yet stops nothing.
enum class waiver { approved, denied, ignored, not_run, overruled, confirmed };

constexpr auto names_of(waiver) {
    return name_list("approved", "denied", "ignored", "not-run", "overruled", "confirmed");
}

enum class check_name {
    lockfile,
    advisories,
    lifecycle_scripts,
    integrity,
    release_age,
    installed_tree,
    code_reading,
    code_running,
    earlier_release,
    publication
};

constexpr auto names_of(check_name) {
    return name_list("lockfile", "advisories", "lifecycle-scripts", "integrity", "release-age",
                     "installed-tree", "code-reading", "code-running", "earlier-release", "publication");
}

/// Whether a gap in a check could hide something that the profile blocks.
constexpr bool gap_blocks_under(profile chosen, check_name check) {
    // Nothing that a publication tells blocks.
    if (check == check_name::publication)
        return false;
    return chosen != profile::audit && (check != check_name::release_age || chosen == profile::locked);
}

enum class check_status { complete, partial, unavailable, skipped };

constexpr auto names_of(check_status) {
    return name_list("complete", "partial", "unavailable", "skipped");
}

constexpr bool leaves_gap(check_status status) {
    return status == check_status::partial || status == check_status::unavailable;
}

enum class verdict { blocked, incomplete, risks, clean };

constexpr auto names_of(verdict) {
    return name_list("blocked", "incomplete", "risks", "clean");
}

/// Something about a project's packages that its user should know of.
struct risk {
    risk_kind kind;
    policy::severity severity = policy::severity::unknown;
    std::optional<waiver> waived{};
    std::string subject{};
    std::string reason{};
    std::string next_action{};
    strings via{};
    file_position where{};
    std::optional<std::string> id{}; ///< Of an advisory.
    std::optional<std::string> fixed_in{};

    // These only shape the report for a person, and are not stored.
    std::optional<std::string>
        approval{}; ///< The word that `cruft-trust approve` takes, if that is what to do.
    std::optional<std::chrono::milliseconds> age{}; ///< Of a young release.
    bool needs_action = true;
    bool is_outside_tree = false; ///< An install met this package, and it had not been judged.

    static constexpr bool allows_missing_fields = true;

    static void fields(auto& self, auto field) {
        field("kind", self.kind);
        field("subject", self.subject);
        field("id", self.id);
        field("severity", self.severity);
        field("waiver", self.waived);
        field("reason", self.reason);
        field("next_action", self.next_action);
        field("fixed_in", self.fixed_in);
        field("via", self.via);
        field("location", self.where);
    }
};

/// How far a check got. In cruft-trust, only `coverage` makes one, or cruft-inspect.
struct check_summary {
    check_name name;
    check_status status;
    std::size_t checked = 0;
    std::size_t unchecked = 0;
    std::size_t not_applicable = 0;
    std::string reason{};

    static constexpr bool allows_missing_fields = true;

    static void fields(auto& self, auto field) {
        field("check", self.name);
        field("status", self.status);
        field("checked", self.checked);
        field("unchecked", self.unchecked);
        field("outside", self.not_applicable);
        field("reason", self.reason);
    }
};

/// What `cruft-policy check` blocks under each profile. `--enforce` blocks what `ci` does.
inline bool blocks(profile chosen, const risk& found) {
    if (chosen == profile::audit || found.waived)
        return false;
    switch (found.kind) {
    case risk_kind::credential_access:
    case risk_kind::known_malicious_advisory:
    case risk_kind::suspicious_behaviour:
    case risk_kind::command_takeover:
    case risk_kind::lifecycle_script:
    case risk_kind::native_addon:
        return true;
    case risk_kind::lockfile_mismatch:
        // An entry that is another package than it claims is critical; one that is only unprotected is not.
        return chosen >= profile::paranoid || found.severity >= severity::high;
    case risk_kind::known_vulnerability:
        return chosen == profile::locked && found.severity >= severity::unknown;
    case risk_kind::young_release:
    case risk_kind::git_dependency:
    case risk_kind::tarball_dependency:
        return chosen == profile::locked;
    case risk_kind::unusual_release:
    case risk_kind::unpinned_spec:
        break;
    }
    return false;
}

} // namespace cruft::policy
