#include "proof.hpp"
#include "verification.hpp"
#include <cruft/sandbox/host_of_wrap.hpp>

#include <cruft/core/cli/tool.hpp>
#include <cruft/evidence/audit_log.hpp>
#include <cruft/managers/npm/installation.hpp>
#include <cruft/policy/describe.hpp>
#include <cruft/policy/saved_report.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/runs/options.hpp>
#include <cruft/runs/run.hpp>
#include <cruft/sandbox/profiles.hpp>
#include <cruft/shim/describe.hpp>

namespace {

using namespace cruft;

constexpr cruft::option connectivity_option{"connectivity", "",
                                            "Also try to reach GitHub, and the model's server if one is set"};

/// What cruft-trust finds without asking any server.
struct project_facts {
    std::optional<std::string> root;
    std::optional<std::string> lockfile;
    std::optional<std::string> problem;
    policy::saved_report report;

    static void fields(auto& self, auto field) {
        field("root", self.root);
        field("lockfile", self.lockfile);
        field("checks", in_brief(self.report.checks));
        field("problem", self.problem);
    }
};

struct log_facts {
    fs::path path;
    std::uint64_t bytes = 0;
    bool is_writable = false;

    static void fields(auto& self, auto field) {
        field("kind", "audit-log");
        field("path", self.path);
        field("bytes", self.bytes);
        field("writable", self.is_writable);
    }
};

struct diagnosis {
    project_facts project;
    shim::status shims;
    std::optional<fs::path> node;
    std::optional<std::string> node_version;
    std::optional<std::string> npm_version;
    log_facts log;
    sandbox::host machine = sandbox::host_of_wrap();
    std::vector<sandbox::plan> sandboxes{};
    std::vector<doctor::proof> proofs{};
    std::vector<doctor::check> verification{};
};

project_facts examine_project() try {
    const auto trust = process::sibling("cruft-trust");
    const auto answer =
        parse_json(process::collect({trust, {trust.native(), "--json", "--offline"}}).output.head,
                   "cruft-trust's report");
    const document_node root = answer.object(), lockfile = root["project"]["lockfile"];
    if (root["error"])
        return {.problem = root["error"]["message"].string()};
    return {root["project"]["root"].string(), lockfile ? std::optional(lockfile.string()) : std::nullopt,
            std::nullopt, policy::read_report(root)};
} catch (const error& problem) {
    return {.problem = problem.what()};
}

log_facts examine_log() {
    const auto path = evidence::default_log_path();
    return {path, is_file(path) ? fs::file_size(path) : 0, doctor::could_write(path, false)};
}

std::optional<std::string> version_of_node(const fs::path& program) try {
    const auto answer = process::collect({program, {program.native(), "--version"}});
    return answer.ended.succeeded() ? std::optional<std::string>(trim(answer.output.head, "v\n"))
                                    : std::nullopt;
} catch (const error&) {
    return std::nullopt;
}

diagnosis diagnose() {
    const auto node = shim::real_program(shim::node_override("node").value_or("node")),
               npm = shim::real_program("npm");
    diagnosis found{examine_project(),
                    shim::inspect(shim::current_layout()),
                    node,
                    node ? version_of_node(*node) : std::nullopt,
                    npm ? managers::npm::version_of(*npm) : std::nullopt,
                    examine_log()};
    for (const auto profile :
         {sandbox::native_strict, sandbox::profile::workspace, sandbox::profile::install_script}) {
        found.sandboxes.push_back(sandbox::typical_plan(profile, found.machine));
        std::ranges::copy(doctor::prove(found.sandboxes.back()), std::back_inserter(found.proofs));
    }
    return found;
}

/// The project's manager, if the shims have a policy that does not reach its installs.
std::optional<std::string_view> unguarded_manager(const diagnosis& found) {
    const auto& manager = found.shims.manager;
    const bool is_left_out = manager && !manager->guards_installs &&
                             found.shims.profile >= policy::profile::paranoid &&
                             manager->name != manager_traits::default_manager().name;
    return is_left_out ? std::optional<std::string_view>(manager->name) : std::nullopt;
}

policy::profile profile_in_force(const diagnosis& found) {
    return unguarded_manager(found) ? policy::profile::audit
                                    : found.shims.profile.value_or(policy::profile::audit);
}

strings next_steps(const diagnosis& found) {
    auto steps = shim::next_steps(found.shims);
    if (const auto name = unguarded_manager(found))
        steps.push_back(concat("The shims' policy does not guard installs by ", *name,
                               ". Use: cruft-trust install --confine -- ", *name, " install"));
    if (const auto& manager = found.shims.manager; manager && manager->refusal)
        steps.push_back(concat("Installs by ", manager->name, " are refused here: ", *manager->refusal));
    if (!found.node_version)
        steps.insert(steps.begin(), "Install Node.js, or correct CRUFT_NODE: no working node was found");
    if (found.shims.records && !found.log.is_writable)
        steps.push_back(concat("The shims record nothing until ", found.log.path, " can be written"));
    for (const auto& missing :
         {found.machine.no_landlock, found.machine.no_supervision, found.machine.no_namespaces})
        if (missing)
            steps.push_back(concat("For the sandbox, since ", missing->cause, ": ", missing->remedy));
    for (const auto& each : found.verification)
        if (each.status == doctor::health::error)
            steps.push_back("Correct " + each.detail);
    const auto& report = found.project.report;
    if (!report.risks.empty() ||
        std::ranges::any_of(report.checks, policy::leaves_gap, &policy::check_summary::status))
        steps.emplace_back("For the whole report on this project: cruft-trust");
    return steps;
}

struct sandbox_summary {
    const sandbox::plan& rules;
    int landlock_abi;

