#pragma once

#include <cruft/policy/controls.hpp>

// The words in which a trust report speaks, and which of its risks stop what.
namespace cruft::policy {

/// Gravest first, which is the order of a report.
enum class risk_kind {
    credential_access,
    known_malicious_advisory,
    lockfile_mismatch,
    command_takeover,
    lifecycle_script,
    native_addon,
    known_vulnerability,
    young_release,
    git_dependency,
    tarball_dependency,
    novelty_package_risk
};

constexpr auto names_of(risk_kind) {
    return name_list("credential-access", "known-malicious-advisory", "lockfile-mismatch", "command-takeover",
                     "lifecycle-script", "native-addon", "known-vulnerability", "young-release",
                     "git-dependency", "tarball-dependency", "novelty-package-risk");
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

enum class check_name { lockfile, advisories, lifecycle_scripts, integrity, release_age, installed_tree };

constexpr auto names_of(check_name) {
    return name_list("lockfile", "advisories", "lifecycle-scripts", "integrity", "release-age",
                     "installed-tree");
}

/// Whether a gap in a check could hide something that the profile blocks.
constexpr bool matters_to(profile gate, check_name check) {
    return gate != profile::audit && (check != check_name::release_age || gate == profile::locked);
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

/// The part of a risk that a gate decides on.
struct rating {
    risk_kind kind;
    severity grade;
    std::optional<waiver> waived{};
};

/// The ladder of `cruft-policy check`. `--enforce` is its `ci` rung.
constexpr bool blocks(profile gate, const rating& risk) {
    if (gate == profile::audit || risk.waived)
        return false;
    switch (risk.kind) {
    case risk_kind::credential_access:
    case risk_kind::known_malicious_advisory:
    case risk_kind::command_takeover:
    case risk_kind::lifecycle_script:
    case risk_kind::native_addon:
        return true;
    case risk_kind::lockfile_mismatch:
        // An entry that is another package than it claims is critical; one that is only unprotected is not.
        return gate >= profile::paranoid || risk.grade >= severity::high;
    case risk_kind::known_vulnerability:
        return gate == profile::locked && risk.grade >= severity::unknown;
    case risk_kind::young_release:
    case risk_kind::git_dependency:
    case risk_kind::tarball_dependency:
        return gate == profile::locked;
    case risk_kind::novelty_package_risk:
        break;
    }
    return false;
}

} // namespace cruft::policy
