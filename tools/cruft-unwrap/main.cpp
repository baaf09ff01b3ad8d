#include <cruft/core/cli/tool.hpp>
#include <cruft/evidence/audit_log.hpp>
#include <cruft/shim/describe.hpp>
#include <cruft/shim/install.hpp>

namespace {

using namespace cruft;

constexpr cruft::option all_option{"all", "", "Name the scope too; the same things are removed"};

int unwrap(const invocation& call) {
    const auto places = shim::current_layout();
    const auto lock = lock_exclusively(places.home);
    const bool dry_run = call.args.has(dry_run_option);
    const auto steps = shim::plan_unwrap(places);
    if (!dry_run)
        shim::apply(steps);
    const auto log = evidence::default_log_path();
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("dry_run", dry_run);
            field("changes", steps);
            field("kept_audit_log", is_file(log) ? std::optional(log) : std::nullopt);
        });
        return 0;
    }
    if (!dry_run && !steps.empty())
        call.out.line("cruft is off.");
    if (call.args.has(all_option))
        call.out.line("Scope: all of cruft's wrapper state (profile blocks, shims, manifest).");
    print(call.out, steps, dry_run);
    if (is_file(log))
        call.out.line("The audit log is kept: ", log);
    for (const auto& [what, folder] : {std::pair("Your grants and settings are", settings_folder()),
                                       std::pair("The cache is", cache_folder())})
        if (is_folder(folder))
            call.out.line(what, " kept: ", folder);
    if (!dry_run && !steps.empty() && includes(process::search_path(), places.shim_folder()))
        call.out.line("A shell that is already open may remember the shims: open a new one, or run: hash -r");
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-unwrap", {{"",
                                  "",
                                  "Remove the shims, their manifest and the PATH block, and nothing else.",
                                  {dry_run_option, all_option, json_option},
                                  {"cruft-unwrap --dry-run", "cruft-unwrap"},
                                  unwrap}})
        .main(argc, argv);
}
