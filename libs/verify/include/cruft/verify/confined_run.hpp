#pragma once

#include <cruft/evidence/wrapped_run.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/sandbox/plan/variables.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/verify/command.hpp>

// Running what a repository asks for: in the sandbox, with few variables, and bounded in time and output.
namespace cruft::verify {

inline constexpr option no_sandbox_option{"no-sandbox", "",
                                          "Run the tests with all of your rights; the run records it"};
inline constexpr option allow_host_option{"allow-host", "NAME[:PORT]",
                                          "Let the tests reach a host, *.NAME or ADDRESS:PORT"};
inline constexpr option allow_read_option{"allow-read", "PATH", "Let them read PATH"};
inline constexpr option allow_write_option{"allow-write", "PATH", "Let them write PATH"};
inline constexpr option allow_env_option{"allow-env", "NAME[=VALUE]", "Pass a variable on to them"};

inline std::vector<option> with_test_options(std::vector<option> own) {
    own.insert(own.end(), {allow_host_option, allow_read_option, allow_write_option, allow_env_option,
                           no_sandbox_option});
    return with_run_options(std::move(own));
}

/// What the sandbox is to allow.
struct confinement_settings {
    bool is_on = true;
    fs::path project{}; ///< Empty for cruft-wrap's own choice.
    sandbox::grants granted{};
    bool removes_links_out = false;
    bool watches_reads = false;
    strings variables{}; ///< As NAME=VALUE.
    strings upstream{};  ///< Variables for cruft-wrap's proxy alone.

    bool reaches_hosts() const { return !granted.hosts.empty(); }
};

inline confinement_settings confinement_of(const arguments& args, recording& work) {
    confinement_settings confinement{.is_on = !args.has(no_sandbox_option)};
    work.run.request.is_sandboxed = confinement.is_on;
    for (const auto& host : args.values(allow_host_option))
        confinement.granted.hosts.push_back(sandbox::host_rule(host));
    for (const auto& path : args.values(allow_read_option))
        confinement.granted.read.push_back(existing_path(path));
    for (const auto& path : args.values(allow_write_option))
        confinement.granted.write.push_back(existing_path(path));
    for (const auto& entry : args.values(allow_env_option)) {
        const auto value =
            contains(entry, "=") ? std::optional<std::string>(after(entry, "=")) : variable(entry.c_str());
        if (!value)
            continue;
        confinement.variables.push_back(concat(before(entry, "="), '=', *value));
        work.learn_variable(before(entry, "="), *value);
    }
    return confinement;
}

/// Not in a folder of PATH that is relative, or a shim.
inline std::optional<fs::path> system_program(const std::string& name) {
    return process::find_in(process::search_path(), name,
                            [](const fs::path& path) { return path.is_absolute() && !shim::is_shim(path); });
}

struct confined_result {
    evidence::wrapped_run ran;
    std::string log; ///< Both streams, redacted.
};

inline constexpr std::size_t max_stream_bytes = 200'000;

namespace detail {

/// Cut at line ends, so that no half of a secret is left.
inline std::string readable(const process::stream_text& text) {
    if (!text.is_cut())
        return text.head + text.tail;
    return concat(text.head.substr(0, text.head.rfind('\n') + 1), "[cut: the stream had ", text.total,
                  " bytes]\n", after(text.tail, "\n"));
}

inline environment variables_for(const confinement_settings& confinement) {
    auto variables = shim::without_shims(environment::current());
    variables.unset_if([&](std::string_view name) {
        const bool is_for_network =
            sandbox::is_proxy_variable(name) || includes(sandbox::certificate_variables, name);
        return !(is_for_network && confinement.reaches_hosts()) &&
               !is_one_of(name, {"PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "HOME", "PYTHONHASHSEED",
                                 "SOURCE_DATE_EPOCH", "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "GOROOT",
                                 "CRUFT_SANDBOX_LANDLOCK_ABI"});
    });
    for (const auto* list : {&confinement.upstream, &confinement.variables})
        for (const auto& entry : *list)
            variables.set(before(entry, "="), after(entry, "="));
    return variables;
}

} // namespace detail

inline confined_result run_confined(recording& work, confinement_settings confinement,
                                    process::launch command, std::uint32_t timeout_ms,
                                    std::function<void(int, std::string_view)> on_output = {}) {
    strings fixed{"CI=true", "NO_COLOR=1", "CRUFT_RUN_ID=" + work.run.id, "PYTHONDONTWRITEBYTECODE=1"};
    for (const auto* list : {&manager_traits::every<&manager_traits::traits::quiet_variables>(),
                             &manager_traits::every<&manager_traits::traits::no_fetch_variables>()})
        fixed.insert(fixed.end(), list->begin(), list->end());
    confinement.variables.insert(confinement.variables.begin(), fixed.begin(), fixed.end());
    command.variables = detail::variables_for(confinement);
    sandbox::request confined{.chosen = sandbox::profile::workspace,
                              .granted = confinement.granted,
                              .project = confinement.project,
                              .watches_reads = confinement.watches_reads,
                              .removes_links_out = confinement.removes_links_out};
    confined.granted.variables = {"PYTHONHASHSEED", "SOURCE_DATE_EPOCH"};
    for (const auto& entry : confinement.variables)
        confined.granted.variables.emplace_back(before(entry, "="));
    confined_result result{evidence::run_wrapped(confinement.is_on ? std::optional(confined) : std::nullopt,
                                                 command,
                                                 {std::chrono::milliseconds(timeout_ms), max_stream_bytes / 2,
                                                  max_stream_bytes / 2, &work.stop, std::move(on_output)})};
    for (const auto* stream : {&result.ran.printed.output, &result.ran.printed.errors})
        result.log += work.redact(detail::readable(*stream));
    return result;
}

/// The end of a failed command's output, on stderr.
inline void show_log(const invocation& call, std::string_view log, bool has_failed) {
    const auto level = runs::detail_of(call.args);
    auto lines = split(trim(log), '\n');
    const bool is_verbose = level == runs::detail_level::verbose;
    if (trim(log).empty() || !(is_verbose || (level == runs::detail_level::normal && has_failed)))
        return;
    // A manager names the cause first, and a test runner last.
    if (constexpr std::ptrdiff_t first = 10, last = 30; !is_verbose && std::ssize(lines) > first + last + 1)
        lines.insert(lines.erase(lines.begin() + first, lines.end() - last), "[--verbose shows the rest]");
    call.err.progress();
    for (const auto line : lines)
        call.err.line(styled{tone::faint, "| "}, replace_all(without_suffix(line, "\r"), "\t", "    "));
}

} // namespace cruft::verify
