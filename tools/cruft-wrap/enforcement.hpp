#pragma once

#include "job.hpp"
#include "options.hpp"
#include <cruft/shim/resolve.hpp>

#include <cruft/locked/notices.hpp>
#include <cruft/locked/subject.hpp>
#include <cruft/managers/npm/helper_programs.hpp>
#include <cruft/managers/other_commands.hpp>
#include <cruft/process/locate.hpp>

// What `paranoid` and `locked` do with the commands of package managers.
namespace cruft::wrap {

/// cruft-trust does the judging and the confining, and writes the record, since it knows the risks.
inline process::launch handed_to_trust(const job& task, const arguments& args) {
    if (std::ranges::any_of(grant_options, [&](const option& each) { return args.has(each); }) ||
        args.has(sandbox_option))
        throw error(failure::usage, "under this policy an install has a sandbox for each script; grant to "
                                    "those with cruft-trust approve");
    const auto trust = process::sibling("cruft-trust");
    strings argv{"cruft-trust", "install", "--brief", concat("--policy=", name_of(task.profile.value()))};
    if (const auto log = args.value(log_option))
        argv.push_back("--audit-log=" + *log);
    if (args.has(record_option))
        argv.emplace_back("--record");
    argv.insert(argv.end(), {"--", normal_path(task.program.value()).native()});
    argv.insert(argv.end(), task.typed.begin() + 1, task.typed.end());
    return {trust, argv};
}

/// A manager that is started by its path, or before it has a shim, still passes the one for Node.
inline job as_manager_if_installing(job task) {
    const auto command = after_last(task.typed.front(), "/") == "node"
                             ? managers::command_run_by_node({task.typed.begin() + 1, task.typed.end()})
                             : std::nullopt;
    if (command &&
        managers::purpose_of(after_last(command->front(), "/"), {command->begin() + 1, command->end()}) ==
            managers::purpose::installs) {
        task.typed = *command;
        task.program = task.argv0 = command->front();
    }
    return task;
}

/// Throws for a command that would install where cruft cannot step in.
inline managers::purpose admitted_purpose(const job& task) {
    const auto name = after_last(task.typed.front(), "/");
    const strings arguments(task.typed.begin() + 1, task.typed.end());
    const auto purpose = managers::purpose_of(name, arguments);
    if (purpose == managers::purpose::installs_unforeseen) {
        strings unguarded{"env",
                          "PATH=" + shim::without_shims(environment::current()).get("PATH").value_or(""),
                          std::string(name), "--ignore-scripts"};
        unguarded.insert(unguarded.end(), arguments.begin(), arguments.end());
        throw error(failure::blocked,
                    "this command ends with an install that cruft cannot judge beforehand. Run it without "
                    "the shims and the scripts, and then install again: ",
                    secrets::redactor()(shell_command(unguarded)));
    }
    if (purpose == managers::purpose::unclear)
        throw error(failure::usage, "cruft cannot tell whether this is an install; write ", name,
                    "'s command before its options");
    if (purpose == managers::purpose::builds_unguarded)
        throw error(failure::blocked, "this command would run a git package's scripts outside any sandbox; "
                                      "install the package, or clone it and work there");
    if (managers::is_install_by_corepack(name == "node" ? arguments : task.typed))
        throw error(failure::blocked,
                    "corepack would install where cruft cannot judge it. Pin the version with "
                    "`npm pkg set packageManager=NAME@VERSION`, and then run that manager");
    return purpose;
}

inline environment guarded_variables(const job& task, environment variables) {
    const auto name = after_last(task.typed.front(), "/");
    if (managers::has_grammar(name))
        return managers::guarded_for_other_command(std::move(variables), task.typed, task.program.value());
    const auto command = name == "node"
                             ? managers::command_run_by_node({task.typed.begin() + 1, task.typed.end()})
                             : std::nullopt;
    return command ? managers::guarded_for_other_command(std::move(variables), *command, command->front())
                   : variables;
}

inline void overrule_projects_helpers(environment& variables, const job& task, const console& err) {
    const auto where = locked::place_of(fs::current_path());
    strings names;
    for (const auto& root : {where.package, where.project})
        if (is_file(root / ".npmrc"))
            for (const auto& name : managers::npm::keep_users_helpers(
                     variables, managers::npm::config::load({}, root, task.program)))
                add_once(names, name);
    if (names = locked::newly_told(where.project, "helpers", names); !names.empty())
        err.line("cruft: the project's .npmrc sets ", join(names, ", "),
                 ", which would run outside the sandbox. Your own setting is used.");
}

/// For what runs outside a sandbox and is no install: anything under `paranoid`, and a manager's own work.
inline process::launch guarded_launch(const job& task, const console& err) {
    const auto name = after_last(task.typed.front(), "/");
    if (managers::ends_with_install(task.typed))
        err.line("cruft: this leaves its install out, which cruft could not judge. Afterwards, run: ", name,
                 " install");
    auto target = task.launch();
    if (task.profile != policy::profile::locked) {
        target.variables = guarded_variables(task, environment::current());
    } else if (managers::may_run_project_code(name, {task.typed.begin() + 1, task.typed.end()})) {
        target.argv.front() = normal_path(target.program).native();
        target.argv.insert(target.argv.begin(), {"cruft-trust", "own-work", "--"});
        target.program = process::sibling("cruft-trust");
    } else {
        target.variables =
            shim::without_shims(environment::current()); // Or the node that npm starts would be confined.
    }
    if (!target.variables)
        target.variables = environment::current();
    if (name == "npm")
        managers::npm::leave_out_closing_install(*target.variables,
                                                 {task.typed.begin() + 1, task.typed.end()});
    if (task.profile == policy::profile::locked) // Other managers hand some commands to npm.
        overrule_projects_helpers(*target.variables, task, err);
    return target;
}

} // namespace cruft::wrap
