#include "grants.hpp"
#include <cruft/core/cli/tool.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/policy/describe.hpp>
#include <cruft/policy/saved_report.hpp>
#include <cruft/sandbox/probe.hpp>
#include <cruft/sandbox/profiles.hpp>

namespace {

using namespace cruft;

constexpr cruft::option allow_unchecked_option{"allow-unchecked", "",
                                               "Pass a report whose checks are incomplete"};

int show(const invocation& call) {
    call.args.expect_operands(0, 1);
    const auto& operands = call.args.operands();
    const auto profile =
        operands.empty() ? policy::profile::audit : choose<policy::profile>(operands[0], "policy profile");
    const auto controls = sandbox::controls_of(profile, sandbox::this_host());
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("profile", profile);
            field("policy", controls);
        });
        return 0;
    }
    call.out.line("Profile: ", styled{tone::strong, std::string(name_of(profile))});
    print(call.out, controls);
    call.out.line("A profile's name promises nothing: only a control that reads \"enforced\" is guaranteed.");
    return 0;
}

document read_input(const strings& operands) {
    const auto name = operands.size() > 1 ? operands[1] : "-";
    if (name == "-" && ::isatty(STDIN_FILENO) != 0)
        throw error(failure::usage, "no report was given; try: cruft-trust --json | cruft-policy check ",
                    operands[0]);
    return read_named_json(name);
}

void print_objections(const console& out, const policy::saved_report& found) {
    for (const auto& risk : found.risks) {
        out.line(styled{tone::bad, std::string(name_of(risk.kind))}, ' ', risk.subject,
                 risk.id ? " " + *risk.id : "", ": ", risk.reason);
        if (!risk.next_action.empty())
            out.line("  ", risk.next_action);
    }
    for (const auto& check : found.checks)
        out.line(styled{tone::warning, std::string(name_of(check.status))}, ' ', name_of(check.name), ": ",
                 check.reason);
}

int check(const invocation& call) {
    call.args.expect_operands(1, 2, "the profile: audit, ci, paranoid or locked");
    const auto profile = choose<policy::profile>(call.args.operands()[0], "policy profile");
    const auto found = objections(profile, policy::read_report(read_input(call.args.operands()).object()));
    const bool blocked = !found.risks.empty();
    const bool incomplete = !found.checks.empty() && !call.args.has(allow_unchecked_option);
    std::string result = incomplete ? "incomplete" : "pass";
    if (blocked)
        result = "blocked";
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("profile", profile);
            field("result", result);
            field("risks", in_brief(found.risks));
            field("checks", in_brief(found.checks));
        });
    } else {
        print_objections(call.out, found);
        call.out.line("Profile ", name_of(profile), ": ",
                      styled{blocked || incomplete ? tone::bad : tone::good, result});
    }
    if (blocked)
        return exit_code_of(failure::blocked);
    return incomplete ? exit_code_of(failure::unavailable) : 0;
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-policy",
                {{"",
                  "[audit|ci|paranoid|locked]",
                  "Show the level at which a profile holds each control on this host.",
                  {json_option},
                  {"cruft-policy ci", "cruft-policy locked --json | jq '.policy[]'"},
                  show},
                 {"check",
                  "PROFILE [REPORT]",
                  "Gate on a report of cruft-trust or cruft-inspect: exit 0, 77 or 69.",
                  {allow_unchecked_option, json_option},
                  {"cruft-trust --json | cruft-policy check ci", "cruft-policy check locked report.json"},
                  check},
                 {"grant",
                  "",
                  "Let runs under locked reach a host, path or variable from now on.",
                  policy_tool::with_grant_options({}),
                  {"cruft-policy grant --script dev --allow-host localhost:5432",
                   "cruft-policy grant --share --script prepare --allow-write .git/config",
                   "cruft-policy grant --global --command some-agent --unconfined"},
                  policy_tool::give},
                 {"grants",
                  "",
                  "List the grants that apply here, and the variables that are withheld.",
                  {directory_option, {"all", "", "Those of every project"}, json_option},
                  {"cruft-policy grants"},
                  policy_tool::list},
                 {"revoke",
                  "",
                  "Take a grant back, or with its options only those.",
                  policy_tool::with_grant_options(
                      {policy_tool::all_option, policy_tool::former_project_option}),
                  {"cruft-policy revoke --script dev", "cruft-policy revoke --all"},
                  policy_tool::revoke},
                 {"accept",
                  "",
                  "Show what the project's .cruft/grants.json asks for, and grant it.",
                  {directory_option, json_option},
                  {"cruft-policy accept"},
                  policy_tool::accept}})
        .main(argc, argv);
}
