#pragma once

#include "options.hpp"

#include <cruft/evidence/audit_log.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/trust/describe.hpp>
#include <cruft/trust/install.hpp>

namespace cruft::trust_tool {

inline npm::install_request request_of(const strings& argv) {
    if (!is_one_of(fs::path(argv.front()).filename().native(), {"npm", "npm-cli.js"}))
        throw error(failure::usage,
                    "the command must be an npm install, as in: cruft-trust install -- npm install");
    const auto program = shim::real_program(argv.front());
    if (!program || !is_file(*program))
        throw process::start_failure(argv.front(), ENOENT);
    return npm::understand_install(*program, {argv.begin() + 1, argv.end()});
}

inline void append_record(const journal& log, evidence::audit_record record, const trust::report* result) {
    const bool is_enforced = result != nullptr && result->enforcing;
    const auto is_unchecked = [](const trust::check& done) {
        return done.name == policy::check_name::advisories && leaves_gap(done.status);
    };
    record.controls =
        is_enforced ? policy::controls_of_enforced_install(std::ranges::none_of(result->checks, is_unchecked))
                    : controls_of(policy::profile::ci);
    auto line = to_json(record);
    if (result != nullptr) {
        line["risks"] = risks_json(*result);
        line["lifecycle_script_facts"] = scripts_json(*result);
    }
    log.append(json_line(std::move(line)));
}

inline trust::judged_install judge(const invocation& call, const npm::install_request& request) {
    trust::install_options options{{sources_of(call.args), call.args.has(enforce_option)}};
    options.least_age = age_of(call.args, min_age_option, options.least_age);
    call.err.progress("Judging the install...");
    try {
        auto judged = trust::judge_install(request, options);
        call.err.progress();
        return judged;
    } catch (const npm::resolution_failure& problem) {
        call.err.progress();
        const secrets::redactor redact;
        for (const auto line : split(trim(problem.output), '\n'))
            call.err.line(redact(line));
        throw;
    } catch (...) {
        call.err.progress();
        throw;
    }
}

/// npm keeps stdout to itself, so the report goes to stderr; with --json it is the other way round.
inline int install(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the npm command, as in: cruft-trust install -- npm install");
    const auto log_path = call.args.value(log_option);
    const auto log = log_path ? std::optional<journal>(*log_path) : std::nullopt;
    const auto request = request_of(call.args.operands());
    evidence::audit_record record{"cruft trust install",
                                  call.args.operands(),
                                  request.npm.program(),
                                  {{"npm", npm::version_of(request.npm.program())}}};
    std::optional<trust::judged_install> judged;
    try {
        judged = judge(call, request);
    } catch (const error& problem) {
        record.refusal = problem;
        if (log)
            append_record(*log, record, nullptr);
        throw;
    }

    auto& result = judged->result;
    const trust::report_printer printer(call.err, result, call.args.has(verbose_option), request.is_global());
    if (!call.wants_json())
        printer.print();
    record.refusal = objection_to(result, call.args);
    if (!record.refusal) {
        record.ended = trust::installation(request, *judged).run(call.wants_json() ? STDERR_FILENO : -1);
        if (result.is_blocked())
            record.refusal = objection_to(result, call.args);
        if (!call.wants_json())
            printer.print_aftermath();
    }
    try {
        if (log)
            append_record(*log, record, &result);
    } catch (const error& problem) {
        call.err.line(call.tool, ": ", problem.what());
    }
    if (call.wants_json())
        call.print(to_json(result));
    return record.refusal ? stop_for(*record.refusal, call) : process::pass_on(record.ended.value());
}

} // namespace cruft::trust_tool
