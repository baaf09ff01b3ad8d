#pragma once

#include <cruft/secrets/redact.hpp>
#include <cruft/trust/report/report.hpp>

namespace cruft::trust {

/// A report as it may be shown or stored. Only this can be printed or turned into JSON, so that no caller can
/// forget to take out the credentials that addresses and scripts can hold.
class public_report {
public:
    explicit public_report(report found) : content_(std::move(found)) {
        sort();
        remove_repeats();
        redact();
    }

    const report& operator*() const { return content_; }
    const report* operator->() const { return &content_; }

    /// doc/schemas/cruft-trust.json describes them.
    static void fields(auto& self, auto field) {
        const auto& result = self.content_;
        field("project", nested{[&](auto inner) {
                  inner("root", result.root);
                  inner("lockfile", result.lockfile);
              }});
        field("enforce", result.enforced.needs_approvals);
        field("confine", result.enforced.confines);
        field("verdict", result.verdict());
        if (result.install) {
            field("changes", result.install->changes);
            field("install", result.install);
        }
        field("checks", result.checks);
        field("packages", result.packages);
        self.findings(field);
    }

    /// The fields that an audit record has too.
    void findings(auto field) const {
        std::vector<decided_risk> risks;
        for (const auto& found : content_.risks)
            risks.push_back({found, content_.blocks(found)});
        field("risks", risks);
        field("lifecycle_script_facts", content_.scripts);
    }

private:
    struct decided_risk {
        const risk& found;
        bool blocks;

        static void fields(auto& self, auto field) {
            risk::fields(self.found, field);
            field("action", self.blocks ? "block" : "proceed");
        }
    };

    static auto order_of(const risk& found) {
        return std::tuple<risk_kind, int, const std::string&, const std::optional<std::string>&,
                          const std::optional<waiver>&, const std::optional<std::string>&>(
            found.kind, -static_cast<int>(found.severity), found.subject, found.id, found.waived,
            found.approval);
    }

    void sort() {
        std::ranges::stable_sort(content_.risks, {}, order_of);
        std::ranges::stable_sort(content_.checks, {}, &check_summary::name);
        std::ranges::sort(content_.packages);
    }

    /// Says each thing once, however many copies of a package there are.
    void remove_repeats() {
        const auto is_same = [](const risk& one, const risk& other) {
            return order_of(one) == order_of(other) &&
                   (one.reason == other.reason || one.kind == risk_kind::lifecycle_script);
        };
        content_.risks.erase(std::unique(content_.risks.begin(), content_.risks.end(), is_same),
                             content_.risks.end());
        std::set<std::tuple<std::string, std::string, std::string>> listed;
        std::erase_if(content_.scripts, [&](const reported_script& script) {
            return script.outcome == script_outcome::listed &&
                   !listed.emplace(script.subject, script.event, script.command).second;
        });
    }

    void redact() {
        const secrets::redactor redacted;
        for (auto& found : content_.risks) {
            if (!found.id)
                found.reason = redacted(found.reason);
            found.next_action = redacted(found.next_action);
        }
        for (auto& done : content_.checks)
            done.reason = redacted(done.reason);
        for (auto& script : content_.scripts) {
            script.command = redacted(script.command);
            script.next_action = redacted(script.next_action);
        }
        if (!content_.install)
            return;
        for (auto& step : content_.install->changes)
            for (auto* versions : {&step.from, &step.to})
                for (auto& text : *versions)
                    text = redacted(text);
    }

    report content_;
};

} // namespace cruft::trust
