#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/text/quote.hpp>
#include <cruft/runs/run.hpp>

#include <set>
#include <span>

namespace cruft::runs {

enum class detail_level { quiet, normal, verbose };

/// The findings of each rule, in the order of their gravest.
inline std::vector<std::vector<const finding*>> by_rule(const std::vector<finding>& findings) {
    std::vector<std::vector<const finding*>> groups;
    std::map<std::string, std::size_t> positions;
    for (const auto& each : findings) {
        const auto [position, is_new] = positions.try_emplace(each.rule_id, groups.size());
        (is_new ? groups.emplace_back() : groups[position->second]).push_back(&each);
    }
    return groups;
}

inline std::map<omission, strings> by_reason(const std::vector<skipped>& left_out) {
    std::map<omission, strings> paths;
    for (const auto& each : left_out)
        paths[each.reason].push_back(each.path);
    return paths;
}

class run_printer {
public:
    run_printer(const console& out, const run& done, detail_level level)
        : out_(out), done_(done), level_(level) {}

    void print() const {
        auto colour = exit_code_of(done_.status) == 1 ? tone::bad : tone::warning;
        if (done_.status == run_status::completed)
            colour = tone::good;
        out_.line("Status: ", styled{colour, std::string(name_of(done_.status))}, " (",
                  describe_outcome(done_), ')');
        if (level_ == detail_level::quiet)
            return;
        if (const auto gravest = std::ranges::find_if(done_.findings, &finding::counts);
            gravest != done_.findings.end())
            out_.line(done_.counting_findings() == 1 ? "It" : "The gravest", " is at ", gravest->path, ':',
                      gravest->start_line, ": ", before(gravest->message, " ("));
        const auto& commit = done_.repository.commit;
        out_.line(styled{
            tone::faint,
            concat(done_.tool, ' ', done_.request.target, commit ? concat(" at ", commit->substr(0, 12)) : "",
                   done_.repository.is_dirty.value_or(false) ? ", with uncommitted changes" : "")});
        print_packages();
        print_findings();
        print_analysis();
        out_.line();
        print_stages();
    }

private:
    bool is_verbose() const { return level_ == detail_level::verbose; }

    void print_packages() const {
        constexpr std::size_t most = 25;
        const auto changed = done_.changed_packages.value_or(std::vector<policy::inspected_release>());
        if (changed.empty())
            return;
        out_.line();
        out_.line(styled{tone::strong, "Changed packages"}, " (", changed.size(), ')');
        const auto shown = is_verbose() ? changed.size() : std::min(changed.size(), most);
        for (const auto& each : std::span(changed).first(shown))
            out_.line("  ", each.heading(), "  ",
                      styled{each.suspicious.empty() ? tone::faint : tone::bad,
                             each.outcome(is_verbose() ? SIZE_MAX : 2)});
        if (shown < changed.size())
            out_.line("  and ", changed.size() - shown, " more; --verbose lists all");
        else if (!is_verbose() &&
                 std::ranges::any_of(changed, [](const auto& each) { return each.added.size() > 2; }))
            out_.line(styled{tone::faint, "  --verbose lists all that is new in them"});
    }

    void print_findings() const {
        constexpr std::size_t most = 25;
        for (auto group : by_rule(done_.findings)) {
            std::erase_if(group, [&](const finding* each) { return !each->counts() && !is_verbose(); });
            if (group.empty())
                continue;
            out_.line();
            out_.line(styled{tone::strong, group.front()->rule_id}, "  ", facts_of(group.front()->kind).title,
                      " (", group.size(), ')');
            const auto shown = is_verbose() ? group.size() : std::min(group.size(), most);
            std::set<std::string> advised;
            for (const auto* each : std::span(group).first(shown)) {
                out_.line("  ",
                          styled{each->grade >= severity::high ? tone::bad : tone::warning,
                                 padded(name_of(each->grade), 9)},
                          each->path, ':', each->start_line, "  ", each->message,
                          each->counts() ? "" : " (existing)");
                if (!each->action.empty() && advised.insert(each->action).second)
                    out_.line(padded("", 11), styled{tone::faint, each->action});
            }
            if (shown < group.size())
                out_.line("  and ", group.size() - shown, " more; --verbose lists all");
        }
    }

    void print_analysis() const {
        if (!done_.analysis.summary)
            return;
        out_.line();
        out_.line(styled{tone::strong, "A model's opinion, which changes no result:"});
        for (const auto line : split(*done_.analysis.summary, '\n'))
            out_.line("  | ", line);
    }

    void print_stages() const {
        strings complete;
        for (const auto& each : done_.stages) {
            // Even when these are complete, they have counts to tell, and what they left out.
            const bool is_routine = each.status == stage_status::completed && !is_verbose() &&
                                    !includes(std::array{stage_name::scan, stage_name::dependencies,
                                                         stage_name::inspection, stage_name::tests},
                                              each.name);
            if (is_routine && each.name != stage_name::synthesis)
                complete.emplace_back(name_of(each.name));
            if (is_routine || each.name == stage_name::synthesis)
                continue;
            auto colour = each.status == stage_status::completed ? tone::good : tone::faint;
            if (each.leaves_gap())
                colour = tone::warning;
            out_.line(padded(name_of(each.name), 14), styled{colour, padded(name_of(each.status), 13)},
                      each.reason);
            if (each.name == stage_name::scan && done_.scan)
                print_left_out(*done_.scan);
            const std::size_t most_denials = is_verbose() ? SIZE_MAX : 10;
            if (each.name == stage_name::tests)
                for (const auto& suite : done_.tests.suites)
                    for (const auto& denial :
                         std::span(suite.denied).first(std::min(suite.denied.size(), most_denials)))
                        out_.line("  denied ", denial);
        }
        if (!complete.empty())
            out_.line(styled{tone::faint, "Complete stages: " + join(complete, ", ")});
    }

    void print_left_out(const scan_facts& scan) const {
        const std::size_t most = is_verbose() ? SIZE_MAX : 3;
        for (const auto& [reason, paths] : by_reason(scan.left_out))
            out_.line("  skipped, ", name_of(reason), ": ", join_some(paths, most));
        strings places;
        for (const auto& each : scan.suppressed)
            places.push_back(concat(each.rule_id, " at ", each.path, ':', each.start_line));
        if (!places.empty())
            out_.line("  suppressed: ", join_some(places, most));
    }

    const console& out_;
    const run& done_;
    detail_level level_;
};

} // namespace cruft::runs
