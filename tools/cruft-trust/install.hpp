#pragma once

#include "options.hpp"

#include <cruft/evidence/audit_log.hpp>
#include <cruft/sandbox/profiles.hpp>
#include <cruft/trust/describe.hpp>
#include <cruft/trust/install.hpp>

namespace cruft::trust_tool {

/// One `cruft-trust install`. npm keeps stdout to itself, so the report goes to stderr; with --json it is the
/// other way round.
class install_run {
public:
    explicit install_run(const invocation& call)
        : call_(call), held_(terms_of(call.args)), record_{"cruft trust install", call.args.operands()},
          log_(call.args.value(log_option), call.args.has(record_option)) {
        if (call.args.has(policy_option))
            record_.profile = held_.chosen;
    }

    const policy::terms& held() const { return held_; }

    /// Judges and installs. With `npm_is_an_aside`, npm's output goes to stderr in any case.
    int run(const npm::install_request& request, bool npm_is_an_aside = false) {
        record_.resolved_binary = request.npm.program();
        record_.manager = {"npm", npm::version_of(request.npm.program())};
        try {
            require_sandbox();
            auto judged = judge(request);
            return install(request, judged, npm_is_an_aside);
        } catch (const error& problem) {
            record_.refusal = problem;
            write_record(nullptr);
            throw;
        }
    }

private:
    void require_sandbox() const {
        if (!held_.confines)
            return;
        process::sibling("cruft-wrap");
        sandbox::require(sandbox::profile::install_script);
    }

    trust::judged_install judge(const npm::install_request& request) const {
        trust::install_options options{{sources_of(call_.args), held_}};
        options.allows_unchecked = call_.args.has(allow_unchecked_option);
        options.least_age = age_of(call_.args, min_age_option, options.least_age);
        const auto clear = [](const console* err) { err->progress(); };
        call_.err.progress("Judging the install...");
        try {
            const std::unique_ptr<const console, decltype(clear)> cleared(&call_.err, clear);
            return trust::judge_install(request, options);
        } catch (const npm::resolution_failure& problem) {
            const secrets::redactor redact;
            for (const auto line : split(trim(problem.output), '\n'))
                call_.err.line(redact(line));
            throw;
        }
    }

    int install(const npm::install_request& request, trust::judged_install& judged, bool npm_is_an_aside) {
        auto& result = judged.result;
        const trust::report_printer printer(call_.err, result, call_.args.has(verbose_option));
        record_.refusal = objection_to(result, call_.args);
        if (!call_.wants_json())
            call_.args.has(brief_option) && !record_.refusal ? printer.print_briefly() : printer.print();
        if (!record_.refusal) {
            record_.ended = trust::installation(request, judged)
                                .run(call_.wants_json() || npm_is_an_aside ? STDERR_FILENO : -1);
            if (result.is_blocked())
                record_.refusal = objection_to(result, call_.args);
            if (!call_.wants_json())
                printer.print_aftermath();
        }
        write_record(&result);
        if (call_.wants_json())
            call_.print(to_json(result));
        return record_.refusal ? stop_for(*record_.refusal, call_) : process::pass_on(record_.ended.value());
    }

    void write_record(const trust::report* result) {
        if (!log_)
            return;

        auto held = held_;
        held.chosen = std::max(held.chosen, policy::profile::ci);
        record_.controls = result != nullptr ? controls_of_install(held, !result->lacks_advisories())
                                             : policy::refused_controls("the install was not judged");
        auto line = to_json(record_);
        if (result != nullptr) {
            line["risks"] = risks_json(*result);
            line["lifecycle_script_facts"] = scripts_json(*result);
        }
        if (const auto problem = log_.append(std::move(line)))
            call_.err.line(call_.tool, ": ", *problem);
    }

    const invocation& call_;
    policy::terms held_;
    evidence::audit_record record_;
    evidence::audit_sink log_;
};

} // namespace cruft::trust_tool
