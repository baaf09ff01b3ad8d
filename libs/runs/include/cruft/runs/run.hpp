#pragma once

#include <cruft/core/json/record.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/policy/inspected_release.hpp>
#include <cruft/policy/saved_report.hpp>
#include <cruft/runs/finding.hpp>

// What a verification found, as it is printed and stored.
namespace cruft::runs {

enum class run_status { completed, completed_with_findings, blocked, failed, cancelled, planned };

constexpr auto names_of(run_status) {
    return name_list("completed", "completed_with_findings", "blocked", "failed", "cancelled", "planned");
}

constexpr int exit_code_of(run_status status) {
    return std::array{0, 1, 3, 4, 130, 0}.at(static_cast<std::size_t>(status));
}

/// The verification tools have fewer exit codes than the others.
constexpr int exit_code_for(failure kind) {
    if (kind == failure::usage || kind == failure::bad_input)
        return 2;
    return exit_code_of(kind == failure::internal || kind == failure::cannot_write ? run_status::failed
                                                                                   : run_status::blocked);
}

enum class stage_name {
    context,
    capabilities,
    scan,
    dependencies,
    inspection,
    install,
    tests,
    analysis,
    synthesis
};

constexpr auto names_of(stage_name) {
    return name_list("context", "capabilities", "scan", "dependencies", "inspection", "install", "tests",
                     "analysis", "synthesis");
}

enum class stage_status { completed, partial, unavailable, blocked, skipped, failed, cancelled, planned };

constexpr auto names_of(stage_status) {
    return name_list("completed", "partial", "unavailable", "blocked", "skipped", "failed", "cancelled",
                     "planned");
}

struct stage {
    stage_name name{};
    stage_status status{};
    std::string reason{};
    strings evidence{};
    std::int64_t duration_ms = 0;
    strings artifacts{};

    /// Whether something that should have been checked was not. A model's opinion is no check.
    bool leaves_gap() const {
        return name != stage_name::analysis && status != stage_status::completed &&
               status != stage_status::skipped && status != stage_status::planned;
    }

    static void fields(auto& self, auto field) {
        field("stage", self.name);
        field("status", self.status);
        field("reason", self.reason);
        field("evidence", self.evidence);
        field("durationMs", self.duration_ms);
        field("artifacts", self.artifacts);
    }
};

/// From best to worst. `no_summary` is a command that exited 0 and printed no count of tests.
enum class test_status { not_executed, passed, no_summary, blocked, failed };

constexpr auto names_of(test_status) {
    return name_list("not_executed", "passed", "no_summary", "blocked", "failed");
}

struct test_counts {
    std::uint64_t passed = 0, failed = 0, skipped = 0;

    void operator+=(const test_counts& more) {
        passed += more.passed;
        failed += more.failed;
        skipped += more.skipped;
    }
    bool operator==(const test_counts&) const = default;
};

struct suite_result {
    test_status status{};
    std::optional<std::string> runner{};
    strings command{};
    std::string folder{}; ///< Relative to the target.
    test_counts counts{};
    std::optional<int> exit_code{};
    bool timed_out = false;
    std::string reason{};
    policy::level network = policy::level::not_available;
    strings denied{};
    strings evidence{};

    static void fields(auto& self, auto field) {
        field("status", self.status);
        field("runner", self.runner);
        field("command", self.command);
        field("folder", self.folder);
        field("passed", self.counts.passed);
        field("failed", self.counts.failed);
        field("skipped", self.counts.skipped);
        field("exitCode", self.exit_code);
        field("timedOut", self.timed_out);
        field("reason", self.reason);
        field("networkEnforcement", self.network);
        field("denied", self.denied);
        field("evidenceIds", self.evidence);
    }
};

/// The suite that fared worst, with the counts of all.
struct test_summary : suite_result {
    std::vector<suite_result> suites{};

    static void fields(auto& self, auto field) {
        suite_result::fields(self, field);
        field("suites", self.suites);
    }
};

enum class evidence_kind { commit, pull_request, listing, file, dependency_report, command, analysis };

constexpr auto names_of(evidence_kind) {
    return name_list("commit", "pull-request", "listing", "file", "dependency-report", "command", "analysis");
}

struct evidence_item {
    std::string id{};
    evidence_kind kind{};
    std::string summary{};
    std::optional<std::string> sha256{};
    std::optional<std::string> artifact{};

    static void fields(auto& self, auto field) {
        field("id", self.id);
        field("kind", self.kind);
        field("summary", self.summary);
        field("sha256", self.sha256);
        field("artifact", self.artifact);
    }
};

enum class target_kind { path, ref, pull_request };

constexpr auto names_of(target_kind) {
    return name_list("path", "ref", "pull-request");
}

struct request_facts {
    std::string target{};
    target_kind kind{};
    std::string started_at{};
    bool is_sandboxed = true;

