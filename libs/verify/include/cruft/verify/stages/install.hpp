#pragma once

#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/managers/registry_access.hpp>
#include <cruft/verify/confined_run.hpp>
#include <cruft/verify/credential_findings.hpp>
#include <cruft/verify/stages/dependencies.hpp>
#include <cruft/verify/suites/manager.hpp>
#include <cruft/verify/suites/runners.hpp>

// Installing the dependencies of a ref. Its .npmrc, .pnpmfile.cjs or yarnPath can run code or name any
// server, so the whole package manager is confined, holds no credential, and reaches only the caller's
// registries.
namespace cruft::verify {

namespace detail {

inline confinement_settings confinement_for_install(const packages::manager& used,
                                                    const fs::path& callers_root,
                                                    confinement_settings confinement) {
    const auto registries = used.registries(callers_root);
    const auto access = managers::access_to(registries, used.registries(""));
    if (access.addresses.empty())
        throw error(failure::unavailable, managers::all().front()->name(),
                    " is not installed, and so cannot tell which registry is yours");
    for (const auto& address : access.addresses)
        confinement.granted.add_server(address);
    confinement.variables.insert(confinement.variables.end(), access.variables.begin(),
                                 access.variables.end());
    if (const auto& proxy = registries.network.proxy)
        confinement.upstream.insert(confinement.upstream.end(),
                                    {"http_proxy=" + *proxy, "https_proxy=" + *proxy});
    confinement.variables.emplace_back("HUSKY=0");

    return confinement;
}

/// Throws if it has failed.
inline std::string record_install(const invocation& call, recording& work, runs::stage& stage,
                                  std::string told, const confined_result& done) {
    const auto& ended = done.ran.printed.ended;
    work.add_artifact(stage, evidence_kind::command, concat(told, " gave ", ended.shell_status()),
                      concat("install-", stage.evidence.size() + 1, ".log"), done.log);
    show_log(call, done.log, !ended.succeeded());
    strings denied;
    for (const auto& denial : done.ran.seen.denied)
        if (denial.kind != sandbox::access::read)
            denied.push_back(concat(name_of(denial.kind), ' ', denial.target));
    if (!denied.empty())
        told += ", denied " + join_some(denied);
    if (ended.how == process::outcome::ending::refused)
        throw error(failure::no_sandbox, ended.cause_text());
    if (!ended.succeeded())
        throw error(failure::unavailable, told,
                    ended.how == process::outcome::ending::timed_out
                        ? ": timed out"
                        : concat(": exit status ", ended.shell_status()));
    return told;
}

inline void refuse_malware(const recording& work) {
    if (std::ranges::any_of(work.run.findings, is_about_malware))
        throw error(failure::blocked, "known malware is not installed");
}

enum class install_extent { unpacking, whole };

/// Gives what it did, and throws what keeps the tests from running.
inline std::string install(const invocation& call, recording& work, const subject& what,
                           const confinement_settings& confinement, runs::stage& stage,
                           dependency_stage& dependencies, install_extent extent) {
    const auto manifest = packages::load_manifest(what.target);
    const auto& used = manager_of(what.target, what.target);
    const auto& manager = *used.as_review_support();
    if (!manifest || (manifest->dependencies.empty() && manifest->workspaces.empty() &&
                      !manager.has_own_workspaces(what.target)))
        return "there is no package to install";
    refuse_malware(work);
    if (!confinement.is_on)
        throw error(failure::blocked, "a ref's dependencies are never installed without the sandbox");
    const auto plan = manager.install_in(what.target, what.base / ".git/manager-cache");
    const auto& command = plan.command;
    const auto program = system_program(command.front());
    if (!program)
        throw error(failure::unavailable, command.front(), " is not installed");
    auto words = manager.fit_for_sandbox(command);
    words.insert(words.end(), plan.more_options.begin(), plan.more_options.end());
    // What the caller grants to the tests is not for the package manager.
    confinement_settings own{.project = confinement.project, .removes_links_out = true};
    // The checkout is deleted before anyone could obey these.
    for (const auto& path : plan.writes)
        if (!is_link(path) && !is_link(path.parent_path()))
            own.granted.write.push_back(path);
    own = confinement_for_install(used, work.project.root, std::move(own));
    const auto run_with = [&](strings more) {
        more.insert(more.begin(), words.begin(), words.end());
        return run_confined(work, own, {*program, more, {}, what.target}, work.settings().install_timeout_ms);
    };
    // Before any of the ref's code has run, which could hide a script from the judge.
    if (plan.unpacking_options) {
        const auto unpacked = run_with(*plan.unpacking_options);
        if (unpacked.ran.printed.ended.succeeded())
            dependencies.learn_scripts_in(what.target);
        if (extent == install_extent::unpacking)
            return record_install(call, work, stage, shell_command(command) + ", without scripts", unpacked);
    } else if (plan.resolving_options) {
        if (const auto resolved = run_with(*plan.resolving_options); !resolved.ran.printed.ended.succeeded())
            return record_install(call, work, stage, shell_command(command), resolved);
    }
    dependencies.learn_malware_in(what.target);
    refuse_malware(work);
    own.watches_reads = true;
    const auto built = run_with(plan.building_options);
    const auto folder =
        what.target == what.base ? "" : concat(what.target.lexically_relative(what.base), '/');
    std::ranges::move(
        runs::findings_of(reaches_for_credentials(work, "the install scripts", command, built.ran.seen),
                          folder),
        std::back_inserter(work.run.findings));
    return record_install(call, work, stage, shell_command(command), built);
}

} // namespace detail

/// If it fails, the suites that need it have that as their obstacle.
inline void install_stage(const invocation& call, recording& work, const subject& what,
                          const confinement_settings& confinement, std::vector<suite>& suites,
                          dependency_stage& dependencies) {
    auto only_judged = dependencies.folders_with_unknown_scripts();
    std::erase_if(only_judged, [&](const fs::path& folder) {
        return !manager_of(folder, folder)
                    .as_review_support()
                    ->install_in(folder, what.base)
                    .unpacking_options ||
               std::ranges::any_of(suites, [&](const suite& each) {
                   return each.is_javascript() && normal_path(each.folder, what.target) == folder;
               });
    });
    if (only_judged.empty() && std::ranges::none_of(suites, &suite::is_javascript))
        return work.skip(stage_name::install, "no suite needs it");
    work.in_stage(stage_name::install, [&](runs::stage& stage) {
        strings reasons;
        // First, since a script could hide those of another folder.
        for (const auto& folder : only_judged) {
            try {
                reasons.push_back(detail::install(call, work, {what.base, folder}, confinement, stage,
                                                  dependencies, detail::install_extent::unpacking));
            } catch (const error& problem) {
                stage.status = stage_status::partial;
                reasons.emplace_back(problem.what());
            }
        }
        for (auto& each : suites) {
            try {
                if (each.is_javascript())
                    reasons.push_back(
                        detail::install(call, work, {what.base, normal_path(each.folder, what.target)},
                                        confinement, stage, dependencies, detail::install_extent::whole));
            } catch (const error& problem) {
                stage.status = work.settings().blocked_tests == runs::on_blocked::ignore
                                   ? stage_status::skipped
                                   : stage_status::unavailable;
                reasons.emplace_back(problem.what());
                each.obstacle = each.obstacle.value_or("its dependencies were not installed");
            }
        }
        if (stage.status == stage_status::completed && stage.evidence.empty())
            stage.status = stage_status::skipped;
        stage.reason = join(reasons, "; ");
    });
}

} // namespace cruft::verify
