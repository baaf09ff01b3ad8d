#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/sandbox/flags.hpp>
#include <cruft/shim/script_shell.hpp>
#ifdef CRUFT_LINUX
#include <cruft/sandbox/linux/fence_keeper.hpp>
#endif

namespace cruft::wrap {

/// The operands are a package manager's program, and then its arguments from the first on.
inline int run_fenced([[maybe_unused]] const invocation& call,
                      [[maybe_unused]] process::outcome (*run_confined)(const process::launch&)) {
#ifdef CRUFT_LINUX
    using namespace sandbox::flags;
    call.args.expect_operands(2, SIZE_MAX, "the program to run");
    const auto paths_of = [&](const option& which) {
        const auto words = call.args.values(which);
        return std::vector<fs::path>(words.begin(), words.end());
    };
    std::optional<shim::script_launcher> launcher;
    if (const auto gate = call.args.value(gate_option))
        launcher.emplace(
            *gate, [=](const strings& argv) { return shim::be_script_shell(argv, run_confined, true); });

    sandbox::kernel::fence_keeper keeper(
        {paths_of(project_option), paths_of(allow_write_option), paths_of(protect_option)});
    const auto record_refusals = [&](const process::outcome&) {
        if (const auto file = call.args.value(refusals_option); file && !keeper.refused().empty())
            write_file(*file, join(keeper.refused(), {"\0", 1}) + '\0');
    };
    const auto& operands = call.args.operands();
    const auto ended =
        process::supervise({operands.front(), {operands.begin() + 1, operands.end()}},
                           {.only_keep = {{STDERR_FILENO}}, .on_end = record_refusals, .sandbox = &keeper});
    launcher.reset();
    if (ended.how == process::outcome::ending::not_started)
        throw process::start_failure(operands.front(), ended.value);
    if (ended.how == process::outcome::ending::refused)
        throw error(failure::no_sandbox, ended.cause_text());
    return process::pass_on(ended);
#else
    throw error(failure::no_sandbox, "only Linux can watch what a package manager writes");
#endif
}

} // namespace cruft::wrap
