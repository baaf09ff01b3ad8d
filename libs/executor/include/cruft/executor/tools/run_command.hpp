#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/evidence/wrapped_run.hpp>
#include <cruft/executor/guards/command_sandbox.hpp>

namespace cruft::executor {

/// So that redaction sees whole what the limit would cut through.
inline constexpr std::size_t redaction_margin = 32'768;

/// Redacts, and then cuts. True if there was more.
inline bool present(const call& work, const process::stream_text& printed, std::string& text) {
    const std::string_view head = printed.head;
    // What the capture itself cut through lies beyond the limit, but could move inside it as redaction
    // shortens the rest.
    text = work.secrets.redact(
        printed.is_cut() ? head.substr(0, std::max<std::size_t>(
                                              head.rfind('\n') + 1,
                                              std::min<std::size_t>(head.size(), work.allowed.output_bytes +
                                                                                     redaction_margin / 2)))
                         : head);
    if (printed.is_cut() && !text.ends_with('\n'))
        text.resize(text.size() - std::min<std::size_t>(text.size(), 256));
    return cut_to(text, work.allowed.output_bytes) || printed.is_cut();
}

/// Not in the workspace, where an agent could put its own under an allowed name.
inline std::optional<fs::path> find_command(const host_settings& host, const std::string& name) {
    return process::find_in(process::search_path(), name, [&](const fs::path& path) {
        return path.is_absolute() && !is_within(real_path(path.parent_path()).value_or(path), host.workspace);
    });
}

struct run_command {
    strings argv{};
    std::optional<std::string> cwd{}, reason{};

    static void fields(auto& self, auto field) {
        field("argv", self.argv);
        field("cwd", self.cwd);
        field("reason", self.reason);
    }

    json::value run(call& work) const {
        if (argv.empty() ||
            std::ranges::any_of(argv, [](const std::string& word) { return includes(word, '\0'); }))
            throw refusal(fault::invalid_request, "\"argv\" must name a program, and hold no NUL");
        work.argv = work.secrets.redact(argv);
        const auto folder = work.root.enter(cwd.value_or(".")).path();
        if (work.secrets.is_sensitive(folder))
            throw refusal(fault::policy_denied, '"', cwd.value_or("."), "\" is sensitive");
        const auto started = now();
        auto [denial, printed, stopped] = attempt(work, folder);
        const bool timed_out = printed.ended.how == process::outcome::ending::timed_out;
        work.exit_code = denial ? 1 : printed.ended.shell_status();
        if (*work.exit_code != 0)
            work.failure = denial.value_or(timed_out ? "timed out" : concat("exit status ", *work.exit_code));
        const auto hosts = sandbox::targets_of(stopped, sandbox::access::network);
        if (work.failure && !hosts.empty())
            *work.failure += "; denied network " + join_some(hosts);
        std::string output, errors;
        const bool output_is_cut = present(work, printed.output, output),
                   errors_are_cut = present(work, printed.errors, errors);
        // A client may show nothing but the streams, and a program that retries in silence has said nothing.
        if (const auto note = work.failure ? note_on_hosts(work, stopped) : "";
            errors.size() + note.size() <= work.allowed.output_bytes)
            errors += note;
        const auto finished = now();
        return {{"argv", to_json(work.argv)},
                {"cwd", folder.native()},
                {"exitCode", *work.exit_code},
                {"stdout", output},
                {"stderr", denial.value_or(errors)},
                {"allowed", !denial},
                {"reason", work.secrets.redact(denial.value_or(reason.value_or("")))},
                {"durationMs", (finished - started).count()},
                {"stdoutTruncated", output_is_cut},
                {"stderrTruncated", errors_are_cut},
                {"timedOut", timed_out},
                {"denied", listed_denials(work, stopped)},
                {"startedAt", format_instant(started)},
                {"finishedAt", format_instant(finished)}};
    }

private:
    struct attempted {
        std::optional<std::string> denial{};
        process::collected printed{};
        std::vector<sandbox::denial> stopped{}; ///< By the sandbox, while the command ran.
    };

    static json::array listed_denials(const call& work, std::span<const sandbox::denial> stopped) {
        constexpr std::size_t most = 20;
        json::array listed;
        for (const auto& each : stopped.first(std::min(stopped.size(), most)))
            listed.push_back(
                json::object{{"kind", name_of(each.kind)}, {"target", work.secrets.redact(each.target)}});
        return listed;
    }

    static std::string note_on_hosts(const call& work, const std::vector<sandbox::denial>& stopped) {
        const auto hosts = sandbox::targets_of(stopped, sandbox::access::network);
        if (hosts.empty())
            return {};
        auto grants = sandbox::host_grants_for(stopped);
        std::erase_if(grants, [&](const std::string& host) { return includes(work.host.most.hosts, host); });
        const auto setting = concat(join(work.host.most.hosts, ","), work.host.most.hosts.empty() ? "" : ",",
                                    join(grants, ","));
        return work.secrets.redact(concat(
            "\ncruft-serve: the sandbox denied network ", join_some(hosts),
            grants.empty()
                ? ""
                : "; the server's operator can allow that with CREW_ALLOWED_HOSTS=" + shell_word(setting),
            '\n'));
    }

    attempted attempt(const call& work, const fs::path& folder) const {
        const auto& name = argv.front();
        if (contains(name, "/") || !includes(work.allowed.commands, name))
            return {concat("the command is not allowed; allowed are: ",
                           work.allowed.commands.empty() ? "none" : join(work.allowed.commands, ", "))};
        if (work.host.sandbox == confinement::none && !work.allowed.allows_writes)
            return {"without a sandbox nothing keeps a command from writing"};
        if (work.secrets.is_protected(work.root.path()) ||
            work.protection().forbids_work_in(work.root.path()))
            return {"the root is a protected path"};
        const auto program = find_command(work.host, name);
        if (!program)
            return {{}, {{process::outcome::ending::not_started, ENOENT}, {}, {name + ": not found\n"}}};
        const auto sandbox =
            work.host.sandbox == confinement::workspace ? std::make_unique<command_sandbox>(work) : nullptr;

        auto variables = environment::current();
        variables.unset_if([&](std::string_view variable) {
            const bool is_for_network =
                sandbox::is_proxy_variable(variable) || includes(sandbox::certificate_variables, variable);
            return !is_one_of(variable, {"PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "TZ"}) &&
                   !(is_for_network && sandbox && !work.allowed.hosts.empty());
        });
        variables.set("CI", "true");
        auto ran = evidence::run_wrapped(sandbox ? std::optional(sandbox->asked) : std::nullopt,
                                         {*program, argv, variables, folder},
                                         {std::chrono::milliseconds(work.allowed.timeout_ms),
                                          work.allowed.output_bytes + redaction_margin, 0, &work.stop});
        if (ran.printed.ended.how == process::outcome::ending::refused)
            return {work.secrets.redact(ran.printed.ended.cause_text())};
        return {{}, std::move(ran.printed), std::move(ran.seen.denied)};
    }
};

} // namespace cruft::executor
