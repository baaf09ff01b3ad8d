#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/journal.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/process/outcome.hpp>
#include <cruft/sandbox/denial.hpp>
#include <cruft/sandbox/request.hpp>

namespace cruft::evidence {

struct package_manager {
    std::string name;
    std::optional<std::string> version;
};

struct sandboxed_run {
    sandbox::profile profile;
    sandbox::observations seen;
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
};

inline json::value to_json(const error& problem) {
    return {{"exit_code", exit_code_of(problem.kind())}, {"error", problem.what()}};
}

inline json::value to_json(const process::outcome& ended) {
    using ending = process::outcome::ending;
    if (ended.how == ending::signalled)
        return {{"exit_code", nullptr}, {"signal", ended.value}};
    json::object result{{"exit_code", ended.shell_status()}};
    if (ended.how != ending::exited)
        result["error"] = ended.how == ending::timed_out ? "timed out"
                          : ended.how == ending::refused ? std::string(ended.cause_text())
                                                         : describe_errno(ended.value);
    return result;
}

/// The record as it is stored, with credentials taken out.
inline json::object to_json(const audit_record& record) {
    const secrets::redactor redact;
    const auto redacted_path = [&](const fs::path& path) {
        return path.empty() ? json::value() : json::value(redact(path.native()));
    };
    boost::system::error_code deleted;
    auto line = json_document("cruft frontdoor audit");
    line["command"] = record.command;
    line["started_at"] = format_instant(record.started_at);
    line["duration_ms"] = std::max<std::int64_t>((now() - record.started_at).count(), 0);
    line["cwd"] = redacted_path(fs::current_path(deleted));
    line["argv"] = cruft::to_json(redact(record.argv));
    line["resolved_binary"] = redacted_path(record.resolved_binary.value_or(""));
    line["package_manager"] = nullptr;
    if (record.manager)
        line["package_manager"] = {{"name", record.manager->name},
                                   {"version", cruft::to_json(record.manager->version)}};
    line["backend"] = record.backend;
    line["policy_profile"] = cruft::to_json(record.profile);
    line["evidence"] = cruft::to_json(record.proof);
    line["lifecycle_script_facts"] = json::array();
    line["risks"] = json::array();
    line["policy"] = cruft::to_json(record.controls);
    line["sandbox"] = nullptr;
    if (record.sandboxed) {
        line["sandbox"] = sandbox::to_json(record.sandboxed->seen);
        line["sandbox"].as_object()["profile"] = name_of(record.sandboxed->profile);
    }
    line["outcome"] = record.refusal ? to_json(error(record.refusal->kind(), redact(record.refusal->what())))
                                     : to_json(record.ended.value());
    return line;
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
