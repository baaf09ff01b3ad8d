#pragma once

#include <cruft/verify/guarded.hpp>
#include <cruft/verify/runners.hpp>
#include <cruft/verify/test_counts.hpp>

namespace cruft::verify {

using runs::test_status;

/// What an ended command and its summaries amount to. A pass needs a count above zero.
inline std::pair<test_status, std::string> judge_suite(const evidence::wrapped_run& ran,
                                                       const summary_reader& read) {
    using ending = process::outcome::ending;
    const auto& ended = ran.printed.ended;
    const bool ran_none = read.counts.passed + read.counts.failed == 0;
    if (ended.how == ending::refused)
        return {test_status::blocked,
                concat(ended.cause_text(), "; --no-sandbox runs the tests without one")};
    if (ended.how == ending::timed_out)
        return {test_status::blocked, "timed out; raise --timeout or tests.timeoutMs"};
    if (!ran.seen.tampered.empty())
        return {test_status::failed, "the tests went for protected paths: " + join_some(ran.seen.tampered)};
    if (ended.how == ending::not_started ||
        (ran_none && (read.lacks_runner || ended.shell_status() == exit_code_of(failure::not_found))))
        return {test_status::blocked, "the runner is not installed; install the project's dependencies"};
    if (ran_none && (read.found_none || read.counts.skipped > 0) &&
        (ended.succeeded() || read.counts.skipped == 0))
        return {test_status::blocked, "no test ran"};
    if (ran_none && ended.succeeded())
        return {test_status::blocked, "no test ran, as far as the output tells"};
    if (ended.succeeded() && read.counts.failed == 0)
        return {test_status::passed, describe(read.counts)};
    return {test_status::failed,
            concat(describe(read.counts),
                   read.counts.failed == 0 ? concat(", and exit status ", ended.shell_status()) : "")};
}

class test_runner {
public:
    test_runner(const invocation& call, recording& work, const subject& what, guard terms)
        : call_(call), work_(work), what_(what), terms_(std::move(terms)) {
        if (work.settings().network == runs::test_network::allowed)
            terms_.grants.emplace_back("--allow-public-hosts");
    }

