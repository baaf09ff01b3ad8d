#pragma once

#include "options.hpp"
#include "turn.hpp"

#include <cruft/evidence/audit_log.hpp>
#include <cruft/locked/notices.hpp>
#include <cruft/sandbox/profiles.hpp>
#include <cruft/shim/refresh.hpp>
#include <cruft/trust/install/installation.hpp>
#include <cruft/trust/report/printer.hpp>
#include <cruft/trust/report/public_report.hpp>

namespace cruft::trust_tool {

/// One `cruft-trust install`. The manager keeps stdout to itself, so the report goes to stderr; with --json
/// it is the other way round.
class install_run {
public:
    install_run(const invocation& call, const packages::manager& used_manager,
                const packages::install_command& command)
        : call_(call), manager_(used_manager),
          enforced_(enforcement_of(call.args)), record_{"cruft trust install", call.args.operands()},
          log_(call.args.value(log_option), call.args.has(record_option)) {
        if (call.args.has(policy_option))
            record_.profile = enforced_.chosen;
        record_.resolved_binary = command.program();
        record_.manager = {std::string(used_manager.name()), command.version()};
    }

    /// No run can change a package.json meanwhile. Only the manager can tell where its root is, so a project
    /// elsewhere is read twice.
    int run_in_turn(const packages::install_command& command) {
        sandbox::manifest_turn turn;
        const auto prepare_in_turn = [&](const fs::path& root) {
            if (enforced_.blocks_anything())
                take_turn(turn, root);
            return command.as_installer(packages::install_target::project);
        };
        return run([&] {
            auto job = prepare_in_turn(fs::current_path());
            const auto& request = job->request();
            if (request.is_in_project() && !is_within(fs::current_path(), request.project.root))
                return prepare_in_turn(request.project.root);
            return job;
        });
    }

    /// Judges and installs what `prepare` gives. That is called again if what a killed install left had to be
    /// taken back first, which may change the manifests.
    int run(const std::function<std::unique_ptr<packages::installer>()>& prepare) {
        auto job = prepare();
        if (!job->request().is_dry_run && !job->request().only_rebuilds &&
            trust::unfinished_install::take_back(job->request())) {
            call_.err.line(call_.tool,
                           ": an earlier install here was killed; what it had begun is taken back first");
            job = prepare();
        }
        try {
            require_sandbox();
            auto judged = judge(*job);
            if (enforced_.chosen == policy::profile::locked && judged.has_taken_young_release)
                if (auto older = prepare(); auto second = judge_older(*older))
                    return install(*older, *second);
            if (enforced_.chosen == policy::profile::locked)
                advise_on_young_releases(judged.result, job->request());
            return install(*job, judged);
        } catch (const error& problem) {
            record_.refusal = problem;
            write_record(nullptr);
            throw;
        }
    }

private:
    void require_sandbox() const {
        if (!enforced_.confines)
            return;
        process::sibling("cruft-wrap");
        sandbox::require(sandbox::profile::install_script);
    }

    trust::install_options options() const {
        return {.advisories = sources_of(call_.args),
                .enforced = enforced_,
                .min_age = age_of(call_.args, min_age_option, trust::default_min_age),
                .allows_unchecked = call_.args.has(allow_unchecked_option)};
    }

    /// No older release is to be had.
    void advise_on_young_releases(trust::report& result, const packages::install_request& request) const {
        if (request.target == packages::install_target::tool)
            return;
        strings words{"cruft-trust", "install", "--policy", "locked",
                      "--min-age",   "0",       "--",       std::string(manager_.name())};
        words.insert(words.end(), call_.args.operands().begin() + 1, call_.args.operands().end());
        for (auto& each : result.risks)
            if (each.kind == policy::risk_kind::young_release)
                each.next_action =
                    "wait, or if you know the release: " + secrets::redactor()(shell_command(words));
    }

    /// Nothing if only a young release fits. The first judgement then names it.
    std::optional<trust::judged_install> judge_older(packages::installer& job) const try {
        job.take_only_older(options().min_age);
        return trust::judge_install(manager_, job, options());
    } catch (const packages::resolution_failure&) {
        return std::nullopt;
    }

