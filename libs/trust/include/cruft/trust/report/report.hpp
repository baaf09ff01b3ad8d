#pragma once

#include <cruft/sandbox/report/denial.hpp>
#include <cruft/trust/checks/scripts.hpp>
#include <cruft/trust/facts/private_scopes.hpp>
#include <cruft/trust/report/changes.hpp>

// All that one run of cruft-trust found, and the verdict that follows from it.
namespace cruft::trust {

struct listed_package {
    std::string name;
    std::string version;
    source origin;
    bool is_private = false;

    auto operator<=>(const listed_package&) const = default;

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("version", self.version);
        field("source", self.origin);
        if (self.is_private)
            field("private", true);
    }
};

enum class script_outcome { listed, ran, skipped, blocked };

constexpr auto names_of(script_outcome) {
    return name_list("listed", "ran", "skipped", "blocked");
}

struct reported_script {
    std::string subject;
    std::string event;
    std::string command;
    script_outcome outcome = script_outcome::listed;
    std::optional<int> exit_code{};
    std::optional<std::int64_t> duration_ms{};
    std::optional<sandbox::observations> sandboxed{};
    std::string next_action{};   ///< The command that grants what it was denied.
    std::string approval_word{}; ///< What names its package to `cruft-trust approve`.

    static void fields(auto& self, auto field) {
        field("subject", self.subject);
        field("event", self.event);
        field("command", self.command);
        field("level",
              self.outcome == script_outcome::listed ? policy::level::advisory : policy::level::enforced);
        field("outcome", self.outcome);
        field("exit_code", self.exit_code);
        field("duration_ms", self.duration_ms);
        field("confined", self.sandboxed.has_value());
        field("next_action", unless_empty(self.next_action));
        const auto seen = self.sandboxed.value_or(sandbox::observations{.watched = false});
        sandbox::observations::fields(seen, field);
    }
};

struct reported_install {
    std::vector<change> changes;
    std::optional<int> manager_status{}; ///< Nothing if the manager was not started.
    bool blocked_late = false;           ///< It was stopped after the manager had begun.

    strings refused_changes{}; ///< The paths that the manager itself was kept from changing.

    static void fields(auto& self, auto field) {
        field("npm_exit_code", self.manager_status);
        field("blocked_late", self.blocked_late);
        field("refused_changes", self.refused_changes);
    }
};

struct report {
    std::string project_name;
    fs::path root;
    std::optional<std::string> lockfile;
    policy::enforcement enforced{};
    approval_advice advice{};
    std::vector<check_summary> checks{};
    std::vector<listed_package> packages{};
    std::vector<risk> risks{};
    std::vector<reported_script> scripts{};
    std::optional<reported_install> install{};

    void add(std::vector<risk> found) { std::ranges::move(found, std::back_inserter(risks)); }

    void add(check_result done) {
        checks.push_back(std::move(done.summary));
        add(std::move(done.risks));
    }

    void add(scripts_result done) {
        add(std::move(done.check));
        for (auto& each : done.scripts)
            scripts.push_back({std::move(each.subject), std::move(each.event), std::move(each.command)});
    }

    bool blocks(const risk& found) const { return enforced.blocks(found); }

    /// In a run that blocks nothing, what `--enforce` would block.
    bool would_block(const risk& found) const {
        return enforced.blocks_anything() ? blocks(found) : policy::blocks(policy::profile::ci, found);
    }

    /// Whether the manager has failed by itself, after it was kept from changing something.
    bool has_stopped_manager() const {
        constexpr int first_signal_status = 129, last_signal_status = 192;
        return install && !install->refused_changes.empty() && install->manager_status != 0 &&
               (install->manager_status < first_signal_status ||
                install->manager_status > last_signal_status);
    }

    bool is_blocked() const {
        return std::ranges::any_of(risks, [&](const risk& found) { return blocks(found); }) ||
               (install && install->blocked_late);
    }

    /// Whether something that this run would block on went unchecked.
    bool hides_blocking_risks() const {
        return std::ranges::any_of(checks, [&](const check_summary& each) {
            // A release that takes long to start must not stop an install.
            return leaves_gap(each.status) && gap_blocks_under(enforced.gate_profile(), each.name) &&
                   (each.name != check_name::code_running || each.status == check_status::unavailable);
        });
    }

    bool lacks_advisories() const {
        return std::ranges::any_of(checks, [](const check_summary& each) {
            return each.name == check_name::advisories && leaves_gap(each.status);
        });
    }

    policy::verdict verdict() const {
        if (is_blocked() || has_stopped_manager())
            return policy::verdict::blocked;
        if (std::ranges::any_of(checks, policy::leaves_gap, &check_summary::status))
            return policy::verdict::incomplete;
        return risks.empty() ? policy::verdict::clean : policy::verdict::risks;
    }
};

/// Each package once. One that has no version yet is not listed.
inline std::vector<listed_package> list_packages(const graph& tree, const private_scopes& private_names) {
    std::vector<listed_package> listed;
    const auto& firsts = tree.first_copies();
    for (package_id id = 1; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        const bool is_release = entry.origin == source::registry;
        if (firsts[id] == id && (!is_release || !entry.version.empty()))
            listed.push_back(
                {entry.name, entry.version, entry.origin, is_release && private_names.has(entry.name)});
    }
    return listed;
}

} // namespace cruft::trust
