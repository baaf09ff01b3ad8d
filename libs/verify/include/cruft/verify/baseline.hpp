#pragma once

#include <cruft/verify/command.hpp>

#include <set>

// Findings that are known already, and no longer count.
namespace cruft::verify {

inline constexpr option baseline_option{"baseline", "FILE",
                                        "Count only the findings that FILE does not list"};
inline constexpr option write_baseline_option{"write-baseline", "FILE",
                                              "List the present findings in FILE, and count none"};

using fingerprints = std::set<std::string>;

inline void mark_existing(std::vector<runs::finding>& findings, const fingerprints& known) {
    for (auto& each : findings)
        each.state = known.contains(each.fingerprint) || !each.counts() ? runs::novelty::existing
                                                                        : runs::novelty::added;
}

class baseline {
public:
    /// Reads it at once, so that a wrong one stops the run before its work. A whole run serves as one too.
    baseline(const arguments& args, const runs::project& owner)
        : destination_(args.value(write_baseline_option)) {
        auto name = args.value(baseline_option);
        if (!name && owner.settings.baseline)
            name = normal_path(*owner.settings.baseline, owner.root).native();
        if (!name || destination_)
            return;
        const auto file = args.has(baseline_option) ? read_named_json(*name) : read_json(*name);
        require_schema_version(file.object());
        known_.emplace();
        for (const node each : file.object().required("findings").elements())
            known_->insert(each.required("fingerprint").string());
    }

    void apply(recording& work) const {
        auto& findings = work.run.findings;
        if (known_)
            mark_existing(findings, *known_);
        if (!destination_)
            return;
        json::array listed;
        for (auto& each : findings) {
            listed.push_back(
                {{"filePath", each.path}, {"ruleId", each.rule_id}, {"fingerprint", each.fingerprint}});
            each.state = runs::novelty::existing;
        }
        auto document = json_document(work.run.tool);
        document["findings"] = std::move(listed);
        write_file(*destination_, indented_json(document));
    }

private:
    std::optional<std::string> destination_;
    std::optional<fingerprints> known_;
};

} // namespace cruft::verify
