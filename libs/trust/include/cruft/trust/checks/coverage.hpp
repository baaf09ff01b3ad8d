#pragma once

#include <cruft/trust/checks/result.hpp>

#include <functional>

// Accounting for every package in a check. Each is checked, unchecked for a reason, or outside the check for
// a reason. One that a check forgets stays unchecked, and the status is computed here alone, in `conclude`.
namespace cruft::trust {

class coverage {
public:
    /// The packages to which one reason applies.
    struct group {
        std::size_t count = 0;
        strings first_subjects{};

        std::string counted_as(std::string_view noun) const { return counted(count, noun); }
        std::string names() const {
            return concat(
                join(first_subjects, ", "),
                count > first_subjects.size() ? concat(" and ", count - first_subjects.size(), " more") : "");
        }
    };

    /// Makes the report's note on a group. A reason without one is too plain to be worth a note.
    using explanation = std::function<std::string(const group&)>;

    enum class state { not_applicable, checked, unchecked };

    struct reason {
        state effect;
        std::size_t index;
    };

    coverage(check_name name, const graph& tree) : name_(name), tree_(tree), marks_(tree.size()) {}

    reason unchecked_because(explanation note) { return add_reason(state::unchecked, std::move(note)); }
    reason not_applicable_because(explanation note = {}) {
        return add_reason(state::not_applicable, std::move(note));
    }
    reason checked_with_note(explanation note) { return add_reason(state::checked, std::move(note)); }

    /// The project's root is counted only by a check that marks it.
    void mark(package_id id, reason why) { marks_.at(id) = why; }
    void mark_checked(package_id id) { mark(id, {state::checked, no_note}); }

    /// For packages that the graph does not have, such as those that a lockfile has lost.
    void add_unchecked(std::size_t count, std::string note) {
        unlisted_ += count;
        if (count != 0)
            notes_.push_back(std::move(note));
    }

    /// For a doubt about the whole check, such as a stale source.
    void add_gap(std::string note) {
        has_gap_ = true;
        add_note(std::move(note));
    }

    void add_note(std::string note) {
        if (!note.empty())
            notes_.push_back(std::move(note));
    }

    /// The check could be made, even if on no package. It is then at worst `partial`.
    void note_that_it_ran() { has_run_ = true; }

    /// `otherwise` is the reason if there is nothing else to say.
    check_summary conclude(std::string_view otherwise = {}) const {
        std::vector<group> groups(explanations_.size());
        check_summary summary{.name = name_, .status = check_status::complete, .unchecked = unlisted_};
        const auto worst = worst_of_copies();
        for (package_id id = 0; id < worst.size(); ++id) {
            if (!worst[id])
                continue;
            const auto [effect, index] = worst[id].value();
            summary.checked += effect == state::checked ? 1 : 0;
            summary.unchecked += effect == state::unchecked ? 1 : 0;
            summary.not_applicable += effect == state::not_applicable ? 1 : 0;
            if (++groups[index].count <= 3 && explanations_[index])
                groups[index].first_subjects.push_back(tree_.subject(id));
        }
        auto notes = notes_;
        for (std::size_t index = 0; index < groups.size(); ++index)
            if (groups[index].count != 0 && explanations_[index])
                notes.push_back(explanations_[index](groups[index]));
        summary.reason = notes.empty() ? std::string(otherwise) : join(notes, "; ");
        if (summary.unchecked != 0 && summary.checked == 0 && !has_run_)
            summary.status = check_status::unavailable;
        else if (summary.unchecked != 0 || has_gap_)
            summary.status = check_status::partial;
        return summary;
    }

    /// For a check that does not apply to this run, so that every package is outside it.
    static check_summary skipped(check_name name, const graph& tree, std::string_view why) {
        coverage all(name, tree);
        for (package_id id = 1; id < tree.size(); ++id)
            all.mark(id, {state::not_applicable, no_note});
        auto summary = all.conclude(why);
        summary.status = check_status::skipped;
        return summary;
    }

private:
    static constexpr std::size_t no_note = 0, forgotten = 1;

    reason add_reason(state effect, explanation note) {
        explanations_.push_back(std::move(note));
        return {effect, explanations_.size() - 1};
    }

    /// Copies of one package count once, at the first of them, and as the worst of them.
    std::vector<std::optional<reason>> worst_of_copies() const {
        std::vector<std::optional<reason>> worst(marks_.size());
        worst[root_id] = marks_[root_id];
        const auto& firsts = tree_.first_copies();
        for (package_id id = 1; id < marks_.size(); ++id) {
            const auto own = marks_[id].value_or(reason{state::unchecked, forgotten});
            if (auto& shared = worst[firsts[id]]; !shared || shared->effect < own.effect)
                shared = own;
        }
        return worst;
    }

    check_name name_;
    const graph& tree_;
    std::vector<std::optional<reason>> marks_;
    std::vector<explanation> explanations_{
        nullptr, [](const group& left) { return "nothing looked at " + left.names(); }};
    strings notes_;
    std::size_t unlisted_ = 0;
    bool has_gap_ = false;
    bool has_run_ = false;
};

} // namespace cruft::trust
