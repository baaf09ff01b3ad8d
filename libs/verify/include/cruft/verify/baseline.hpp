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
        if (destination_ && !is_folder(normal_path(*destination_).parent_path()))
            throw error(failure::usage, "--write-baseline ", *destination_, ": there is no such folder");
        // So that nothing but a baseline is overwritten.
        if (destination_ && !read_head(*destination_, 1).empty())
            earlier_ = read_entries(read_json(*destination_));
        if (!name || destination_)
            return;
        known_.emplace();
        const auto file = args.has(baseline_option) ? read_named_json(*name) : read_json(*name);
        for (const auto& each : read_entries(file))
            known_->insert(each.fingerprint);
    }

    /// A baseline that is written anew keeps what it had of other folders, and of stages that were not
    /// completed.
    void apply(recording& work, const subject& what) const {
        auto& findings = work.run.findings;
        if (known_)
            mark_existing(findings, *known_);
        if (!destination_)
            return;
        auto listed = earlier_;
        std::erase_if(listed, [&](const entry& each) {
            const auto finds_it =
                each.rule_id.starts_with("NF-") ? stage_name::scan : stage_name::dependencies;
            return is_within(what.base / each.path, what.target) &&
                   std::ranges::any_of(work.run.stages, [&](const runs::stage& done) {
                       return done.name == finds_it && !done.leaves_gap();
                   });
        });
        for (auto& each : findings) {
            listed.push_back({each.path, each.rule_id, each.fingerprint});
            each.state = runs::novelty::existing;
        }
        std::ranges::sort(listed, {}, [](const entry& each) {
            return std::tie(each.path, each.rule_id, each.fingerprint);
        });
        listed.erase(std::unique(listed.begin(), listed.end(),
                                 [](const entry& one, const entry& other) {
                                     return one.fingerprint == other.fingerprint;
                                 }),
                     listed.end());
        auto document = json_document(work.run.tool);
        document["findings"] = to_json(listed);
        write_file(*destination_, indented_json(document));
    }

private:
    struct entry {
        std::string path, rule_id, fingerprint;

        static void fields(auto& self, auto field) {
            field("filePath", self.path);
            field("ruleId", self.rule_id);
            field("fingerprint", self.fingerprint);
        }
    };

    static std::vector<entry> read_entries(const document& file) {
        if (!file.object()["findings"])
            file.object().reject("this is no baseline, and no run");
        require_schema_version(file.object());
        return read_as<std::vector<entry>>(file.object()["findings"]);
    }

    std::vector<entry> earlier_;
    std::optional<std::string> destination_;
    std::optional<fingerprints> known_;
};

} // namespace cruft::verify
