#pragma once

#include <cruft/verify/credential_findings.hpp>
#include <cruft/verify/suites/runners.hpp>
#include <cruft/verify/suites/toolchains.hpp>
#include <cruft/verify/test_output/reader.hpp>

namespace cruft::verify {

using runs::test_status;

struct suite_verdict {
    test_status status;
    std::string reason;
};

namespace detail {

/// A program that retries a denied connection may fail or hang without a word on it.
inline std::string note_on_hosts(const std::vector<sandbox::denial>& denied) {
    const auto hosts = sandbox::targets_of(denied, sandbox::access::network);
    strings options;
    for (const auto& host : sandbox::host_grants_for(denied))
        options.push_back(sandbox::remedy{"allow-host", host}.text());
    if (hosts.empty())
        return {};
    return concat("; the sandbox denied network ", join_some(hosts),
                  options.empty() ? "" : concat(" (", join(options, " "), ')'));
}

/// For a command that ran to its end. A pass needs a count above zero.
inline suite_verdict judge_output(const evidence::wrapped_run& ran, const test_output& read) {
    const auto& ended = ran.printed.ended;
    const auto counts = read.counts();
    const bool ran_none = counts.passed + counts.failed == 0;
    if (ended.succeeded() && ran_none) {
        if ((read.has_counts() || read.found_none) && !read.has_uncounted_passes)
            return {test_status::blocked, "no test ran"};
        return {test_status::no_summary, "exited 0 and printed no summary of tests"};
    }
    if (ran_none && read.found_none && counts.skipped == 0)
        return {test_status::blocked, "no test ran"};
    if (ended.succeeded() && counts.failed == 0)
        return {test_status::passed, describe(counts)};
    return {test_status::failed,
            concat(describe(counts),
                   counts.failed == 0 ? concat(", and exit status ", ended.shell_status()) : "",
                   note_on_hosts(ran.seen.denied))};
}

/// node:test also runs files that check things without declaring a test. Its output does not tell those from
/// a file whose tests are all gone.
inline bool is_asserting_script(const subject& what, const std::string& name) {
    const auto file = real_path(normal_path(name, what.target));
    const auto text = file && is_within(*file, what.base) ? read_head(*file, 1U << 20) : "";
    return !contains(text, "node:test") &&
           std::ranges::any_of(std::array{"assert", "expect", "throw", "process.exit"},
                               [&](const char* word) { return contains(text, word); });
}

} // namespace detail

/// What an ended command and its output amount to.
inline suite_verdict judge_suite(const evidence::wrapped_run& ran, const test_output& read) {
    using ending = process::outcome::ending;
    const auto& ended = ran.printed.ended;
    const auto counts = read.counts();
    if (ended.how == ending::refused)
        return {test_status::blocked,
                concat(ended.cause_text(), "; --no-sandbox runs the tests without one")};
    if (ended.how == ending::timed_out)
        return {counts.failed > 0 ? test_status::failed : test_status::blocked,
                concat("timed out", detail::note_on_hosts(ran.seen.denied),
                       "; raise --timeout or tests.timeoutMs")};
    auto protected_paths = ran.seen.tampered;
    for (const auto& each : ran.seen.denied)
        if (each.is_protected)
            protected_paths.push_back(each.target);
    if (!protected_paths.empty())
        return {test_status::failed, "the tests went for protected paths: " + join_some(protected_paths)};
    const bool lacks_runner = read.lacks_runner || ended.shell_status() == exit_code_of(failure::not_found);
    if (ended.how == ending::not_started || (counts.passed + counts.failed == 0 && lacks_runner))
        return {test_status::blocked,
                "the runner is not installed, or lies where the sandbox cannot read it"};
    if (read.lacks_module && !ended.succeeded())
        return {test_status::blocked, "the project's dependencies are not installed"};
    return detail::judge_output(ran, read);
}

/// cruft-test requires the tests to run. A review requires a ref to have tests if its base has.
enum class test_requirement { none, to_exist, to_run };

class test_runner {
public:
    test_runner(const invocation& call, recording& work, const subject& what,
                confinement_settings confinement)
        : call_(call), work_(work), what_(what), confinement_(std::move(confinement)) {
        if (confinement_.project.empty() && runs::root_around(what.target) == what.base)
            confinement_.project = what.base;
        if (work.settings().network == runs::test_network::allowed)
            confinement_.granted.hosts.push_back(sandbox::destination::every_public_host());
    }

    void run_stage(const std::vector<suite>& suites, test_requirement asked) {
        work_.in_stage(stage_name::tests, [&](runs::stage& stage) {
            auto& summary = work_.run.tests;
            summary.reason = asked == test_requirement::to_exist
                                 ? "the merge base has a test suite, and this has none"
                                 : "no test suite was found; name one in tests.commandOverride";
            strings reasons;
            for (const auto& each : suites) {
                summary.reason = "cancelled";
                const auto result = call_.args.has(plan_option) ? planned(each) : run(each, stage);
                reasons.push_back(concat(shell_command(result.command), each.folder.empty() ? "" : " in ",
                                         each.folder, ": ", result.reason));
                add(result);
                summary.reason = join(reasons, "; ");
            }
            stage.reason =
                summary.reason + (confinement_.is_on || suites.empty() ? "" : "; without a sandbox");
            stage.status = call_.args.has(plan_option) ? stage_status::planned : status_of_stage(asked);
        });
    }

private:
    stage_status status_of_stage(test_requirement asked) const {
        const auto& suites = work_.run.tests.suites;
        const auto blocked = std::ranges::count(suites, test_status::blocked, &runs::suite_result::status);
        if (suites.empty())
            return asked == test_requirement::none ? stage_status::skipped : stage_status::blocked;
        if (blocked == 0)
            return stage_status::completed;
        if (asked != test_requirement::to_run && work_.settings().blocked_tests == runs::on_blocked::ignore)
            return blocked == std::ssize(suites) ? stage_status::skipped : stage_status::completed;
        return blocked == std::ssize(suites) ? stage_status::blocked : stage_status::partial;
    }

