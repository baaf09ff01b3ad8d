#pragma once

#include "job.hpp"

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/locked/notices.hpp>
#include <cruft/managers/commands.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/project.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/process/supervise.hpp>
#include <cruft/shim/resolve.hpp>

// What has to happen outside the sandbox before Node or a package manager can run inside it.
namespace cruft::wrap {

inline bool is_corepack(const fs::path& program) {
    return contains(real_path(program).value_or("").native(), "/corepack/dist/");
}

/// corepack and pnpm fetch the version that a project names when they are first run there, and pnpm notes it
/// in the lockfile. Asking for the version has them do so, and runs no dependency.
inline void fetch_pinned_manager(const job& task, const fs::path& project) {
    const std::string name(after_last(task.typed.front(), "/"));
    if (!managers::has_grammar(name) || managers::bun::grammar.is_program(name))
        return;
    const auto pinned = packages::installed_manifest(project)
                            ? packages::load_manifest(project).value().package_manager.label()
                            : "";
    if (pinned.empty() && !is_corepack(task.program.value()))
        return;
    const auto key = concat(task.program.value(), ' ', pinned, ' ', variable("COREPACK_HOME").value_or(""));
    if (locked::newly_told(project, "fetched", {key}).empty())
        return;
    const auto trust = process::sibling("cruft-trust");
    const descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    if (!process::supervise(
             {trust,
              {"cruft-trust", "own-work", "--", normal_path(task.program.value()).native(), "--version"},
              std::nullopt,
              project,
              {-1, nowhere.get(), -1}})
             .succeeded())
        locked::forget_told(project);
}

/// bun stands in for Node through links in /tmp, whatever TMPDIR says. If it cannot make them, it runs Node.
inline void make_bun_links(const job& task) {
    if (!managers::bun::grammar.is_program(after_last(task.typed.front(), "/")))
        return;
    const auto program = real_path(task.program.value());
    const auto is_its_own = [&](const fs::path& folder) {
        return folder.filename().native().starts_with("bun-node-") && real_path(folder / "node") == program;
    };
    if (!program || std::ranges::any_of(visible_entries_of("/tmp"), is_its_own))
        return;
    const temporary_folder empty("cruft-bun");
    write_file(empty.path() / "package.json", R"({"scripts": {"nothing": "exit"}})");
    process::collect(
        {*program, {"bun", "--bun", "run", "nothing"}, environment({"PATH=/usr/bin:/bin"}), empty.path()});
}

/// A version manager's shim needs its settings and state in the real home, and would otherwise fall back on
/// another Node. So it is asked beforehand, and what it has chosen goes first on PATH.
inline job with_versions_chosen(job task) {
    const auto node = shim::real_program("node").value_or("");
    const auto folder = node.parent_path();
    if (folder.filename() != "shims" && !folder.native().ends_with("/.volta/bin"))
        return task;
    auto variables = shim::without_shims(environment::current());
    variables.unset_if([](std::string_view name) { return name == "NODE_OPTIONS"; });
    const auto program = real_path(node).value_or(node);
    const bool is_mise = program.filename() == "mise";
    const auto answer = process::collect(
        {is_mise ? program : node,
         is_mise ? strings{"mise", "bin-paths"} : strings{"node", "-p", "path.dirname(process.execPath)"},
         variables});
    const auto chosen = replace_all(trim(answer.output.head), "\n", ":");
    if (!answer.ended.succeeded() || !chosen.starts_with('/'))
        return task;
    variables = environment::current();
    variables.set("PATH", concat(chosen, ':', variable("PATH").value_or("")));
    variables.make_current();
    if (task.program.value().parent_path() == folder)
        task.program = shim::real_program(task.program.value().filename().native());
    return task;
}

} // namespace cruft::wrap
