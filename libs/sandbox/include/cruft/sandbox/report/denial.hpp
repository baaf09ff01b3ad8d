#pragma once

#include <cruft/core/formats/document.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/core/json/write.hpp>
#include <cruft/core/text/quote.hpp>
#include <cruft/sandbox/flags.hpp>
#include <cruft/sandbox/network/address.hpp>
#include <cruft/secrets/redact.hpp>
#include <functional>

#include <mutex>

// What a sandbox stopped.
namespace cruft::sandbox {

enum class access { network, read, write, process };

constexpr auto names_of(access) {
    return name_list("network", "read", "write", "process");
}

/// For a text that a program chose, and that is stored.
inline auto without_secrets(auto& text) {
    return coded(
        text, [](const std::string& plain) { return secrets::redactor(environment())(plain); },
        std::identity());
}

/// The option of cruft-wrap that would have allowed something.
struct remedy {
    std::string option;
    std::string value{};

    std::string text() const { return concat("--", option, value.empty() ? "" : ' ' + shell_word(value)); }
    bool operator==(const remedy&) const = default;

    static void fields(auto& self, auto field) {
        field("option", self.option);
        field("value", without_secrets(self.value));
    }
};

struct denial {
    access kind;
    std::string target;
    std::optional<remedy> allowed_by{};
    bool is_credential = false;
    bool is_protected = false; ///< A change to a protected path.
    bool is_minor = false;     ///< Ordinary tools try this in passing. It is not stored.
    bool is_install = false;   ///< Likewise not stored.
    bool is_only_gits = false; ///< No program but git has tried it. Likewise not stored.
    std::size_t attempts = 1;  ///< Likewise not stored.

    static constexpr bool allows_missing_fields = true; ///< Earlier releases stored fewer fields.

    static void fields(auto& self, auto field) {
        field("kind", self.kind);
        field("target", without_secrets(self.target));
        field("credential", self.is_credential);
        field("protected", self.is_protected);
        field("allowed_by", self.allowed_by);
    }
};

inline denial denied_host(const destination& wanted) {
    const bool is_web = wanted.port.value_or(80) == 80 || wanted.port == 443;
    return {access::network, wanted.text(),
            remedy{std::string(flags::allow_host_option.name),
                   is_web && !wanted.address() ? wanted.host : wanted.text()}};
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
        if (each.allowed_by && each.allowed_by->option == flags::allow_host_option.name &&
            hosts.size() < most)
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

    /// Whether the program did nothing that its user must hear of.
    bool is_empty() const {
        return denied.empty() && tampered.empty() && killed.empty() && changed_scripts.empty() &&
               emptied.empty();
    }

    static constexpr bool allows_missing_fields = true; ///< Earlier releases stored fewer fields.

    static void fields(auto& self, auto field) {
        field("denied", self.denied);
        field("denied_unlisted", self.unlisted);
        field("denials_observed", self.watched);
        field("reads_observed", self.watched_reads);
        field("tampered", self.tampered);
        field("changed_scripts", self.changed_scripts);
        field("hidden_files", self.emptied);
        field("killed", self.killed);
        field("withheld_variables", self.withheld);
    }
};

/// Collects denials from any thread, each once.
class denial_log {
public:
    /// Is called after each denial that should not wait for the end of the run: one on a credential, or any
    /// while a server is running.
    std::function<void()> on_urgent = [] {};

    void note_server() {
        const std::lock_guard lock(mutex_);
        has_server_ = true;
        if (!denied_.empty())
            on_urgent();
    }

    void add(denial entry) {
        const std::lock_guard lock(mutex_);
        for (auto& old : denied_)
            if (old.kind == entry.kind && old.target == entry.target) {
                ++old.attempts;
                old.is_only_gits = old.is_only_gits && entry.is_only_gits;
                return;
            }
        if (entry.is_credential || has_server_)
            on_urgent();
        // Credentials have room of their own, so that a flood of other denials cannot hide them.
        if (denied_.size() < (entry.is_credential ? 2 * most : most))
            denied_.push_back(std::move(entry));
        else
            ++unlisted_;
    }

    void withdraw(const std::string& target) {
        const std::lock_guard lock(mutex_);
        std::erase_if(denied_, [&](const denial& entry) { return entry.target == target; });
    }

    observations so_far() const {
        const std::lock_guard lock(mutex_);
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
    bool has_server_ = false;
};

} // namespace cruft::sandbox
