#pragma once

#include <cruft/managers/npm/registries.hpp>
#include <cruft/verify/dependency_stage.hpp>
#include <cruft/verify/guarded.hpp>
#include <cruft/verify/runners.hpp>

// Installing the dependencies of a ref. Its .npmrc, .pnpmfile.cjs or yarnPath can run code or name any
// server, so the whole package manager is confined, holds no credential, and reaches only the caller's
// registries.
namespace cruft::verify {

namespace detail {

/// A company's registry may have a private address, which a grant by name does not open.
inline void grant_registry(guard& terms, const std::string& url) {
    auto host = sandbox::host_rule(split_url(url).authority);
    host.port = host.port.value_or(url.starts_with("http:") ? 80 : 443);
    terms.reaches_hosts = true;
    terms.grant("allow-host", host.text());
    for (const auto& place : sandbox::resolve(host))
        if (!place.address.is_public())
            terms.grant("allow-host", sandbox::destination::of(place).text());
}

inline guard guard_for_install(const fs::path& callers_root, guard terms) {
    const auto registries = managers::npm::npmrc_registries(callers_root);
    const auto users = managers::npm::npmrc_registries("");
    const auto main = registries.registry_of("").value_or(packages::registry_address()).may_be_asked
                          ? registries.registry_of("")
                          : users.registry_of("");
    if (!main)
        throw error(failure::unavailable, "npm is not installed, and so cannot tell which registry is yours");
    const auto registry = without_credentials(main->url);
    grant_registry(terms, registry);
    for (const char* name : {"npm_config_registry", "pnpm_config_registry", "YARN_NPM_REGISTRY_SERVER"})
        terms.variables.push_back(concat(name, '=', registry));
    for (const auto& [scope, address] : registries.scoped) {
        if (!address.may_be_asked)
            continue;
        grant_registry(terms, address.url);
        terms.variables.push_back(
            concat("npm_config_", scope, ":registry=", without_credentials(address.url)));
    }
    for (const auto& file : registries.network.authority_files)
        if (is_file(file))
            terms.variables.push_back(concat("NODE_EXTRA_CA_CERTS=", file));
    if (const auto& proxy = registries.network.proxy)
        terms.upstream.insert(terms.upstream.end(), {"http_proxy=" + *proxy, "https_proxy=" + *proxy});
    terms.variables.insert(terms.variables.end(),
                           {"HUSKY=0", "YARN_ENABLE_GLOBAL_CACHE=false", "npm_config_fetch_retries=1",
                            "npm_config_fetch_retry_mintimeout=1000"});
    return terms;
}

inline strings install_command(const fs::path& folder) {
    const auto manager = manager_of(folder, folder);
    const auto has = [&](const char* name) { return is_file(folder / name); };
    if (manager == runner::npm)
        return {"npm", has("package-lock.json") || has("npm-shrinkwrap.json") ? "ci" : "install",
                "--no-audit", "--no-fund"};
    strings command{std::string(name_of(manager)), "install"};
    if (has(manager == runner::pnpm ? "pnpm-lock.yaml" : "yarn.lock"))
        command.emplace_back("--frozen-lockfile");
    return command;
}

/// Gives what it did, and throws what keeps the tests from running.
inline std::string install(const invocation& call, recording& work, const subject& what, const guard& terms,
                           runs::stage& stage, dependency_stage& dependencies) {
    const auto manifest = packages::load_manifest(what.target);
    if (!manifest || (manifest->dependencies.empty() && manifest->workspaces.empty() &&
                      !is_file(what.target / "pnpm-workspace.yaml"))) {
        return "there is nothing to install from npm";
    }
    const auto malware = name_of(policy::risk_kind::known_malicious_advisory);
    if (std::ranges::count(work.run.findings, malware, &runs::finding::rule_id) != 0)
        throw error(failure::blocked, "known malware is not installed");
    if (!terms.is_on)
        throw error(failure::blocked, "a ref's dependencies are never installed without the sandbox");
    const auto command = install_command(what.target);
    const auto program = system_program(command.front());
    if (!program)
        throw error(failure::unavailable, command.front(), " is not installed");
    auto words = fit_for_sandbox(command, what.target, what.base);
    // For root, classic yarn would use /usr/local/share, whatever the home folder is.
    const bool is_classic_yarn = words != command;
    if (is_classic_yarn)
        words.push_back(concat("--cache-folder=", what.base / ".git/yarn-cache"));
    // What the manager itself writes of the protected paths. The checkout is deleted before anyone could obey
    // them.
    strings grants{"--remove-links-out"};
    for (const auto& path : {what.base / ".git/yarn-cache", what.target / ".pnp.cjs", what.target / ".pnp.js",
                             what.target / ".pnp.loader.mjs", what.target / "node_modules/.pnpm-config",
                             what.target / "pnpm-workspace.yaml"})
        if (!is_link(path) && !is_link(path.parent_path()))
            grants.push_back(concat("--allow-write=", path));
    // What the caller grants to the tests is not for the package manager.
    const auto run_with = [&](strings more) {
        more.insert(more.begin(), words.begin(), words.end());
        return run_guarded(work, guard_for_install(work.project.root, {true, terms.project, grants}),
                           {*program, more, {}, what.target}, work.settings().install_timeout_ms);
    };
    // These two can unpack without running any of the ref's code, which could hide a script from the judge.
    const bool unpacks_first = is_classic_yarn || command.front() == "pnpm";
    if (unpacks_first && run_with(is_classic_yarn ? strings{"--ignore-scripts"}
                                                  : strings{"--ignore-scripts", "--ignore-pnpmfile"})
                             .ran.printed.ended.succeeded())
        dependencies.learn_scripts_in(what.target);
    const auto done = run_with(unpacks_first ? strings{"--force"} : strings());
    const auto& ended = done.ran.printed.ended;
    auto told = shell_command(command);
    work.add_artifact(stage, evidence_kind::command, concat(told, " gave ", ended.shell_status()),
                      concat("install-", stage.evidence.size() + 1, ".log"), done.log);
    show_log(call, done.log, !ended.succeeded());
    strings denied;
    for (const auto& denial : done.ran.seen.denied)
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

} // namespace detail

/// If it fails, the suites that need it have that as their obstacle.
inline void install_stage(const invocation& call, recording& work, const subject& what, const guard& terms,
                          std::vector<suite>& suites, dependency_stage& dependencies) {
    if (std::ranges::none_of(suites, &suite::is_javascript))
        return work.skip(stage_name::install, "no suite needs it");
    work.in_stage(stage_name::install, [&](runs::stage& stage) {
        strings reasons;
        for (auto& each : suites) {
            try {
                if (each.is_javascript())
                    reasons.push_back(detail::install(call, work,
                                                      {what.base, normal_path(each.folder, what.target)},
                                                      terms, stage, dependencies));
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