    void add(const runs::suite_result& result) {
        auto& summary = work_.run.tests;
        auto counts = summary.counts;
        counts += result.counts;
        if (summary.suites.empty() || result.status > summary.status)
            static_cast<runs::suite_result&>(summary) = result;
        summary.counts = counts;
        summary.suites.push_back(result);
    }

    runs::suite_result planned(const suite& each) const {
        return {.runner = each.name,
                .command = work_.redact(each.command),
                .folder = each.folder.empty() ? "." : each.folder.native(),
                .reason = work_.redact(each.obstacle.value_or("would run"))};
    }

    runs::suite_result run(const suite& each, runs::stage& stage) {
        auto result = planned(each);
        result.status = test_status::blocked;
        const subject own{what_.base, normal_path(each.folder, what_.target)};
        auto command = each.obstacle
                           ? std::nullopt
                           : locate_runner(own, fit_for_sandbox(each.command, own.target, own.base));
        if (!command) {
            const auto& program = each.command.front();
            const bool is_tool_runner = program == manager_traits::default_manager().tool_runner;
            if (!each.obstacle)
                result.reason = concat(is_tool_runner ? concat("what ", program, " names") : program,
                                       " is not installed");
            return result;
        }
        command->directory = own.target;
        work_.note("tests.started", shell_command(result.command));
        std::array<summary_reader, 2> readers;
        auto confinement = each.is_go() ? confinement_for_go(work_, what_, confinement_) : confinement_;
        confinement.watches_reads = true;
        // A suite in a subfolder may use the runner that is installed above it.
        if (confinement.project.empty() && !each.folder.empty())
            confinement.project = what_.target;
        const auto done =
            run_confined(work_, confinement, *command, work_.settings().test_timeout_ms,
                         [&](int stream, std::string_view piece) { readers.at(stream - 1).feed(piece); });
        auto read = readers[0].finish();
        read += readers[1].finish();
        read.lacks_module = read.lacks_module && awaits_install(own);
        read.has_uncounted_passes |= std::ranges::any_of(read.plain_files, [&](const std::string& name) {
            return detail::is_asserting_script(own, name);
        });

        const auto& ended = done.ran.printed.ended;
        const auto verdict = judge_suite(done.ran, read);
        result.status = verdict.status;
        result.reason = work_.redact(verdict.reason);
        result.counts = read.counts();
        result.timed_out = ended.how == process::outcome::ending::timed_out;
        if (ended.how == process::outcome::ending::exited || ended.how == process::outcome::ending::signalled)
            result.exit_code = ended.shell_status();
        result.network = done.ran.network_enforced ? policy::level::enforced : policy::level::not_available;
        for (const auto& denial : done.ran.seen.denied)
            if (denial.kind != sandbox::access::read || denial.is_credential)
                result.denied.push_back(work_.redact(concat(name_of(denial.kind), ' ', denial.target)));
        result.evidence = {
            work_.add_artifact(stage, evidence_kind::command,
                               concat(shell_command(result.command), " gave ", ended.shell_status()),
                               concat("tests-", work_.run.tests.suites.size() + 1, ".log"), done.log)};
        report_credential_access(done.ran.seen, result, own);
        show_log(call_, done.log, result.status > test_status::no_summary);
        return result;
    }

    void report_credential_access(const sandbox::observations& seen, const runs::suite_result& result,
                                  const subject& own) {
        const auto reaches = reaches_for_credentials(work_, "the tests", result.command, seen);
        const auto folder =
            own.target == own.base ? "" : concat(own.target.lexically_relative(own.base), '/');
        for (auto& each : runs::findings_of(reaches, folder, "cruft-test"))
            work_.run.findings.emplace_back(std::move(each)).evidence = result.evidence;
    }

    const invocation& call_;
    recording& work_;
    const subject& what_;
    confinement_settings confinement_;
};

/// Gives the suites.
inline std::vector<suite> capabilities_stage(recording& work, const subject& what,
                                             const scan::listing& files) {
    std::vector<suite> suites;
    work.in_stage(stage_name::capabilities, [&](runs::stage& stage) {
        const suite_finder finder(what.base, what.target, files.files);
        suites = finder.find(work.settings());
        const auto& map = work.run.capabilities = finder.capabilities(suites);
        stage.reason = concat(map.languages.empty() ? "no known language" : join(map.languages, ", "), "; ",
                              suites.empty() ? "no test runner" : "tests by " + join(map.test_runners, ", "));
        work.add_evidence(stage, evidence_kind::listing, counted(files.files.size(), "file") + " listed");
    });
    return suites;
}

} // namespace cruft::verify
