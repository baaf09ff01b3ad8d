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
#include <cruft/shim/refresh.hpp>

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

/// mise's shims choose a version by the working directory, which an install leaves while it resolves. So what
/// they would choose here takes their place on PATH, with the variables that they would set.
inline job with_choices_of_mise(job task) {
    const auto shims = shim::shims_of_mise();
    if (!task.program || shims.empty() || !includes(process::search_path(), shims))
        return task;
    const auto mise =
        real_path(task.program->parent_path() == shims ? *task.program : shims / "node").value_or("");
    if (mise.filename() != "mise")
        return task;
    const auto given = shim::without_shims(environment::current());
    const auto answer = process::collect({mise, {"mise", "env", "--json"}, given});
    if (!answer.ended.succeeded())
        return task;
    const auto chosen = parse_json(answer.output.head, "mise's answer");
    auto variables = environment::current();
    for (const document_node each : chosen.object().members())
        variables.set(each.key(), each.text_if_string());
    auto folders = process::search_path();
    const auto chosen_path = variables.get("PATH").value_or("");
    std::vector<fs::path> added;
    for (const auto folder : split(chosen_path, ':'))
        if (!includes(folders, std::string(folder)) && !contains(folder, "node_modules"))
            added.emplace_back(std::string(folder));
    folders.insert(std::ranges::find(folders, shims), added.begin(), added.end());
    strings path;
    for (const auto& folder : folders)
        path.push_back(folder.native());
    variables.set("PATH", join(path, ":"));
    variables.make_current();
    if (task.program->parent_path() == shims)
        task.program =
            process::find_in(added, task.program->filename().native(), shim::is_real).value_or(*task.program);
    return task;
}

/// Any other version manager's shim needs its settings and state in the real home, and would otherwise fall
/// back on another Node. So it is asked beforehand, and what it has chosen goes first on PATH.
inline job with_versions_chosen(job task) {
    const auto node = shim::real_program("node").value_or("");
    const auto folder = node.parent_path();
    if (folder.filename() != "shims" && !folder.native().ends_with("/.volta/bin"))
        return task;
    auto variables = shim::without_shims(environment::current());
    variables.unset_if([](std::string_view name) { return name == "NODE_OPTIONS"; });
    const auto answer = process::collect({node, {"node", "-p", "path.dirname(process.execPath)"}, variables});
    const auto chosen = trim(answer.output.head);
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
