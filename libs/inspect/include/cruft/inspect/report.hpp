#pragma once

#include <cruft/inspect/compare.hpp>
#include <cruft/inspect/sources/similar_names.hpp>
#include <cruft/inspect/subjects.hpp>
#include <cruft/inspect/waivers.hpp>
#include <cruft/policy/inspected_release.hpp>
#include <cruft/policy/risk.hpp>

// From examined subjects to a report in cruft-trust's terms. Read `inspect_subjects` first.
namespace cruft::inspect {

struct release_report {
    policy::inspected_release summary;
    comparison compared{};
    strings notes{};
    std::optional<std::string> waived_because{};
    std::string integrity{};
    std::string provenance = "unknown";

    static void fields(auto& self, auto field) {
        policy::inspected_release::fields(self.summary, field);
        field("integrity", unless_empty(self.integrity));
        field("provenance", self.provenance);
        field("waived_because", self.waived_because);
        field("notes", self.notes);
        field("behaviours", nested{[&](auto inner) {
                  inner("suspicious", self.compared.suspicious);
                  inner("new", self.compared.added);
                  inner("as_before", self.compared.kept);
              }});
    }
};

struct report {
    std::vector<release_report> releases{};
    std::vector<policy::check_summary> checks{};
    std::vector<policy::risk> risks{};

    bool has_suspicious() const {
        return std::ranges::any_of(
            risks, [](const policy::risk& each) { return policy::blocks(policy::profile::ci, each); });
    }

    const policy::check_summary* blocking_gap() const {
        const auto gap = std::ranges::find_if(checks, [](const policy::check_summary& each) {
            return leaves_gap(each.status) && gap_blocks_under(policy::profile::ci, each.name);
        });
        return gap == checks.end() ? nullptr : &*gap;
    }

    policy::verdict verdict(bool is_enforced) const {
        if (is_enforced && has_suspicious())
            return policy::verdict::blocked;
        if (std::ranges::any_of(checks, policy::leaves_gap, &policy::check_summary::status))
            return policy::verdict::incomplete;
        return risks.empty() ? policy::verdict::clean : policy::verdict::risks;
    }
};

namespace detail {

/// Every release is checked, unchecked with a reason, or outside the check.
class tally {
public:
    explicit tally(policy::check_name name) : summary_{name, policy::check_status::complete} {}

    void count(const release& which, const strings& gaps, bool was_begun = true) {
        ++(gaps.empty() ? summary_.checked : summary_.unchecked);
        has_begun_ |= was_begun;
        if (!gaps.empty())
            gaps_[join_some(gaps, 2)].push_back(which.label());
    }

    void count_outside() { ++summary_.not_applicable; }

    policy::check_summary conclude(std::string_view why_outside) const {
        auto summary = summary_;
        strings reasons;
        for (const auto& [reason, labels] : gaps_)
            reasons.push_back(concat(join_some(labels), ": ", reason));
        summary.reason =
            reasons.empty()
                ? concat(counted(summary.checked, "release"),
                         summary.not_applicable == 0 ? ""
                                                     : concat("; ", summary.not_applicable, ' ', why_outside))
                : secrets::redactor()(join_some(reasons, 5));
        if (summary.unchecked != 0)
            summary.status = has_begun_ ? policy::check_status::partial : policy::check_status::unavailable;
        return summary;
    }

private:
    policy::check_summary summary_;
    std::map<std::string, strings> gaps_;
    bool has_begun_ = false;
};

inline strings described(const behaviours& all) {
    strings lines;
    for (const auto& each : all)
        add_once(lines, describe(each));
    return lines;
}

/// A package's code may hold a token, and so may what it was seen to do.
inline behaviours redacted(behaviours all) {
    const secrets::redactor redact;
    for (auto& each : all)
        for (auto* text : {&each.target, &each.call})
            *text = redact(*text);
    return all;
}

class report_maker {
public:
    report_maker(const waivers& waived, bool may_run) : waived_(waived), may_run_(may_run) {}

    void add(const subject& each) {
        const auto& own = each.own;
        const bool is_compared = each.earlier && each.earlier->reading;
        const auto earlier = is_compared ? redacted(each.earlier->all_found()) : behaviours();
        release_report entry{.summary = {own.named.name, own.named.version,
                                         each.earlier && each.earlier->problem.empty()
                                             ? std::optional(each.earlier->named.version)
                                             : std::nullopt,
                                         each.via, own.reading.has_value(), own.running.has_value()},
                             .compared =
                                 compare(without_own_service(redacted(own.all_found()), own.named.name),
                                         is_compared ? &earlier : nullptr),
                             .notes = own.running ? own.running->notes : strings(),
                             .waived_because = waived_.reason_for(own.named.label(), own.archive.integrity),
                             .integrity = own.archive.integrity};
        entry.summary.has_gap =
            (own.reading && !own.reading->gaps.empty()) || (own.running && !own.running->gaps.empty());
        entry.summary.suspicious = described(entry.compared.suspicious);
        entry.summary.added = described(entry.compared.added);
        if (!entry.summary.suspicious.empty())
            add_risk(each, entry, policy::risk_kind::suspicious_behaviour,
                     join_some(entry.summary.suspicious, 4));
        for (auto& reason : oddities_of(each, is_compared ? &earlier : nullptr))
            add_risk(each, entry, policy::risk_kind::unusual_release, std::move(reason));
        if (each.record && (each.record->claims_provenance || !each.record->publisher.empty()))
            entry.provenance = each.record->claims_provenance ? "claimed" : "none";
        count(each);
        result_.releases.push_back(std::move(entry));
    }

