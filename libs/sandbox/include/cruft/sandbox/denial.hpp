#pragma once

#include <cruft/core/document.hpp>
#include <cruft/core/json.hpp>
#include <cruft/core/quote.hpp>
#include <cruft/sandbox/address.hpp>
#include <cruft/secrets/redact.hpp>

#include <mutex>

// What a sandbox stopped.
namespace cruft::sandbox {

enum class access { network, read, write, process };

constexpr auto names_of(access) {
    return name_list("network", "read", "write", "process");
}

/// The option of cruft-wrap that would have allowed something.
struct remedy {
    std::string option;
    std::string value{};

    std::string text() const { return concat("--", option, value.empty() ? "" : ' ' + shell_word(value)); }
    bool operator==(const remedy&) const = default;
};

struct denial {
    access kind;
    std::string target;
    std::optional<remedy> allowed_by{};
    bool is_credential = false;
    bool is_protected = false; ///< A change to a protected path.
};

inline denial denied_host(const destination& wanted) {
    const bool is_web = wanted.port.value_or(80) == 80 || wanted.port == 443;
    return {access::network, wanted.text(),
            remedy{"allow-host", is_web && !wanted.address() ? wanted.host : wanted.text()}};
}

inline strings targets_of(const std::vector<denial>& denied, access kind) {
    strings targets;
    for (const auto& each : denied)
        if (each.kind == kind)
            targets.push_back(each.target);
    return targets;
}

/// The values of `--allow-host` that would have allowed the first few denied connections.
inline strings host_grants_for(const std::vector<denial>& denied) {
    constexpr std::size_t most = 5;
    strings hosts;
    for (const auto& each : denied)
        if (each.allowed_by && each.allowed_by->option == "allow-host" && hosts.size() < most)
            add_once(hosts, each.allowed_by->value);
    return hosts;
}

/// What is known of a run once it has ended.
struct observations {
    std::vector<denial> denied{};
    std::size_t unlisted = 0; ///< Denials past the limit.
    bool watched_reads = false;
    bool watched = true; ///< False where the platform does not tell of denials.
    strings tampered{};  ///< Changes that could not be refused, and were undone afterwards.
    strings killed{};    ///< Processes that had outlived the program.
    strings withheld{};  ///< Credentials in the environment that the program did not get.
    strings changed_scripts{};
    strings emptied{}; ///< The files that it went to read, and found empty.
};

inline json::value to_json(const denial& entry) {
    const secrets::redactor redact{environment()};
    const auto& allowed = entry.allowed_by;
    return {{"kind", name_of(entry.kind)},
            {"target", redact(entry.target)},
            {"credential", entry.is_credential},
            {"protected", entry.is_protected},
            {"allowed_by", allowed
                               ? json::value{{"option", allowed->option}, {"value", redact(allowed->value)}}
                               : json::value()}};
}

inline json::object to_json(const observations& seen) {
    return {{"denied", cruft::to_json(seen.denied)},
            {"denied_unlisted", seen.unlisted},
            {"denials_observed", seen.watched},
            {"reads_observed", seen.watched_reads},
            {"tampered", cruft::to_json(seen.tampered)},
            {"changed_scripts", cruft::to_json(seen.changed_scripts)},
            {"hidden_files", cruft::to_json(seen.emptied)},
            {"killed", cruft::to_json(seen.killed)},
            {"withheld_variables", cruft::to_json(seen.withheld)}};
}

inline observations read_observations(const node& stored) {
    observations seen{{},
                      parse_number<std::size_t>(stored["denied_unlisted"].text()).value_or(0),
                      stored["reads_observed"].is_true(),
                      stored["denials_observed"].is_true(),
                      stored["tampered"].string_list(),
                      stored["killed"].string_list(),
                      stored["withheld_variables"].string_list(),
                      stored["changed_scripts"].string_list(),
                      stored["hidden_files"].string_list()};
    for (const node entry : stored["denied"].elements()) {
        const node allowed = entry["allowed_by"];
        seen.denied.push_back(
            {entry["kind"].as<access>(), entry["target"].string(),
             allowed ? std::optional(remedy{allowed["option"].string(), allowed["value"].string()})
                     : std::nullopt,
             entry["credential"].is_true(), entry["protected"].is_true()});
    }
    return seen;
}

/// Collects denials from any thread, each once.
class denial_log {
public:
    void add(denial entry) {
        const std::lock_guard held(mutex_);
        if (std::ranges::any_of(denied_, [&](const denial& old) {
                return old.kind == entry.kind && old.target == entry.target;
            }))
            return;
        // Credentials have room of their own, so that a flood of other denials cannot hide them.
        if (denied_.size() < (entry.is_credential ? 2 * most : most))
            denied_.push_back(std::move(entry));
        else
            ++unlisted_;
    }

    void withdraw(const std::string& target) {
        const std::lock_guard held(mutex_);
        std::erase_if(denied_, [&](const denial& entry) { return entry.target == target; });
    }

    observations so_far() const {
        const std::lock_guard held(mutex_);
        observations seen{denied_, unlisted_};
        std::stable_partition(seen.denied.begin(), seen.denied.end(),
                              [](const denial& entry) { return entry.is_credential; });
        return seen;
    }

private:
    static constexpr std::size_t most = 200;
    mutable std::mutex mutex_;
    std::vector<denial> denied_;
    std::size_t unlisted_ = 0;
};

} // namespace cruft::sandbox