    static void fields(auto& self, auto field) {
        field("profile", self.rules.asked.chosen);
        field("available", !self.rules.refusal);
        field("reason", self.rules.refusal);
        field("landlock_abi", self.landlock_abi);
        field("namespaces", self.rules.uses_namespaces);
    }
};

void print_json(const invocation& call, const diagnosis& found) {
    std::vector<sandbox_summary> sandboxes;
    for (const auto& rules : found.sandboxes)
        sandboxes.push_back({rules, found.machine.landlock_abi});
    call.print_fields([&](auto field) {
        field("project", found.project);
        field("wrapper", found.shims);
        field("backend", nested{[&](auto inner) {
                  inner("selected", "node");
                  inner("path", found.node);
                  inner("version", found.node_version);
                  inner("npm_version", found.npm_version);
              }});
        field("sandbox_profiles", sandboxes);
        field("sandbox_controls", found.proofs);
        field("policy", controls_of(profile_in_force(found), found.machine));
        field("evidence", std::vector{found.log});
        field("risks", in_brief(found.project.report.risks));
        field("verification", found.verification);
        field("next_steps", next_steps(found));
    });
}

void print_project(const console& out, const project_facts& project, bool lists_risks) {
    if (!project.root)
        return out.line("Project: not judged (", project.problem.value_or(""), ')');
    out.line("Project: ", *project.root, ", judged from local facts alone");
    for (const auto kind : values_of<policy::risk_kind>()) {
        const auto is_of_kind = [&](const auto& risk) { return risk.kind == kind; };
        const auto waived = std::ranges::count_if(
            project.report.risks, [&](const auto& risk) { return is_of_kind(risk) && risk.waived; });
        if (const auto count = std::ranges::count_if(project.report.risks, is_of_kind))
            out.line("  ", name_of(kind), ": ", count,
                     waived == 0 ? "" : concat(", ", waived, " of them approved or otherwise settled"));
        for (const auto& risk : project.report.risks)
            if (lists_risks && is_of_kind(risk))
                out.line("    ", risk.subject, ": ", risk.reason);
    }
    for (const auto& check : project.report.checks)
        if (leaves_gap(check.status))
            out.line("  ", name_of(check.name), ' ',
                     styled{tone::warning, std::string(name_of(check.status))}, ": ", check.reason);
}

/// In brief, what a sandbox never claims is left out.
void print_sandbox(const console& out, const sandbox::plan& rules, const std::vector<doctor::proof>& proofs,
                   bool is_verbose) {
    const auto name = name_of(rules.asked.chosen);
    if (rules.refusal)
        return out.line("Sandbox ", name, ": not available, since ", *rules.refusal);
    out.line("Sandbox ", name, ", each enforced control proven just now:");
    policy::control_table brief, whole;
    for (const auto& each : proofs)
        if (each.profile == rules.asked.chosen && (is_verbose || each.confined))
            (is_verbose || each.state.level != policy::level::enforced ? whole : brief).push_back(each.state);
    policy::print_briefly(out, brief);
    policy::print(out, whole);
}

/// In brief, warnings with the same cause share a line, and what is fine is only counted.
void print_verification(const console& out, const std::vector<doctor::check>& checks, bool is_verbose) {
    out.line(
        "For review, scan and test: ", std::ranges::count(checks, doctor::health::ok, &doctor::check::status),
        " of ", checks.size(), " checks pass");
    std::vector<doctor::check> lines;
    for (const auto& each : checks) {
        const auto alike = std::ranges::find(lines, each.detail, &doctor::check::detail);
        if (!is_verbose && each.status == doctor::health::ok)
            continue;
        if (is_verbose || alike == lines.end())
            lines.push_back(each);
        else
            alike->name += ", " + each.name;
    }
    for (const auto& each : lines)
        out.line("  ",
                 styled{each.status == doctor::health::ok ? tone::good : tone::warning,
                        padded(name_of(each.status), 15)},
                 each.name, ": ", each.detail);
}

void print_state(const console& out, const diagnosis& found, bool is_verbose) {
    out.line("Node: ", found.node_version.value_or("not found"), ", npm ",
             found.npm_version.value_or("of unknown version"));
    out.line("  Your own node runs your code. cruft has no JavaScript engine; it only watches and limits.");
    shim::print(out, found.shims);
    const auto size = found.log.bytes == 0 ? ", empty" : concat(", ", found.log.bytes, " bytes");
    out.line("Audit log: ", found.log.path, found.log.is_writable ? size : ", which cannot be written");
    print_project(out, found.project, is_verbose);
    for (const auto& rules : found.sandboxes)
        print_sandbox(out, rules, found.proofs, is_verbose);
    const auto profile = profile_in_force(found);
    out.line("Policy ", name_of(profile), unguarded_manager(found) ? ", for this project's installs:" : ":");
    (is_verbose ? policy::print : policy::print_briefly)(out, controls_of(profile, found.machine));
    print_verification(out, found.verification, is_verbose);
    if (!is_verbose)
        out.line(styled{tone::faint, "--verbose gives the reason for each of these."});
}

void print(const invocation& call, const diagnosis& found) {
    const auto& out = call.out;
    const auto steps = next_steps(found);
    out.line(styled{tone::strong, steps.empty() ? "Nothing needs doing." : "Next steps:"});
    for (const auto& step : steps)
        out.line("  ", step);
    if (call.args.has(runs::quiet_option))
        return;
    out.line();
    print_state(out, found, call.args.has(verbose_option));
}

int probe(const invocation& call) {
    call.args.expect_operands(3, 3, "the control, the folder and the port");
    const auto& operands = call.args.operands();
    call.out.write(doctor::attempt(choose<policy::control>(operands[0], "control"), operands[1],
                                   parse_number<std::uint16_t>(operands[2]).value_or(0))
                       ? "allowed"
                       : "stopped");
    return 0;
}

int report(const invocation& call) {
    auto found = diagnose();
    found.verification =
        doctor::check_verification(call.args.value(runs::config_option), call.args.has(connectivity_option));
    if (call.wants_json())
        print_json(call, found);
    else
        print(call, found);
    return std::ranges::count(found.verification, doctor::health::error, &doctor::check::status) == 0
               ? 0
               : runs::exit_code_for(failure::bad_input);
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-doctor",
                {{"",
                  "",
                  "Show what is set up on this machine and in this project, and what to do next.",
                  runs::with_common_options({connectivity_option}),
                  {"cruft-doctor", "cruft-doctor --json | jq .wrapper.state"},
                  report},
                 {"probe",
                  "CONTROL FOLDER PORT",
                  "One of its own probes.",
                  {},
                  {},
                  probe,
                  operand_style::mixed,
                  false}})
        .main(argc, argv);
}
