#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/process/cancellation.hpp>
#include <cruft/runs/config.hpp>
#include <cruft/runs/dependencies.hpp>
#include <cruft/runs/store.hpp>
#include <cruft/secrets/redact.hpp>

namespace cruft::verify {

using runs::evidence_kind;
using runs::stage_name;
using runs::stage_status;

/// A run as it is being made. Messages and output enter it only through `redact`.
class recording {
public:
    recording(std::string_view tool, runs::project owner, const std::string& target, runs::target_kind kind)
        : project(std::move(owner)) {
        const auto time = now();
        run.tool = tool;
        run.id = runs::new_run_id(time);
        run.request = {redact(target), kind, format_instant(time)};
        run.repository.root = project.root.native();
        run.tests.reason = "not attempted";
        note("run.created", concat(tool, ' ', run.request.target));
    }

    const runs::config& settings() const { return project.settings; }

    static constexpr std::size_t shortest_secret = 6;

    /// One that the tests can see: a secret by its name, or by looking like no word, path or address.
    void learn_variable(std::string_view name, std::string_view value) {
        const bool looks_random = value.size() >= 12 && std::ranges::any_of(value, is_digit) &&
                                  !contains(value, "://") && !contains(value, " ") && !value.starts_with('/');
        if (secrets::is_credential_variable(name) || looks_random)
            redact.learn(std::string(value), shortest_secret);
    }

    void note(const std::string& name, std::string_view detail) {
        events_.push_back({format_instant(now()), name, redact(detail)});
    }

    /// `work` fills in the stage. If it throws, the stage says why.
    void in_stage(stage_name name, const std::function<void(runs::stage&)>& work) {
        runs::stage current{name, stage_status::completed};
        const auto start = std::chrono::steady_clock::now();
        const auto close = [&](stage_status status, std::string_view reason) {
            current.status = status;
            current.reason = redact(reason);
            current.duration_ms = std::chrono::duration_cast<std::chrono::milliseconds>(
                                      std::chrono::steady_clock::now() - start)
                                      .count();
            note(concat(name_of(name), '.', name_of(status)), current.reason);
            run.stages.push_back(current);
        };
        try {
            stop.check();
            const progress_line waiting(console(STDERR_FILENO),
                                        concat("Stage ", run.stages.size() + 1, ": ", name_of(name), "..."));
            work(current);
            close(current.status, current.reason);
        } catch (const process::cancelled&) {
            close(stage_status::cancelled, "stopped by a signal");
            throw;
        } catch (const error& problem) {
            close(runs::exit_code_for(problem.kind()) == exit_code_of(runs::run_status::blocked)
                      ? stage_status::blocked
                      : stage_status::failed,
                  problem.what());
            throw;
        } catch (const std::exception& problem) {
            close(stage_status::failed, problem.what());
            throw error(failure::internal, problem.what());
        }
    }

    void skip(stage_name name, const std::string& reason, stage_status status = stage_status::skipped) {
        in_stage(name, [&](runs::stage& stage) { stage = {name, status, reason}; });
    }

    /// Gives its id.
    std::string add_evidence(runs::stage& stage, evidence_kind kind, std::string_view summary,
                             std::optional<std::string> hash = {}) {
        run.evidence.push_back(
            {concat('E', run.evidence.size() + 1), kind, redact(summary), std::move(hash)});
        return stage.evidence.emplace_back(run.evidence.back().id);
    }

    /// Evidence with a text of its own, which is redacted already.
    std::string add_artifact(runs::stage& stage, evidence_kind kind, std::string_view summary,
                             const std::string& name, std::string text) {
        auto id = add_evidence(stage, kind, summary, sha256().add(text).hex());
        if (settings().keeps_artifacts && settings().storage == runs::storage_backend::files) {
            const auto path = "artifacts/" + name;
            artifacts_[path] = std::move(text);
            run.evidence.back().artifact = stage.artifacts.emplace_back(run.artifacts.emplace_back(path));
        }
        return id;
    }

    /// Gives where it is stored, if it is.
    std::optional<fs::path> finish(runs::run_status status) {
        run.status = status;
        runs::arrange(run.findings);
        note(concat("run.", name_of(status)), describe_outcome(run));
        if (status == runs::run_status::planned || settings().storage == runs::storage_backend::memory)
            return std::nullopt;
        note("run.persisted", run.id);
        return runs::store(project.store()).save(run, events_, artifacts_);
    }

    const runs::project project;
    const process::cancellation& stop = process::cancellation::by_signal();
    secrets::redactor redact;
    runs::run run;

private:
    std::vector<runs::event> events_;
    std::map<std::string, std::string> artifacts_;
};

} // namespace cruft::verify
