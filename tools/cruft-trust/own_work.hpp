#pragma once

#include "options.hpp"
#include "turn.hpp"
#include <cruft/locked/deferred_notes.hpp>
#include <cruft/managers/other_commands.hpp>
#include <cruft/process/supervise.hpp>
#include <cruft/shim/refresh.hpp>
#include <cruft/shim/scripts.hpp>

#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/protection/written_records.hpp>
#include <cruft/trust/install/preflight.hpp>

// A manager's own work under `locked`, such as `publish`. The manager keeps the user's credentials, and each
// script that it runs is confined as if it had been typed. Read `do_own_work` first.
namespace cruft::trust_tool {

/// A program for the manager to start, which first takes back what cruft has done to the variables. bash
/// would complain of one that it keeps for itself, such as UID.
inline void write_stand_in(const fs::path& file, const packages::own_work& work, const std::string& rest) {
    auto text = concat("#!", shim::shim_interpreter(), '\n');
    for (const auto& [name, value] : work.without_hook)
        text += value ? concat("export ", name, '=', sh_quote(*value), '\n')
                      : concat("unset ", name, " 2>/dev/null\n");
    write_file(file, text + rest, 0700);
}

/// The shims are off the manager's PATH, but git's hooks need them.
inline void write_stand_ins(packages::own_work& work, const packages::script_hook& hook) {
    const auto folder = hook.folder_of_git();
    const auto entry = sh_quote(concat(folder, ':'));
    write_stand_in(hook.program, work,
                   concat("case $PATH in *", entry, "*) PATH=${PATH%%", entry, "*}${PATH#*", entry,
                          "} ;; esac\nexec ", sh_quote(process::sibling("cruft-wrap").native()),
                          " locked --script=\"$npm_lifecycle_event\" -- ", sh_quote(work.shell),
                          " \"$@\"\n"));
    auto& variables = work.command.variables.value();
    if (const auto git = process::find_on_path("git")) {
        make_folders(folder);
        write_stand_in(folder / "git", work,
                       concat("PATH=", sh_quote(variable("PATH").value_or("")), "\nexec ",
                              sh_quote(git->native()), " \"$@\"\n"));
        variables.set("PATH", concat(folder, ':', variables.get("PATH").value_or("")));
    }
}

inline bool is_approved_code(const packages::manager& used, const fs::path& root) {
    const auto code = used.project_code(root);
    if (code.empty())
        return true;
    const packages::graph own(packages::load_project(root), {}, std::nullopt);
    const auto decisions = trust::load_decisions(root, root, used.scripts(root, {}));
    return permission_for(decisions, own, packages::root_id).state_for_all(code) ==
           trust::approval_state::approved;
}

/// A manager that lies in the project is its dependency, which confined code can change.
inline bool is_projects_own(const std::string& typed) {
    const auto where = locked::place_of(fs::current_path());
    const auto file = real_path(shim::real_program(typed).value_or("/")).value_or("/");
    return where.is_project && is_within(file, where.project) &&
           contains(file.native().substr(where.project.size()), "/node_modules/");
}

/// Confined code chooses which files are packed, and can read the archive afterwards. A bundled package may
/// be a linked one.
inline bool could_pack_secrets(const fs::path& root) {
    const auto can_be_packed = [](const fs::path& file) { return !contains(file.native(), "/.git/"); };
    const auto bundles = [](const packages::member& each) { return each.content.bundles_dependencies; };
    return std::ranges::any_of(sandbox::hidden_files_of(root), can_be_packed) ||
           std::ranges::any_of(packages::load_project(root).members, bundles);
}

inline void keep_packages_out_of(const std::string& manager) {
    managers::without_foreign_modules(environment::current(), manager,
                                      locked::place_of(fs::current_path()).project)
        .make_current();
}

inline process::outcome supervise_own_work(const invocation& call) {
    const auto& argv = call.args.operands();
    keep_packages_out_of(argv.front());
    const temporary_folder folder("cruft-work");
    const packages::script_hook hook{folder.path() / "script-shell", folder.path()};
    for (const auto* each : managers::all()) {
        if (is_projects_own(argv.front()))
            break;
        auto work = each->as_install_support()->parse_own_work(argv, hook);
        if (work && std::ranges::any_of(work->packed, could_pack_secrets))
            break;
        sandbox::manifest_turn turn;
        if (work)
            take_turn(turn, work->root, work->packed);
        if (work && is_approved_code(*each, work->root)) {
            const bool packs = work->makes_release || !work->packed.empty();
            const auto baselines = packs ? std::make_optional<held_baselines>(work->root) : std::nullopt;
            work->without_hook[sandbox::manifest_turn::variable_name] =
                packs ? sandbox::manifest_turn::for_packing : "1";
            sandbox::discard_written_records(work->root);
            const locked::deferred_notes notes(folder);
            work->without_hook[locked::deferred_notes::variable_name] = notes.file().native();
            write_stand_ins(*work, hook);
            const auto ended = process::supervise(work->command);
            notes.print(call.err);
            return ended;
        }
        if (work && argv.size() > 1 && !argv[1].starts_with('-'))
            call.err.line("cruft: this runs confined and without your credentials, since the project runs "
                          "code of its own inside ",
                          each->name(), ". Read that, and then allow it with: cruft-trust approve .");
    }
    return process::supervise(sandbox::as_under_locked({shim::real_program(argv.front()).value(), argv}));
}

inline int do_own_work(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the package manager's command");
    const shim::path_watch commands;
    const auto ended = supervise_own_work(call);
    commands.refresh_after_manager(call.err);
    return process::pass_on(ended);
}

} // namespace cruft::trust_tool
