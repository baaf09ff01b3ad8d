#pragma once

#include <cruft/verify/command.hpp>
#include <cruft/verify/suites/projects.hpp>

namespace cruft::verify {

struct judged_dependencies {
    policy::saved_report report;
    std::string text;
    std::vector<runs::finding> findings{};
    std::set<packages::release> releases{};
};

/// As much of a report as `--base-report` reads.
inline std::string report_of(const std::set<packages::release>& releases) {
    json::array listed;
    for (const auto& [name, version] : releases)
        listed.push_back(
            {{"name", name}, {"version", version}, {"source", name_of(packages::source::registry)}});
    return json_line({{"packages", std::move(listed)}});
}

/// Asks cruft-trust. Approvals are the caller's, whatever a ref says.
inline judged_dependencies judge_dependencies(const recording& work, const subject& what,
                                              const fs::path& folder, strings options = {}) {
    auto argv = std::move(options);
    argv.insert(argv.begin(), {"cruft-trust", "--json"});
    std::optional<temporary_folder> scratch;
    if (what.base_releases) {
        const auto file = scratch.emplace("cruft-base").path() / "report.json";
        write_file(file, report_of(*what.base_releases));
        argv.push_back(concat("--base-report=", file));
    }
    if (work.run.request.kind != runs::target_kind::path)
        argv.push_back(concat("--decisions-from=",
                              normal_path(folder.lexically_relative(what.base), work.project.root)));
    auto answer = process::collect({process::sibling("cruft-trust"), argv, {}, folder},
                                   {.timeout = std::chrono::minutes(10), .stop = &work.stop});
    const auto parsed = parse_json(answer.output.head, "cruft-trust's report");
    judged_dependencies judged{policy::read_report(parsed.object()), std::move(answer.output.head)};
    const fs::path root = parsed.object()["project"]["root"].string();
    judged.findings = runs::findings_of(
        judged.report, root == what.base ? "" : concat(root.lexically_relative(what.base), '/'));
    for (const document_node each : parsed.object()["packages"].elements())
        if (each["source"].text() == "registry")
            judged.releases.insert({each["name"].string(), each["version"].string()});
    return judged;
}

inline bool is_about_scripts(const runs::finding& found) {
    return is_one_of(found.rule_id, {name_of(policy::risk_kind::lifecycle_script),
                                     name_of(policy::risk_kind::native_addon)});
}

inline bool is_about_malware(const runs::finding& found) {
    return found.rule_id == name_of(policy::risk_kind::known_malicious_advisory);
}

/// That the package is not the registry's release of its name.
inline bool is_about_source(const runs::finding& found) {
    using enum policy::risk_kind;
    return is_one_of(found.rule_id,
                     {name_of(git_dependency), name_of(tarball_dependency), name_of(lockfile_mismatch)});
}

class dependency_stage {
public:
    dependency_stage(recording& work, const subject& what, const scan::listing& files)
        : work_(work), what_(what) {
        for (const auto& folder : javascript_projects(what.base, what.target, files.files))
            projects_.push_back({folder});
        if (projects_.empty()) {
            work.skip(stage_name::dependencies,
                      "there is no package.json; only JavaScript's packages are judged");
            return;
        }
        work.in_stage(stage_name::dependencies, [&](runs::stage& stage) {
            for (auto& each : projects_) {
                try {
                    each.report = record(stage, judge_dependencies(work, what, each.folder));
                } catch (const error& problem) {
                    each.problem = problem.what();
                }
            }
            sum_up(stage);
        });
    }

    std::vector<fs::path> folders_with_unknown_scripts() {
        std::vector<fs::path> folders;
        for (auto& each : projects_)
            if (each.report && has_unknown_scripts(*each.report))
                folders.push_back(each.folder);
        return folders;
    }

