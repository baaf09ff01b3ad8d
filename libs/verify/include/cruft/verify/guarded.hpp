#pragma once

#include <cruft/evidence/wrapped_run.hpp>
#include <cruft/sandbox/variables.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/verify/command.hpp>

// Running what a repository asks for: in the sandbox, with few variables, and bounded in time and output.
namespace cruft::verify {

inline constexpr option no_sandbox_option{"no-sandbox", "",
                                          "Run the tests with all of your rights; the run records it"};
inline constexpr auto grant_options = std::to_array<option>({
    {"allow-host", "NAME[:PORT]", "Let the tests reach a host, *.NAME or ADDRESS:PORT"},
    {"allow-read", "PATH", "Let them read PATH"},
    {"allow-write", "PATH", "Let them write PATH"},
    {"allow-env", "NAME[=VALUE]", "Pass a variable on to them"},
});

inline std::vector<option> with_test_options(std::vector<option> own) {
    own.insert(own.end(), grant_options.begin(), grant_options.end());
    own.push_back(no_sandbox_option);
    return with_run_options(std::move(own));
}

/// What the sandbox is to allow.
struct guard {
    bool is_on = true;
    fs::path project{};  ///< Empty for cruft-wrap's own choice.
    strings grants{};    ///< Options of cruft-wrap.
    strings variables{}; ///< As NAME=VALUE.
    strings upstream{};  ///< Variables for cruft-wrap's proxy alone.
    bool reaches_hosts = false;

    void grant(std::string_view name, std::string_view value) {
        grants.push_back(concat("--", name, '=', value));
    }
};

inline guard guard_of(const arguments& args, recording& work) {
    guard terms{.is_on = !args.has(no_sandbox_option), .reaches_hosts = args.has(grant_options.front())};
    work.run.request.is_sandboxed = terms.is_on;
    for (const auto& each : grant_options)
        for (const auto& value : args.values(each)) {
            if (each.name == "allow-host")
                sandbox::host_rule(value);
            if (each.name != "allow-env") {
                terms.grant(each.name, each.value == "PATH" ? existing_path(value).native() : value);
            } else if (const auto given = contains(value, "=") ? std::optional<std::string>(after(value, "="))
                                                               : variable(value.c_str())) {
                terms.variables.push_back(concat(before(value, "="), '=', *given));
                work.learn_variable(before(value, "="), *given);
            }
        }
    return terms;
}

/// Not in a folder of PATH that is relative, or a shim.
inline std::optional<fs::path> system_program(const std::string& name) {
    return process::find_in(process::search_path(), name,
                            [](const fs::path& path) { return path.is_absolute() && !shim::is_shim(path); });
}

struct guarded_result {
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

inline environment variables_for(const guard& terms) {
    auto variables = shim::without_shims(environment::current());
    variables.unset_if([&](std::string_view name) {
        const bool is_for_network =
            sandbox::is_proxy_variable(name) || includes(sandbox::certificate_variables, name);
        return !(is_for_network && terms.reaches_hosts) &&
               !is_one_of(name, {"PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "HOME", "PYTHONHASHSEED",
                                 "SOURCE_DATE_EPOCH", "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "GOROOT",
                                 "CRUFT_SANDBOX_LANDLOCK_ABI"});
    });
    for (const auto* list : {&terms.upstream, &terms.variables})
        for (const auto& entry : *list)
            variables.set(before(entry, "="), after(entry, "="));
    return variables;
}

} // namespace detail

inline guarded_result run_guarded(recording& work, guard terms, process::launch command,
                                  std::uint32_t timeout_ms,
                                  std::function<void(int, std::string_view)> on_output = {}) {
    // npx and corepack would download what is missing.
    terms.variables.insert(terms.variables.begin(),
                           {"CI=true", "NO_COLOR=1", "CRUFT_RUN_ID=" + work.run.id, "npm_config_yes=false",
                            "npm_config_update_notifier=false", "COREPACK_ENABLE_NETWORK=0",
                            "PYTHONDONTWRITEBYTECODE=1"});
    command.variables = detail::variables_for(terms);
    strings options;
    if (terms.is_on) {
        options = terms.grants;
        options.insert(options.end(), {"--sandbox=workspace", "--allow-env=PYTHONHASHSEED",
                                       "--allow-env=SOURCE_DATE_EPOCH"});
        if (!terms.project.empty())
            options.push_back(concat("--project=", terms.project));
        for (const auto& entry : terms.variables)
            options.push_back(concat("--allow-env=", before(entry, "=")));
    }
    guarded_result result{evidence::run_wrapped(options, command,
                                                {std::chrono::milliseconds(timeout_ms), max_stream_bytes / 2,
                                                 max_stream_bytes / 2, &work.stop, std::move(on_output)})};
    for (const auto* stream : {&result.ran.printed.output, &result.ran.printed.errors})
        result.log += work.redact(detail::readable(*stream));
    return result;
}

/// The end of a failed command's output, on stderr.
inline void show_log(const invocation& call, std::string_view log, bool has_failed) {
    const auto level = runs::detail_of(call.args);
    const auto lines = split(trim(log), '\n');
    const std::size_t most = level == runs::detail_level::verbose                ? SIZE_MAX
                             : level == runs::detail_level::normal && has_failed ? 40
                                                                                 : 0;
    for (const auto line : std::span(lines).last(trim(log).empty() ? 0 : std::min(lines.size(), most)))
        call.err.line(styled{tone::faint, "| "}, replace_all(without_suffix(line, "\r"), "\t", "    "));
}

} // namespace cruft::verify
