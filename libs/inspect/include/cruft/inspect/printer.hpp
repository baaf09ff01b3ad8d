#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/inspect/report.hpp>

// A report, for a person. The conclusion comes first.
namespace cruft::inspect {

/// Longer lists are cut, unless `everything` is set.
class report_printer {
public:
    report_printer(const console& out, const report& result, bool everything)
        : out_(out), result_(result), everything_(everything) {}

    void print() const {
        print_conclusion();
        strings quiet;
        for (const bool is_risky : {true, false})
            for (const auto& each : result_.releases) {
                if (has_risk(each) != is_risky)
                    continue;
                const auto& summary = each.summary;
                const bool is_worth_lines =
                    !each.compared.kept.empty() ||
                    (!summary.added.empty() && (summary.from || summary.via.size() < 2));
                if (is_risky || is_worth_lines || everything_ || result_.releases.size() == 1)
                    print_release(each);
                else if (summary.was_read)
                    quiet.push_back(summary.heading());
            }
        if (!quiet.empty()) {
            out_.line();
            out_.line("Also inspected: ", join_some(quiet, 5));
        }
        print_checks();
    }

private:
    static std::string label_of(const release_report& each) {
        return release{each.summary.name, each.summary.version}.label();
    }

    bool has_risk(const release_report& each) const {
        return std::ranges::count(result_.risks, label_of(each), &policy::risk::subject) != 0;
    }

    void print_conclusion() const {
        strings suspects;
        for (const auto& each : result_.risks)
            if (policy::blocks(policy::profile::ci, each))
                suspects.push_back(each.subject);
        const auto& all = result_.releases;
        const bool has_waived = std::ranges::any_of(
            all, [](const release_report& each) { return !each.summary.suspicious.empty(); });
        const auto what = all.size() == 1 ? label_of(all.front()) : counted(all.size(), "release");
        if (!suspects.empty())
            out_.line(
                styled{tone::bad, concat(join_some(suspects), suspects.size() == 1 ? " behaves" : " behave",
                                         " suspiciously.")});
        else if (all.empty())
            out_.line("No package was added or changed.");
        else if (result_.blocking_gap() != nullptr)
            out_.line(styled{tone::warning, concat(labels_where(is_incomplete).value_or(what),
                                                   " could not be inspected in full.")},
                      " Nothing suspicious was found in the rest.");
        else
            print_lack_of_findings(what, has_waived);
    }

    static bool is_incomplete(const release_report& each) {
        return !each.summary.was_read || each.summary.has_gap;
    }

    std::optional<std::string> labels_where(auto holds) const {
        strings labels;
        for (const auto& each : result_.releases)
            if (holds(each))
                labels.push_back(each.summary.version.empty() ? each.summary.name : label_of(each));
        return labels.empty() ? std::nullopt : std::optional(join_some(labels));
    }

    void print_lack_of_findings(const std::string& what, bool has_waived) const {
        const bool is_compared = labels_where([](const release_report& each) {
                                     return each.summary.from.has_value();
                                 }).has_value();
        strings sentences{concat("Nothing suspicious ", is_compared ? "is new" : "was found", " in ", what,
                                 has_waived ? ", apart from what you have waived." : ".")};
        if (const auto names =
                labels_where([](const release_report& each) { return !each.compared.kept.empty(); }))
            sentences.push_back(concat("What is doubtful in ", *names, " was in the earlier release too."));
        if (const auto names = labels_where(
                [](const release_report& each) { return !each.summary.was_run || !each.notes.empty(); }))
            sentences.push_back(concat("Not all of the code of ", *names, " was run."));
        out_.line(styled{tone::strong, join(sentences, " ")});
        out_.line(
            "That is no proof: code can hide from an inspection, and only cruft-trust looks up advisories.");
    }

    void print_lines(const strings& lines, std::string_view lead, tone style, std::size_t most) const {
        const auto shown = everything_ ? lines.size() : std::min(lines.size(), most);
        for (const auto& line : std::span(lines).first(shown))
            out_.line("  ", styled{style, padded(lead, 11)}, line);
        if (shown < lines.size())
            out_.line(styled{tone::faint, concat(padded("", 13), "and ", lines.size() - shown,
                                                 " more; --verbose lists them")});
    }

    void print_release(const release_report& each) const {
        const auto& summary = each.summary;
        out_.line();
        out_.line(styled{tone::strong, summary.heading()},
                  styled{tone::faint, summary.via.size() > (each.summary.from ? 1U : 0U)
                                          ? "  via " + join(summary.via, " > ")
                                          : ""},
                  summary.added.empty() && summary.suspicious.empty() ? ": " + summary.outcome() : "");
        print_lines(summary.suspicious, "suspicious", tone::bad, 8);
        std::string next_action;
        for (const auto& found : result_.risks) {
            if (found.subject == label_of(each) && found.kind == policy::risk_kind::unusual_release)
                print_lines({found.reason}, "unusual", tone::warning, 1);
            if (found.subject == label_of(each) && found.kind == policy::risk_kind::suspicious_behaviour)
                next_action = found.next_action;
        }
        print_lines(summary.added, summary.from ? "new" : "does", tone::warning,
                    summary.suspicious.empty() ? 6 : 2);
        print_lines(detail::described(each.compared.kept), "as before", tone::warning, 3);
        print_lines(each.notes, "note", tone::faint, 2);
        if (each.waived_because)
            print_lines({*each.waived_because}, "waived", tone::good, 1);
        else if (!next_action.empty())
            print_lines({next_action}, "next", tone::strong, 1);
    }

    void print_checks() const {
        if (result_.releases.empty())
            return;
        out_.line();
        strings complete;
        for (const auto& each : result_.checks)
            if (each.status != policy::check_status::complete)
                out_.line(styled{tone::warning, concat(name_of(each.name), ' ', name_of(each.status))}, ": ",
                          each.reason);
            else if (each.checked != 0)
                complete.emplace_back(name_of(each.name));
        if (!complete.empty())
            out_.line(styled{tone::faint, "Complete checks: " + join(complete, ", ")});
    }

    const console& out_;
    const report& result_;
    bool everything_;
};

} // namespace cruft::inspect
