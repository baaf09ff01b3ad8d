#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/json/record.hpp>

// What the host allows, and what a request leaves of it.
namespace cruft::executor {

enum class confinement { workspace, none };

constexpr auto names_of(confinement) {
    return name_list("workspace", "none");
}

struct permissions {
    strings commands{};
    strings hosts{};
    std::uint64_t timeout_ms = 30'000;
    std::uint32_t output_bytes = 65'536;
    bool allows_writes = true;
    bool allows_publish = false;
};

struct host_settings {
    fs::path workspace{}; ///< Free of links, as is `audit_folder`.
    fs::path audit_folder{};
    std::uint32_t audit_max_bytes = 50'000'000;
    std::uint32_t request_max_bytes = 1'000'000;
    std::uint32_t max_concurrent = 16;
    confinement sandbox = confinement::workspace;

    strings push_addresses{}; ///< If there are any, a remote's address must start with one.
    permissions most{};
};

struct request_policy {
    std::optional<strings> commands{}, denied_commands{}, hosts{};
    std::optional<std::uint32_t> timeout_seconds{}, timeout_ms{}, output_bytes{}, other_output_bytes{};
    std::optional<bool> allows_writes{}, allows_publish{};

    static void fields(auto& self, auto field) {
        field("allowedCommands", self.commands);
        field("deniedCommands", self.denied_commands);
        field("allowedHosts", self.hosts);
        field("timeoutSeconds", self.timeout_seconds);
        field("commandTimeoutMs", self.timeout_ms);
        field("outputMaxBytes", self.output_bytes);
        field("maxOutputBytes", self.other_output_bytes);
        field("allowWrites", self.allows_writes);
        field("allowPublish", self.allows_publish);
    }
};

inline permissions narrowed(const host_settings& host, const request_policy& asked) {
    if (includes(
            std::array{asked.timeout_seconds, asked.timeout_ms, asked.output_bytes, asked.other_output_bytes},
            0U))
        throw error(failure::bad_input, "a limit in \"policy\" must be above 0");
    auto left = host.most;
    std::erase_if(left.commands, [&](const std::string& name) {
        return (asked.commands && !includes(*asked.commands, name)) ||
               (asked.denied_commands && includes(*asked.denied_commands, name));
    });
    std::erase_if(left.hosts,
                  [&](const std::string& name) { return asked.hosts && !includes(*asked.hosts, name); });
    left.timeout_ms =
        std::min<std::uint64_t>({left.timeout_ms, asked.timeout_ms.value_or(UINT32_MAX),
                                 asked.timeout_seconds.value_or(UINT32_MAX) * std::uint64_t{1000}});
    left.output_bytes = std::min({left.output_bytes, asked.output_bytes.value_or(UINT32_MAX),
                                  asked.other_output_bytes.value_or(UINT32_MAX)});
    left.allows_writes = left.allows_writes && asked.allows_writes.value_or(true);
    left.allows_publish = left.allows_writes && left.allows_publish && asked.allows_publish.value_or(false);
    return left;
}

} // namespace cruft::executor
