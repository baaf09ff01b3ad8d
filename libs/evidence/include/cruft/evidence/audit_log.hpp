#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/files/journal.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/process/outcome.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/report/denial.hpp>

namespace cruft::evidence {

struct package_manager {
    std::string name;
    std::optional<std::string> version;

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("version", self.version);
    }
};

struct sandboxed_run {
    sandbox::profile profile;
    sandbox::observations seen;

    static void fields(auto& self, auto field) {
        sandbox::observations::fields(self.seen, field);
        field("profile", self.profile);
    }
};

/// How a run ended, as a record has it.
struct stored_outcome {
    std::optional<int> exit_code{};
    std::optional<int> signal{};
    std::optional<std::string> problem{};

    static stored_outcome of(const process::outcome& ended) {
        using enum process::outcome::ending;
        switch (ended.how) {
        case signalled:
            return {.signal = ended.value};
        case timed_out:
            return {.exit_code = ended.shell_status(), .problem = "timed out"};
        case refused:
            return {.exit_code = ended.shell_status(), .problem = std::string(ended.cause_text())};
        case not_started:
            return {.exit_code = ended.shell_status(), .problem = describe_errno(ended.value)};
        case exited:
            break;
        }
        return {.exit_code = ended.value};
    }

    process::outcome restored() const {
        using enum process::outcome::ending;
        if (signal)
            return {signalled, *signal};
        if (!problem)
            return {exited, exit_code.value()};
        if (exit_code == exit_code_of(failure::timed_out))
            return {timed_out};
        if (exit_code == exit_code_of(failure::no_sandbox))
            return process::outcome::refusal(std::runtime_error(*problem));
        return {not_started, exit_code == exit_code_of(failure::not_found) ? ENOENT : EACCES};
    }

    static void fields(auto& self, auto field) {
        field("exit_code", self.exit_code);
        field("signal", omitted_if_absent{self.signal});
        field("error", omitted_if_absent{self.problem});
    }
};

/// One run of a program through the front door.
struct audit_record {
    std::string_view command;
    strings argv;
    std::optional<fs::path> resolved_binary{};
    std::optional<package_manager> manager{};
    std::optional<policy::profile> profile{};
    policy::control_table controls{};
    std::optional<sandboxed_run> sandboxed{};
    instant started_at = now();
    std::optional<process::outcome> ended{};
    std::optional<error> refusal{}; ///< Why cruft itself ended the run; it takes the place of `ended`.
    std::string_view backend = "node";
    std::optional<std::string> proof{}; ///< What let another runtime stand in for Node.

    /// As it is stored, with credentials taken out.
    static void fields(auto& self, auto field) {
        const secrets::redactor redact;
        boost::system::error_code deleted;
        field("command", self.command);
        field("started_at", format_instant(self.started_at));
        field("duration_ms", std::max<std::int64_t>((now() - self.started_at).count(), 0));
        field("cwd", unless_empty(redact(fs::current_path(deleted).native())));
        field("argv", redact(self.argv));
        field("resolved_binary", unless_empty(redact(self.resolved_binary.value_or("").native())));
        field("package_manager", self.manager);
        field("backend", self.backend);
        field("policy_profile", self.profile);
        field("evidence", self.proof);
        field("lifecycle_script_facts", strings());
        field("risks", strings());
        field("policy", self.controls);
        field("sandbox", self.sandboxed);
        field("outcome", self.refusal ? stored_outcome{.exit_code = exit_code_of(self.refusal->kind()),
                                                       .problem = redact(self.refusal->what())}
                                      : stored_outcome::of(self.ended.value()));
    }
};

/// A line of the log. `additions` may fill in the fields that only an install has.
template <class Additions>
json::object audit_line(const audit_record& record, Additions additions) {
    return json_document("cruft frontdoor audit", nested{[&](auto field) {
                             audit_record::fields(record, field);
                             additions(field);
                         }});
}

inline json::object audit_line(const audit_record& record) {
    return audit_line(record, [](auto) {});
}

/// Where the shims record.
inline fs::path default_log_path() {
    return state_folder() / "audit.jsonl";
}

inline constexpr int log_generations = 3;

/// The default log keeps at most four files of about 10 MiB.
inline void append_to_default_log(json::object record) {
    const auto path = default_log_path();
    make_folders(path.parent_path(), 0700);
    const journal log(path);
    log.append(json_line(std::move(record)));
    log.rotate(off_t{10} << 20, log_generations);
}

/// Where a run's record goes: to the log that the user named, else to the default one if asked, else nowhere.
class audit_sink {
public:
    audit_sink(const std::optional<std::string>& named, bool uses_default) : uses_default_(uses_default) {
        if (named)
            log_.emplace(*named);
    }

    explicit operator bool() const { return log_ || uses_default_; }
    int fd() const { return log_ ? log_->fd() : -1; }

    /// Gives what to tell the user. The default log must never trouble a program; cruft-doctor reports on it.
    std::optional<std::string> append(json::object record) const try {
        log_ ? log_->append(json_line(std::move(record))) : append_to_default_log(std::move(record));
        return std::nullopt;
    } catch (const std::exception& problem) {
        return log_ ? std::optional<std::string>(problem.what()) : std::nullopt;
    }

private:
    std::optional<journal> log_;
    bool uses_default_;
};

} // namespace cruft::evidence