    /// yarn's and pnpm's lockfiles do not tell which packages have scripts; their unpacked copies do, as long
    /// as no script has run.
    void learn_scripts_in(const fs::path& folder) {
        auto& stage = *std::ranges::find(work_.run.stages, stage_name::dependencies, &runs::stage::name);
        for (auto& each : projects_) {
            if (each.folder != folder || !each.report || !has_unknown_scripts(*each.report))
                continue;
            try {
                auto judged = each.as_unpacked.emplace(judge_dependencies(work_, what_, each.folder));
                std::erase_if(judged.findings, [&](const runs::finding& found) {
                    return !is_about_scripts(found) ||
                           std::ranges::count(work_.run.findings, found.fingerprint,
                                              &runs::finding::fingerprint) != 0;
                });
                auto later = record(stage, std::move(judged));
                *scripts_in(*each.report) = *scripts_in(later);
                const auto is_of_script = [](const policy::risk& found) {
                    return found.kind == policy::risk_kind::lifecycle_script ||
                           found.kind == policy::risk_kind::native_addon;
                };
                std::erase_if(each.report->risks, is_of_script);
                std::ranges::copy_if(later.risks, std::back_inserter(each.report->risks), is_of_script);
                sum_up(stage);
                work_.note(concat("dependencies.", name_of(stage.status)),
                           "with the scripts of the installed packages");
            } catch (const error& problem) {
                work_.note("dependencies.unjudged", problem.what());
            }
        }
    }

    /// Without a lockfile, only the manager's own choice of releases can be looked up.
    void learn_malware_in(const fs::path& folder) {
        auto& stage = *std::ranges::find(work_.run.stages, stage_name::dependencies, &runs::stage::name);
        const auto is_open = [](const policy::check_summary& each) {
            return each.name == policy::check_name::advisories && leaves_gap(each.status);
        };
        for (const auto& each : projects_) {
            if (each.folder != folder || !each.report || std::ranges::none_of(each.report->checks, is_open))
                continue;
            auto judged =
                each.as_unpacked ? *each.as_unpacked : judge_dependencies(work_, what_, each.folder);
            std::erase_if(judged.findings, std::not_fn(is_about_malware));
            if (!judged.findings.empty())
                record(stage, std::move(judged));
        }
    }

private:
    struct project {
        fs::path folder;
        std::optional<policy::saved_report> report{};
        std::string problem{};
        std::optional<judged_dependencies> as_unpacked{};
    };

    static std::vector<policy::check_summary>::iterator scripts_in(policy::saved_report& report) {
        return std::ranges::find(report.checks, policy::check_name::lifecycle_scripts,
                                 &policy::check_summary::name);
    }

    static bool has_unknown_scripts(policy::saved_report& report) {
        return leaves_gap(scripts_in(report)->status);
    }

    policy::saved_report record(runs::stage& stage, judged_dependencies judged) {
        // cruft-trust has redacted it by form, which done twice would break the JSON.
        const auto id = work_.add_artifact(stage, evidence_kind::dependency_report, "cruft-trust --json",
                                           concat("dependencies-", stage.evidence.size() + 1, ".json"),
                                           work_.redact.by_value(judged.text));
        for (auto& each : judged.findings) {
            each.message = work_.redact.by_value(each.message);
            each.evidence = {id};
            work_.run.findings.push_back(std::move(each));
        }
        return std::move(judged.report);
    }

    void sum_up(runs::stage& stage) const {
        strings reasons;
        for (const auto& each : projects_) {
            const auto one = each.report ? runs::stage_of(*each.report)
                                         : runs::stage{stage.name, stage_status::unavailable, each.problem};
            stage.status = reasons.empty() || one.status == stage.status ? one.status : stage_status::partial;
            reasons.push_back(each.folder == what_.target
                                  ? one.reason
                                  : concat(each.folder.lexically_relative(what_.base), ": ", one.reason));
        }
        stage.reason = work_.redact(join(reasons, "; "));
    }

    recording& work_;
    const subject& what_;
    std::vector<project> projects_;
};

} // namespace cruft::verify
