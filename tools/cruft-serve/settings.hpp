#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/executor/policy.hpp>
#include <cruft/sandbox/plan/request.hpp>

// Each option is also a variable: --workspace-root is CREW_WORKSPACE_ROOT. The option wins.
namespace cruft::serve {

inline constexpr option workspace_option{"workspace-root", "DIR", "The folder that holds the repositories"};
inline constexpr option host_option{"host", "ADDRESS", "Listen there (default 127.0.0.1)"};
inline constexpr option port_option{"port", "PORT", "Listen on it (default 4321; 0 for any)"};
inline constexpr option commands_option{"allowed-commands", "A,B",
                                        "The programs that may run (default none)"};
inline constexpr option hosts_option{"allowed-hosts", "A,B", "The hosts that they may reach (default none)"};
inline constexpr option timeout_option{"command-timeout-seconds", "N",
                                       "End a command after this time (default 30)"};
inline constexpr option output_option{"output-max-bytes", "N",
                                      "Cut each text of an answer there (default 65536)"};
inline constexpr option request_option{"request-max-bytes", "N", "Refuse a larger request (default 1000000)"};
inline constexpr option audit_option{
    "audit-dir", "DIR", "Where the audit log lies (default .crew-audit; for MCP, your state folder)"};
inline constexpr option audit_size_option{"audit-max-bytes", "N",
                                          "Rotate it at this size (default 50000000)"};
inline constexpr option sandbox_option{"sandbox", "MODE", "workspace (default), or none"};

inline constexpr option writes_option{"allow-writes", "BOOL", "false makes every tool and command read-only"};
inline constexpr option publish_option{"allow-publish", "BOOL",
                                       "false forbids pushing, whatever a request says"};
inline constexpr option publish_to_option{"publish-to", "A,B",
                                          "Push only to addresses that start so; MCP needs it to push"};
inline constexpr option concurrency_option{"max-concurrent", "N",
                                           "Commands, searches and git calls at a time (default 16)"};
inline constexpr option client_timeout_option{"client-timeout-seconds", "N",
                                              "Drop an idle or slow client after it (default 30)"};
inline constexpr option mcp_option{"mcp", "", "Speak MCP on stdin and stdout, and do not listen"};

class configuration {
public:
    explicit configuration(const arguments& args) : args_(args) {}

    std::optional<std::string> text(const option& which) const {
        return args_.has(which) ? args_.value(which) : variable(variable_of(which).c_str());
    }

    template <std::integral Number>
    Number number(const option& which, Number otherwise, Number least = 1) const {
        const auto given = text(which);
        const auto parsed = given ? parse_number<Number>(trim(*given)) : otherwise;
        if (!parsed || *parsed < least)
            throw wrong(which,
                        concat("a whole number from ", least, " to ", std::numeric_limits<Number>::max()));
        return *parsed;
    }

    std::optional<bool> flag(const option& which) const {
        const auto given = lowercase(trim(text(which).value_or("")));
        if (!is_one_of(given, {"", "true", "false", "1", "0"}))
            throw wrong(which, "true or false");
        return given.empty() ? std::nullopt : std::optional(is_one_of(given, {"true", "1"}));
    }

    strings list(const option& which) const {
        const auto given = text(which).value_or("");
        strings items;
        for (const auto item : split(given, ','))
            if (!trim(item).empty())
                items.emplace_back(trim(item));
        return items;
    }

    executor::host_settings host() const {
        executor::host_settings found;
        found.workspace = real_path(text(workspace_option).value_or("")).value_or("");
        if (!is_folder(found.workspace))
            throw wrong(workspace_option, "the folder that holds the repositories");
        const auto audit = normal_path(
            text(audit_option)
                .value_or(args_.has(mcp_option) ? state_folder().native() + "/executor" : ".crew-audit"));
        found.audit_folder = normal_path(fs::weakly_canonical(audit));
        if (is_within(found.workspace, found.audit_folder))
            throw wrong(audit_option, "a folder that does not hold the workspace");
        found.audit_max_bytes = number(audit_size_option, found.audit_max_bytes);
        found.request_max_bytes = number(request_option, found.request_max_bytes);
        found.max_concurrent = number(concurrency_option, found.max_concurrent);
        found.sandbox = choose<executor::confinement>(text(sandbox_option).value_or("workspace"), "sandbox");

        found.push_addresses = list(publish_to_option);
        found.most = {list(commands_option),
                      list(hosts_option),
                      number<std::uint16_t>(timeout_option, 30) * std::uint64_t{1000},
                      number(output_option, found.most.output_bytes),
                      flag(writes_option).value_or(true),
                      flag(publish_option).value_or(true)};
        for (const auto& name : found.most.hosts)
            sandbox::host_rule(name);
        if (std::ranges::any_of(found.most.commands,
                                [](const std::string& name) { return contains(name, "/"); }))
            throw wrong(commands_option, "names of programs on PATH, without a slash");
        return found;
    }

private:
    static std::string variable_of(const option& which) {
        std::string name = "CREW_";
        for (const char c : which.name)
            name += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
        return name;
    }

    error wrong(const option& which, std::string_view wanted) const {
        return error(failure::usage, variable_of(which), " or --", which.name, " must be ", wanted,
                     text(which) ? concat(", not \"", *text(which), '"') : "");
    }

    const arguments& args_;
};

} // namespace cruft::serve