    static void fields(auto& self, auto field) {
        field("target", self.target);
        field("kind", self.kind);
        field("startedAt", self.started_at);
        field("sandbox", self.is_sandboxed);
    }
};

struct repository_facts {
    std::string root{};
    std::optional<std::string> commit{}, branch{}, merge_base{};
    std::optional<bool> is_dirty{};
    std::optional<strings> changed_files{};

    static void fields(auto& self, auto field) {
        field("root", self.root);
        field("commit", self.commit);
        field("branch", self.branch);
        field("dirty", self.is_dirty);
        field("mergeBase", self.merge_base);
        field("changedFiles", self.changed_files);
    }
};

struct capability_map {
    strings languages{};
    std::optional<std::string> package_manager{};
    strings test_runners{};

    static void fields(auto& self, auto field) {
        field("languages", self.languages);
        field("packageManager", self.package_manager);
        field("testRunners", self.test_runners);
    }
};

struct scan_facts {
    std::uint64_t files = 0, bytes = 0;
    std::vector<skipped> left_out{};
    std::vector<finding> suppressed{};

    static void fields(auto& self, auto field) {
        field("files", self.files);
        field("bytes", self.bytes);
        field("skipped", self.left_out);
        field("suppressed", self.suppressed);
    }
};

struct analysis_result {
    stage_status status = stage_status::skipped;
    std::string reason = "not asked for";
    std::optional<std::string> provider{}, model{}, summary{};

    static void fields(auto& self, auto field) {
        field("status", self.status);
        field("reason", self.reason);
        field("provider", self.provider);
        field("model", self.model);
        field("summary", self.summary);
    }
};

struct run {
    int format = schema_version;
    std::string tool{};
    std::string id{};
    run_status status = run_status::failed;
    request_facts request{};
    repository_facts repository{};
    capability_map capabilities{};
    std::vector<stage> stages{};
    std::vector<finding> findings{};
    std::optional<scan_facts> scan{};
    test_summary tests{};
    analysis_result analysis{};
    std::vector<evidence_item> evidence{};
    strings artifacts{};
    std::optional<std::vector<policy::inspected_release>> changed_packages{};

    std::size_t counting_findings() const {
        return static_cast<std::size_t>(std::ranges::count_if(findings, &finding::counts));
    }

    bool has_findings() const { return counting_findings() != 0 || tests.status == test_status::failed; }

    static void fields(auto& self, auto field) {
        field("schema_version", self.format);
        field("tool", self.tool);
        field("id", self.id);
        field("status", self.status);
        field("request", self.request);
        field("repository", self.repository);
        field("capabilities", self.capabilities);
        field("stages", self.stages);
        field("findings", self.findings);
        field("scan", self.scan);
        field("testSummary", self.tests);
        field("analysis", self.analysis);
        field("evidence", self.evidence);
        field("artifacts", self.artifacts);
        field("changedPackages", omitted_if_absent{self.changed_packages});
    }
};

/// One line of a run's audit trail.
struct event {
    std::string time{};
    std::string name{};
    std::string detail{};

    static void fields(auto& self, auto field) {
        field("timestamp", self.time);
        field("event", self.name);
        field("detail", self.detail);
    }
};

/// No gap hides what was found, but any gap keeps a run without findings from reading as clean.
inline run_status status_of(const run& done) {
    if (done.has_findings())
        return run_status::completed_with_findings;
    return std::ranges::any_of(done.stages, &stage::leaves_gap) ? run_status::blocked : run_status::completed;
}

inline std::string describe(const test_counts& counts) {
    return concat(counts.passed, " passed, ", counts.failed, " failed, ", counts.skipped, " skipped");
}

inline std::string describe(test_status status) {
    return status == test_status::no_summary ? "exited 0 with no summary"
                                             : replace_all(name_of(status), "_", " ");
}

/// What the status rests on, in a few words.
inline std::string describe_outcome(const run& done) {
    if (done.status == run_status::planned)
        return "nothing was run or stored";
    strings parts;
    const auto existing = done.findings.size() - done.counting_findings();
    if (done.scan || !done.findings.empty() || policy::is_report_of_risks(done.tool))
        parts.push_back(existing == 0 ? counted(done.findings.size(), "finding")
                                      : concat(counted(done.counting_findings(), "new finding"), ", ",
                                               existing, " existing"));
    if (const auto unread =
            done.scan ? std::ranges::count(done.scan->left_out, omission::too_large, &skipped::reason) : 0)
        parts.push_back(counted(static_cast<std::size_t>(unread), "file") + " too large to scan");
    for (const auto& each : done.stages) {
        if (each.name == stage_name::tests && each.status != stage_status::cancelled)
            parts.push_back(concat("tests ", describe(done.tests.status)));
        else if (each.leaves_gap())
            parts.push_back(concat(name_of(each.name), ' ', name_of(each.status)));
    }
    return join(parts, "; ");
}

} // namespace cruft::runs