    /// `is_required` is for cruft-test, to which finding nothing to run is a block.
    void run_stage(const std::vector<suite>& suites, bool is_required) {
        work_.in_stage(stage_name::tests, [&](runs::stage& stage) {
            auto& summary = work_.run.tests;
            summary.reason = "no test suite was found; name one in tests.commandOverride";
            strings reasons;
            for (const auto& each : suites) {
                summary.reason = "cancelled";
                const auto result = call_.args.has(plan_option) ? planned(each) : run(each, stage);
                reasons.push_back(concat(shell_command(result.command), ": ", result.reason));
                add(result);
                summary.reason = join(reasons, "; ");
            }
            stage.reason = summary.reason + (terms_.is_on || suites.empty() ? "" : "; without a sandbox");
            const bool any_blocked =
                std::ranges::count(summary.suites, test_status::blocked, &runs::suite_result::status) != 0;
            if (call_.args.has(plan_option))
                stage.status = stage_status::planned;
            else if (suites.empty() || summary.status == test_status::blocked)
                stage.status = is_required || (any_blocked &&
                                               work_.settings().blocked_tests == runs::on_blocked::blocked)
                                   ? stage_status::blocked
                                   : stage_status::skipped;
            else if (any_blocked)
                stage.status = stage_status::partial;
        });
    }

private:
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
                .reason = work_.redact(each.obstacle.value_or("would run"))};
    }

    /// The project's own copy, up to the base, before the system's.
    std::optional<fs::path> own_program(const char* folder, const std::string& name) const {
        for (auto place = what_.target; is_within(place, what_.base); place = place.parent_path()) {
            if (process::is_executable(place / folder / name))
                return place / folder / name;
            if (place == what_.base)
                break;
        }
        return std::nullopt;
    }

    std::optional<process::launch> locate(strings argv) const {
        if (argv.front() == "npx") {
            std::erase_if(argv, [](const std::string& word) {
                return is_one_of(word, {"--no", "--no-install", "--yes", "-y"});
            });
            argv.erase(argv.begin());
            const auto program = argv.empty() || contains(argv.front(), "/")
                                     ? std::nullopt
                                     : own_program("node_modules/.bin", argv.front());
            return program ? std::optional(process::launch{*program, argv}) : std::nullopt;
        }
        const auto name = argv.front();
        auto program =
            is_one_of(name, {"jest", "vitest"}) ? own_program("node_modules/.bin", name) : std::nullopt;
        for (const char* folder : {".venv/bin", "venv/bin"})
            if (!program && name.starts_with("py"))
                program = own_program(folder, name);
        if (!program)
            program = system_program(name);
        if (program || name != "pytest")
            return program ? std::optional(process::launch{*program, argv}) : std::nullopt;
        argv.insert(argv.begin(), {"python3", "-m"});
        return locate(argv);
    }

    /// Go finds its modules below the home folder, and takes long to fill an empty cache.
    guard for_go() const {
        auto terms = terms_;
        const fs::path workspace(
            std::string(before(variable("GOPATH").value_or(concat(real_home(), "/go")), ":")));
        if (const auto modules = real_path(variable("GOMODCACHE").value_or(concat(workspace, "/pkg/mod")))) {
            terms.grant("allow-read", modules->native());
            terms.variables.push_back(concat("GOMODCACHE=", *modules));
        }
        terms.variables.insert(terms.variables.begin(), {"GOTOOLCHAIN=local", "GOPROXY=off"});
        // One for each project, and none for a stranger's ref, which could poison it.
        if (work_.run.request.kind == runs::target_kind::path && variable("HOME")) {
            const auto cache =
                cache_folder() / "go-build" / sha256().add(what_.base.native()).hex().substr(0, 16);
            make_folders(cache, 0700);
            terms.grant("allow-write", cache.native());
            terms.variables.push_back(concat("GOCACHE=", cache));
        }
        return terms;
    }

    runs::suite_result run(const suite& each, runs::stage& stage) {
        auto result = planned(each);
        result.status = test_status::blocked;
        auto command = each.obstacle ? std::nullopt : locate(fit_for_sandbox(each.command, what_.base));
        if (!command) {
            if (!each.obstacle)
                result.reason =
                    concat(each.command.front() == "npx" ? "what npx names" : each.command.front(),
                           " is not installed");
            return result;
        }
        command->directory = what_.target;
        work_.note("tests.started", shell_command(result.command));
        std::array<summary_reader, 2> readers;
        const auto done =
            run_guarded(work_, each.command.front() == "go" ? for_go() : terms_, *command,
                        work_.settings().test_timeout_ms,
                        [&](int stream, std::string_view piece) { readers.at(stream - 1).feed(piece); });
        auto& [read, more] = readers;
        read.finish();
        more.finish();
        read.counts += more.counts;
        read.found_none |= more.found_none;
        read.lacks_runner |= more.lacks_runner;

        const auto& ended = done.ran.printed.ended;
        std::tie(result.status, result.reason) = judge_suite(done.ran, read);
        result.reason = work_.redact(result.reason);
        result.counts = read.counts;
        result.timed_out = ended.how == process::outcome::ending::timed_out;
        if (ended.how <= process::outcome::ending::signalled)
            result.exit_code = ended.shell_status();
        result.network = done.ran.network_enforced ? policy::level::enforced : policy::level::not_available;
        for (const auto& denial : done.ran.seen.denied)
            result.denied.push_back(work_.redact(concat(name_of(denial.kind), ' ', denial.target)));
        result.evidence = {
            work_.add_artifact(stage, evidence_kind::command,
                               concat(shell_command(result.command), " gave ", ended.shell_status()),
                               concat("tests-", work_.run.tests.suites.size() + 1, ".log"), done.log)};
        show_log(call_, done.log, result.status != test_status::passed);
        return result;
    }

    const invocation& call_;
    recording& work_;
    const subject& what_;
    guard terms_;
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
