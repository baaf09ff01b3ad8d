#pragma once

#include <cruft/verify/command.hpp>
#include <cruft/verify/suites/projects.hpp>

// Listing the packages that a ref adds or changes, and having cruft-inspect look at each.
namespace cruft::verify {

namespace detail {

/// Settings and waivers are the caller's, whatever the ref says.
inline runs::stage inspect_project(recording& work, runs::stage& stage, const subject& what,
                                   const fs::path& folder, const std::string& base) try {
    const strings argv{
        "cruft-inspect", "--json", "--since=" + base,
        concat("--decisions-from=", normal_path(folder.lexically_relative(what.base), work.project.root))};
    const auto answer = process::collect({process::sibling(argv.front()), argv, {}, folder},
                                         {.timeout = std::chrono::hours(1), .stop = &work.stop});
    const auto text = work.redact.by_value(answer.output.head);
    const auto parsed = parse_json(text, "cruft-inspect's report");
    const auto report = policy::read_report(parsed.object());
    const auto changed = read_as<std::vector<policy::inspected_release>>(parsed.object()["releases"]);
    if (changed.empty())
        return {stage.name, stage_status::completed,
                "it brings no release that the project did not already use"};
    const auto id = work.add_artifact(stage, evidence_kind::dependency_report, "cruft-inspect --json",
                                      concat("inspection-", stage.evidence.size() + 1, ".json"), text);
    for (auto& each : runs::findings_of(
             report, folder == what.base ? "" : concat(folder.lexically_relative(what.base), '/'),
             argv.front()))
        work.run.findings.emplace_back(std::move(each)).evidence = {id};
    std::ranges::copy(changed, std::back_inserter(work.run.changed_packages.value()));
    auto done = runs::stage_of(report, stage.name);
    done.reason.insert(0, counted(changed.size(), "changed package") + ", ");
    return done;
} catch (const error& problem) {
    return {stage.name, stage_status::unavailable, problem.what()};
}

} // namespace detail

/// `base` is the commit or tree to compare with, and the checkout must be able to see it.
inline void inspection_stage(recording& work, const subject& what, const scan::listing& files,
                             const std::string& base) {
    const auto folders = javascript_projects(what.base, what.target, files.files);
    if (folders.empty())
        return work.skip(stage_name::inspection, "there is no package.json");
    work.in_stage(stage_name::inspection, [&](runs::stage& stage) {
        auto& changed = work.run.changed_packages.emplace();
        strings reasons;
        for (const auto& folder : folders) {
            const auto one = detail::inspect_project(work, stage, what, folder, base);
            stage.status = reasons.empty() || one.status == stage.status ? one.status : stage_status::partial;
            reasons.push_back(folder == what.target
                                  ? one.reason
                                  : concat(folder.lexically_relative(what.base), ": ", one.reason));
        }
        stage.reason = join(reasons, "; ");
        std::ranges::stable_sort(changed, {}, &policy::inspected_release::rank);
    });
}

} // namespace cruft::verify