    report conclude() && {
        result_.checks = {
            reading_.conclude(""),
            running_.conclude(may_run_ ? "are for other machines" : "not run, as --no-run asks"),
            comparing_.conclude("with no earlier release"), asking_.conclude("from no registry")};
        if (!may_run_)
            result_.checks[1].status = policy::check_status::skipped;
        std::ranges::stable_sort(result_.releases, {},
                                 [](const release_report& each) { return each.summary.rank(); });
        std::ranges::stable_sort(result_.risks, {}, &policy::risk::kind);
        return std::move(result_);
    }

private:
    static strings oddities_of(const subject& each, const behaviours* earlier) {
        strings found;
        if (earlier != nullptr && !has_ability(*earlier, ability::install))
            for (const auto& script : redacted(each.own.all_found()))
                if (script.what == action::has_install_script && found.empty())
                    found.push_back(concat("it has an install script, and ",
                                           each.earlier.value().named.version, " had none: ", script.target));
        if (each.record && each.record->has_new_publisher)
            found.push_back(concat("it was published by ", each.record->publisher,
                                   ", who has published no earlier release"));
        if (each.record && !each.record->last_with_provenance.empty())
            found.push_back(
                concat("it has no provenance, which ", each.record->last_with_provenance, " had"));
        // Whoever updates a package has chosen its name before.
        if (const auto other =
                each.earlier && !each.via.empty() ? std::nullopt : popular_name_like(each.own.named.name))
            found.push_back(concat("its name is one slip from ", *other, ", a popular package"));
        return found;
    }

    void add_risk(const subject& each, const release_report& entry, policy::risk_kind kind,
                  std::string reason) {
        const bool is_grave = kind == policy::risk_kind::suspicious_behaviour;
        const auto label = each.own.named.label();
        const auto waiver = each.own.local.empty()
                                ? concat("; if you know it to be honest: ",
                                         shell_command({"cruft-inspect", "waive", label, "--reason", "..."}))
                                : "";
        result_.risks.push_back(
            {.kind = kind,
             .severity = is_grave ? policy::severity::critical : policy::severity::medium,
             .waived = entry.waived_because ? std::optional(policy::waiver::overruled) : std::nullopt,
             .subject = label,
             .reason = std::move(reason),
             .next_action = concat(is_grave ? "do not install or import it"
                                            : "make sure that it is the release you mean",
                                   waiver),
             .via = each.via,
             .where = each.where});
    }

    static bool depends_on_earlier(const behaviour& found) {
        return found.level == alarm::if_new || found.level == alarm::if_ability_is_new;
    }

    void count(const subject& each) {
        const auto& own = each.own;
        reading_.count(own.named, own.reading ? own.reading->gaps : strings{own.problem},
                       own.reading.has_value());
        if (!may_run_ || !own.suits_this_machine)
            running_.count_outside();
        else
            running_.count(own.named,
                           own.running ? own.running->gaps
                                       : strings{own.reading ? own.run_problem : "it could not be read"},
                           own.running.has_value());
        if (const auto& problem = each.earlier ? each.earlier->problem : each.earlier_problem;
            !problem.empty() && std::ranges::any_of(own.all_found(), depends_on_earlier))
            comparing_.count(own.named, {"the earlier release could not be had: " + problem}, false);
        else if (each.earlier && each.earlier->problem.empty() && own.reading)
            comparing_.count(own.named, {});
        else
            comparing_.count_outside();
        if (!each.record)
            asking_.count_outside();
        else
            asking_.count(
                own.named,
                each.record->publisher.empty()
                    ? strings{"the registry names no publisher, so neither that nor provenance was compared"}
                    : strings());
    }

    const waivers& waived_;
    bool may_run_;
    report result_;
    tally reading_{policy::check_name::code_reading}, running_{policy::check_name::code_running},
        comparing_{policy::check_name::earlier_release}, asking_{policy::check_name::publication};
};

} // namespace detail

/// An earlier release is read only if something was found in the new one, and run only if something was
/// observed.
inline report inspect_subjects(std::vector<subject>& subjects, examiner& work, const waivers& waived,
                               bool may_run) {
    std::vector<specimen*> batch;
    for (auto& each : subjects) {
        each.own.needs_run = may_run;
        batch.push_back(&each.own);
    }
    work.examine(std::exchange(batch, {}));
    for (auto& each : subjects) {
        if (!may_run)
            each.own.running.reset();
        if (!each.earlier || each.own.all_found().empty())
            continue;
        each.earlier->needs_run = each.own.running && !each.own.running->found.empty();
        batch.push_back(&*each.earlier);
    }
    work.examine(batch);
    detail::report_maker maker(waived, may_run);
    for (const auto& each : subjects)
        maker.add(each);
    return std::move(maker).conclude();
}

} // namespace cruft::inspect