    trust::judged_install judge(const packages::installer& job) const {
        try {
            const progress_line waiting(call_.err, "Judging the install...");
            return trust::judge_install(manager_, job, options());
        } catch (const packages::resolution_failure& problem) {
            const secrets::redactor redact;
            for (const auto line : split(trim(problem.output), '\n'))
                call_.err.line(redact(line));
            throw;
        }
    }

    int install(const packages::installer& job, trust::judged_install& judged) {
        const bool is_verbose = call_.args.has(verbose_option);
        record_.refusal = objection_to(judged.result, call_.args);
        if (!call_.wants_json()) {
            const trust::public_report beforehand(judged.result);
            const trust::report_printer printer(call_.err, beforehand, is_verbose);
            call_.args.has(brief_option) && !record_.refusal ? printer.print_briefly() : printer.print();
        }
        const bool goes_ahead = !record_.refusal;
        if (goes_ahead) {
            // A fetched tool keeps stdout for itself.
            const bool keeps_stdout =
                call_.wants_json() || job.request().target == packages::install_target::tool;
            const shim::path_watch commands;
            record_.ended = trust::installation(job, judged).run(keeps_stdout ? STDERR_FILENO : -1);
            commands.refresh_after_manager(call_.err, job.request().is_global());
            if (judged.result.is_blocked())
                record_.refusal = objection_to(judged.result, call_.args);
            else if (judged.result.has_stopped_manager())
                record_.refusal =
                    trust::manager_fence::objection(manager_.name(), judged.result.install->refused_changes);
        }
        const trust::public_report result(std::move(judged.result));
        if (goes_ahead && !call_.wants_json() && !is_uneventful(*result))
            trust::report_printer(call_.err, result, is_verbose).print_install_outcome();
        if (goes_ahead)
            tell_of_refused_changes(*result);
        if (record_.refusal || !record_.ended.value().succeeded())
            tell_of_requests(job.request());
        write_record(&result);
        if (call_.wants_json())
            call_.print(json_document(call_.tool, result));
        return record_.refusal ? stop_for(*record_.refusal, call_) : process::pass_on(record_.ended.value());
    }

    /// Under `locked` each script has been approved, so a shim does not list those that have simply run.
    bool is_uneventful(const trust::report& result) const {
        if (enforced_.chosen != policy::profile::locked || !call_.args.has(brief_option) ||
            call_.args.has(verbose_option) || record_.refusal || result.scripts.empty())
            return false;
        strings withheld;
        for (const auto& script : result.scripts) {
            if (script.exit_code != 0 || !script.sandboxed || !script.sandboxed->is_empty())
                return false;
            withheld.insert(withheld.end(), script.sandboxed->withheld.begin(),
                            script.sandboxed->withheld.end());
        }
        return locked::newly_told(result.root, "withheld from scripts", withheld).empty();
    }

    void tell_of_requests(const packages::install_request& request) const {
        const auto& root = request.project.root;
        std::string problem;
        if (enforced_.confines && request.is_in_project() && !call_.wants_json() &&
            !locked::has_accepted(locked::load_users_grants(), root,
                                  locked::readable_requests(root, problem)))
            call_.err.line(locked::advice_to_accept);
    }

    void tell_of_refused_changes(const trust::report& result) const {
        const auto& refused = result.install.value().refused_changes;
        if (result.has_stopped_manager())
            call_.err.line(call_.tool, ": ",
                           trust::manager_fence::objection(manager_.name(), refused).what());
        else if (!refused.empty())
            call_.err.line(call_.tool, ": ", manager_.name(), " was kept from changing ", join_some(refused),
                           ", which no install needs, and went on without.");
    }

    void write_record(const trust::public_report* result) {
        if (!log_)
            return;
        auto enforced = enforced_;
        enforced.chosen = std::max(enforced.chosen, policy::profile::ci);
        record_.controls = result != nullptr ? controls_of_install(enforced, !(*result)->lacks_advisories())
                                             : policy::refused_controls("the install was not judged");
        auto line = audit_line(record_, [&](auto field) {
            if (result != nullptr)
                result->findings(field);
        });
        if (const auto problem = log_.append(std::move(line)))
            call_.err.line(call_.tool, ": ", *problem);
    }

    const invocation& call_;
    const packages::manager& manager_;
    policy::enforcement enforced_;
    evidence::audit_record record_;
    evidence::audit_sink log_;
};

} // namespace cruft::trust_tool
