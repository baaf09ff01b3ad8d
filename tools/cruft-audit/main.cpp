#include "front_door.hpp"

#include <cruft/runs/config.hpp>
#include <cruft/runs/options.hpp>
#include <cruft/runs/store.hpp>

#include <span>

namespace {

using namespace cruft;

constexpr cruft::option limit_option{"limit", "N", "Only the last N"};
constexpr cruft::option denied_option{"denied", "", "Only the runs in which something was denied or blocked"};

void keep_last(std::vector<runs::event>& entries, const arguments& args) {
    entries.erase(entries.begin(),
                  entries.end() - std::min<std::ptrdiff_t>(std::ssize(entries),
                                                           args.count(limit_option).value_or(UINT32_MAX)));
}

int show_events(const invocation& call) {
    call.args.expect_operands(0, 1);
    const auto owner =
        runs::load_project(runs::root_for(fs::current_path()), call.args.value(runs::config_option));
    const auto folder = runs::store(owner.store())
                            .find(call.args.operands().empty() ? "latest" : call.args.operands().front());
    auto events = runs::read_events(folder);
    keep_last(events, call.args);
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("id", folder.filename());
            field("events", events);
        });
        return 0;
    }
    for (const auto& each : events)
        call.out.line(styled{tone::faint, each.time}, "  ", padded(each.name, 28),
                      call.args.has(runs::quiet_option) ? "" : each.detail);
    return 0;
}

void print(const console& out, const audit::logged_run& each) {
    out.line(styled{tone::faint, each.started_at}, "  ", each.cwd, "  ",
             styled{tone::strong, shell_command(each.argv)}, "  (",
             each.signal ? concat("signal ", *each.signal) : concat("exit ", each.exit_code.value_or(0)),
             each.problem ? ": " : "", each.problem.value_or(""), ')');
    for (const auto& denial : each.denied)
        out.line("  denied ", padded(name_of(denial.kind), 8), denial.target, denial.by ? " to " : "",
                 denial.by.value_or(""), styled{tone::bad, denial.is_credential ? "  CREDENTIAL" : ""});
}

void report_damage(const invocation& call, const audit::log_reader& log) {
    if (log.damaged.empty())
        return;
    if (log.record_count == 0)
        throw error(failure::bad_input, log.damaged.front(), ": not a record of cruft-wrap or cruft-trust");
    const auto named = std::span(log.damaged).first(std::min<std::size_t>(log.damaged.size(), 3));
    const auto others = log.damaged_count - named.size();
    call.err.line(call.tool, ": left out what is no whole record: ", join(named, ", "),
                  others == 0 ? "" : concat(" and ", others, " more"));
}

int show_log(const invocation& call) {
    std::vector<audit::logged_run> listed;
    bool has_shown_any = false;
    audit::log_reader log(
        {.only_denied = call.args.has(denied_option), .last = call.args.count(limit_option)},
        [&](const audit::logged_run& run) {
            has_shown_any = true;
            if (call.wants_json())
                listed.push_back(run);
            else
                print(call.out, run);
        });
    if (call.args.operands().empty())
        log.read_default_log();
    for (const auto& name : call.args.operands())
        log.read(name);
    report_damage(call, log);
    log.finish();
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("runs", listed);
            field("damaged", log.damaged);
        });
    } else if (!has_shown_any) {
        call.out.line("No such run is on record.");
    }
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-audit",
                {{"",
                  "[RUN-ID | latest]",
                  "Show the events of a stored run, in order.",
                  runs::with_common_options({limit_option}),
                  {"cruft-audit latest", "cruft-audit log --denied"},
                  show_events},
                 {"log",
                  "[FILE...]",
                  "Show what ran through the shims or with --audit-log, where, and what was denied.",
                  {limit_option, denied_option, json_option},
                  {"cruft-audit log --limit 20", "cruft-audit log runs.jsonl --json | jq '.runs[].denied[]'"},
                  show_log}},
                runs::exit_code_for)
        .main(argc, argv);
}
