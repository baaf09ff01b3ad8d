#pragma once

#include <cruft/core/json_reader.hpp>
#include <cruft/core/record.hpp>
#include <cruft/evidence/audit_log.hpp>

// The audit log of cruft-wrap and cruft-trust, as a person wants to see it.
namespace cruft::audit {

struct denied_access {
    sandbox::access kind{};
    std::string target{};
    bool is_credential = false;
    std::optional<std::string> by{}; ///< The package whose script it was.

    static void fields(auto& self, auto field) {
        field("kind", self.kind);
        field("target", self.target);
        field("credential", self.is_credential);
        field("package", self.by);
    }
};

struct logged_run {
    std::string started_at{};
    std::string cwd{};
    strings argv{};
    std::optional<int> exit_code{}, signal{};
    std::optional<std::string> problem{};
    std::vector<denied_access> denied{};

    static void fields(auto& self, auto field) {
        field("started_at", self.started_at);
        field("cwd", self.cwd);
        field("argv", self.argv);
        field("exit_code", self.exit_code);
        field("signal", self.signal);
        field("error", self.problem);
        field("denied", self.denied);
    }
};

inline logged_run read_logged_run(const node& root) {
    require_schema_version(root);
    const node outcome = root.required("outcome");
    logged_run found{root["started_at"].string(),
                     root["cwd"].string(),
                     root.required("argv").string_list(),
                     read_or<std::optional<int>>(outcome["exit_code"], {}),
                     read_or<std::optional<int>>(outcome["signal"], {}),
                     read_or<std::optional<std::string>>(outcome["error"], {})};
    const auto add = [&](const node& watched, const std::optional<std::string>& by) {
        for (const auto& each : sandbox::read_observations(watched).denied)
            found.denied.push_back({each.kind, each.target, each.is_credential, by});
    };
    add(root["sandbox"], std::nullopt);
    for (const node script : root["lifecycle_script_facts"].elements())
        add(script, script["subject"].string());
    return found;
}

struct log_content {
    std::vector<logged_run> runs{};
    strings damaged{}; ///< Lines that are no record, which a full disk can leave.

    void read(std::string_view text, const std::string& name) {
        std::size_t number = 0;
        for (const auto line : split(text, '\n')) {
            ++number;
            try {
                if (!trim(line).empty())
                    runs.push_back(read_logged_run(parse_json(std::string(line), name).object()));
            } catch (const error&) {
                damaged.push_back(concat(name, ':', number));
            }
        }
    }
};

/// With its rotated files, oldest first.
inline log_content read_default_log() {
    log_content content;
    for (int age = evidence::log_generations; age >= 0; --age) {
        const auto name = concat(evidence::default_log_path(), age > 0 ? concat('.', age) : "");
        content.read(read_if_present(name).value_or(""), name);
    }
    return content;
}

} // namespace cruft::audit
