#pragma once

#include <cruft/manager_traits/commands.hpp>
#include <cruft/managers/node_options.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/managers/script_run.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/protection/shared_baseline.hpp>
#include <cruft/shim/resolve.hpp>

// What is being run, and where: all that decides which lasting grants apply. Read `subject_of` first.
namespace cruft::locked {

struct place {
    fs::path project; ///< Outside any, the working directory.
    fs::path package; ///< The project, or the workspace whose scripts are meant.
    bool is_project = true;
};

struct subject {
    place where;
    std::optional<std::string> script{};
    std::optional<std::string>
        script_of_several{};                 ///< In place of that, where several workspaces may run it.
    strings commands{};                      ///< The names that it goes by, the most telling first.
    std::optional<fs::path> entry{};         ///< The file that Node or Bun is to run, as it was named.
    std::optional<fs::path> linked_folder{}; ///< The working copy that a global command comes from.
    std::vector<fs::path> handed_files{};
    bool preloads_code = false;
    bool is_hook = false;
    std::string provider{};         ///< The package that brings the command.
    bool is_from_elsewhere = false; ///< That package lies outside the project.
    bool has_doubtful_name = false; ///< That package gives the file several, and any may have been typed.
};

/// A package, or a repository. A stray package.json above a repository, or in the home folder, makes no
/// project. Nor does any other folder of the home, or one that programs share, unless it is empty and no
/// tool's.
inline place place_of(const fs::path& folder) {
    const auto home = real_home();
    const auto is_shared = [&](const fs::path& each) {
        return is_within(home, each) || (status_of(each).value().st_mode & S_ISVTX) != 0;
    };
    auto top = folder;
    while (!is_shared(top) && !link_status_of(top / ".git"))
        top = top.parent_path();
    // A run that is still going on may have removed a manifest, in order to widen the next one's project.
    const auto is_package = [](const fs::path& each) {
        return is_file(each / "package.json") || sandbox::shared_baseline::find_for(each / "package.json");
    };
    auto package = folder;
    while (package != top && !is_package(package))
        package = package.parent_path();
    if (is_package(package) && !is_shared(package)) {
        const auto root = is_file(package / "package.json") ? packages::find_root(package) : package;
        return {is_shared(root) ? package : root, package};
    }
    if (!is_shared(top))
        return {top, top};
    const bool is_private =
        is_shared(folder) ||
        (is_within(folder, home) &&
         (!visible_entries_of(folder).empty() || contains(folder.native().substr(home.size()), "/.") ||
          folder.filename() == "bin" || includes(process::search_path(), folder)));
    return {folder, folder, !is_private};
}

inline packages::script_map scripts_in(const fs::path& package) {
    return packages::installed_manifest(package).value_or(packages::manifest()).scripts;
}

/// The project itself, and its workspaces.
inline std::vector<fs::path> packages_of(const fs::path& project) {
    auto folders = managers::workspaces_of(project);
    add_once(folders, project);
    return folders;
}

/// The command of that name that PATH leads to, but not by way of a project.
inline std::optional<fs::path> global_tool(const std::string& name, const place& where) {
    return process::find_in(process::search_path(), name, [&](const fs::path& path) {
        return path.is_absolute() && shim::is_real(path) && !contains(path.native(), "node_modules/.bin") &&
               (!where.is_project || !is_within(real_path(path).value_or(path), where.project));
    });
}

inline std::string package_behind(const fs::path& command) {
    return manager_traits::package_holding(manager_traits::file_behind(command));
}

inline bool is_managers(const std::string& command) {
    return command == "node" || manager_traits::has<&manager_traits::traits::commands>(command);
}

namespace detail {

using managers::loads_code;

/// Whether Node is told to load something first that could be the project's.
inline bool preloads_code(const strings& arguments, const place& where) {
    const auto options = variable("NODE_OPTIONS").value_or("");
    auto words = split(options, ' ');
    for (auto word = arguments.begin(); word != arguments.end() && word->starts_with('-'); ++word)
        words.emplace_back(word->starts_with("--env-file") ? "-r" : std::string_view(*word));
    for (std::size_t at = 0; at < words.size(); ++at) {
        const auto next = at + 1 < words.size() ? words[at + 1] : "";
        const fs::path file{std::string(trim(contains(words[at], "=") ? after(words[at], "=") : next, "\""))};
        if (loads_code(words[at]) &&
            (!file.is_absolute() || (where.is_project && is_within(normal_path(file), where.project))))
            return true;
    }
    return false;
}

/// The first operand, which is no option's value as far as these can be told.
inline std::optional<fs::path> entry_in(const strings& arguments) {
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (is_one_of(before(*word, "="), {"-e", "--eval", "-p", "--print", "-pe", "-"}))
            break;
        if ((is_one_of(*word,
                       {"--env-file", "-C", "--conditions", "--title", "--watch-path", "--inspect-port",
                        "--test-reporter", "--icu-data-dir", "--redirect-warnings"}) ||
             (loads_code(*word) && !contains(*word, "="))) &&
            word + 1 != arguments.end())
            ++word;
        else if (!word->starts_with('-') && *word != "run")
            return is_file(*word) ? std::optional(normal_path(*word)) : std::nullopt;
    }
    return std::nullopt;
}

/// What fish's `psub`, zsh's `=(...)` and `mktemp` make for one command. No grant could name those.
inline std::vector<fs::path> temporary_files_in(const strings& arguments) {
    std::vector<fs::path> files;
    for (const auto& word : arguments) {
        const fs::path file(std::string(word.starts_with('-') ? after(word, "=") : word));
        if (!file.is_absolute() || !starts_with_any(file.filename().native(), {".psub.", "zsh", "tmp."}) ||
            (file.parent_path() != "/tmp" &&
             file.parent_path() != normal_path(variable("TMPDIR").value_or("/tmp"))))
            continue;
        if (const auto status = link_status_of(file);
            status && S_ISREG(status->st_mode) && status->st_nlink == 1 && status->st_uid == ::geteuid())
            files.push_back(real_path(file).value_or(file));
    }
    return files;
}

/// pnpm starts a command by the file that its package.json names.
inline strings commands_leading_to(const fs::path& entry) try {
    strings names;
    const auto package = packages::nearest_package(entry.parent_path());
    const auto file = contains(package.native(), "/node_modules/")
                          ? read_json_if_present(package / "package.json")
                          : std::nullopt;
    if (file && file->object()["bin"].is(node_kind::string) &&
        normal_path(file->object()["bin"].string(), package) == entry)
        names.emplace_back(after_last(file->object()["name"].text(), "/"));
    else if (file)
        for (const document_node command : packages::object_or_null(file->object()["bin"]).members())
            if (normal_path(std::string(command.text_if_string()), package) == entry)
                names.emplace_back(command.key());
    return names;
} catch (const error&) {
    return {};
}

inline std::optional<fs::path> workspace_named(const std::string& name, const place& where) {
    for (const auto& folder : managers::workspaces_of(where.project))
        if (folder == normal_path(name) ||
            packages::installed_manifest(folder).value_or(packages::manifest()).name == name)
            return folder;
    return std::nullopt;
}

/// Where that may be several, it leaves `run` no name.
inline void choose_packages(subject& found, managers::script_run& run) {
    auto& where = found.where;
    const auto named = run.workspace.empty() ? std::nullopt : workspace_named(run.workspace, where);
    if (!run.is_in_several && (named || run.workspace.empty())) {
        where.package = named.value_or(run.is_in_root ? where.project : where.package);
        return;
    }
    const auto has_script = [&](const fs::path& package) { return scripts_in(package).contains(run.name); };
    if (run.may_be_script && std::ranges::any_of(packages_of(where.project), has_script))
        found.script_of_several = run.name;
    run.name.clear();
}

/// Without a script of that name, a manager restarts by `stop` and `start`.
inline bool restarts_by_start_alone(const fs::path& package) {
    return std::ranges::none_of(scripts_in(package), [](const auto& script) {
        return is_one_of(without_prefix(without_prefix(script.first, "pre"), "post"), {"restart", "stop"});
    });
}

inline void note_provider(subject& run, const fs::path& command) {
    const auto file = manager_traits::file_behind(command);
    run.provider = manager_traits::package_holding(file);
    run.is_from_elsewhere =
        !run.provider.empty() && !(run.where.is_project && is_within(file, run.where.project));
}

/// A manager looks in the project first. Empty if there is no such command.
inline fs::path command_for_manager(const std::string& name, const place& where) {
    for (auto folder = where.package; is_within(folder, where.project) && folder.has_relative_path();
         folder = folder.parent_path())
        if (auto command = folder / "node_modules/.bin" / name; is_file(command))
            return command;
    return global_tool(name, where).value_or("");
}

/// For a package's command that is started itself, and not through Node.
inline void note_started_tool(subject& run, const std::string& typed) {
    const auto command = contains(typed, "/") ? fs::path(typed) : global_tool(typed, run.where).value_or("");
    note_provider(run, command);
    if (!contains(typed, "/"))
        run.linked_folder = manager_traits::linked_folder_of(command);
    if (!run.is_from_elsewhere)
        return;
    run.entry = manager_traits::file_behind(command);
    run.preloads_code = preloads_code({}, run.where);
}

} // namespace detail

/// For a command that cruft starts on a manager's behalf. `fetched` is the folder in which it has installed
/// that.
inline void name_command(subject& run, const std::string& name, const std::optional<fs::path>& fetched) {
    run.commands = {name};
    run.has_doubtful_name = false;
    if (!is_managers(name))
        detail::note_provider(run, fetched ? *fetched / "node_modules/.bin" / name
                                           : detail::command_for_manager(name, run.where));
}

inline subject subject_of(const strings& typed) {
    const std::string program(after_last(typed.front(), "/"));
    const strings arguments(typed.begin() + 1, typed.end());
    auto run = managers::script_run_of(program, arguments);
    const auto start = run.directory.empty() || !is_folder(run.directory) ? fs::current_path()
                                                                          : fs::canonical(run.directory);
    subject found{.where = place_of(start), .handed_files = detail::temporary_files_in(arguments)};
    detail::choose_packages(found, run);
    if (run.name == "restart" && !run.may_be_command && detail::restarts_by_start_alone(found.where.package))
        run.name = "start";
    if (!run.name.empty() && run.may_be_script && scripts_in(found.where.package).contains(run.name))
        found.script = run.name;
    else if (program == "node" || managers::bun::grammar.is_program(program))
        found.entry = detail::entry_in(arguments);
    if (found.entry) {
        found.preloads_code = detail::preloads_code(arguments, found.where);
        found.commands = detail::commands_leading_to(*found.entry);
        // A package can claim any name. In a project, the manager has chosen whose command it is.
        if (found.where.is_project && is_within(*found.entry, found.where.project))
            std::erase_if(found.commands, [&](const std::string& name) {
                return manager_traits::file_behind(found.where.package / "node_modules/.bin" / name) !=
                       real_path(*found.entry);
            });
        detail::note_provider(found, *found.entry);
        found.has_doubtful_name = found.is_from_elsewhere && found.commands.size() > 1;
        // In the project a file goes by its path, or any package could bring one of that name.
        const bool goes_by_path = found.where.is_project && is_within(*found.entry, found.where.project) &&
                                  found.entry->parent_path().filename() != ".bin";
        if (!found.is_from_elsewhere || found.commands.empty())
            found.commands.push_back((goes_by_path ? found.entry->lexically_relative(found.where.package)
                                                   : found.entry->filename())
                                         .native());
    } else if (!found.script && !run.name.empty() && run.may_be_command) {
        found.commands.push_back(run.name);
        detail::note_provider(found, detail::command_for_manager(run.name, found.where));
    } else if (!is_managers(program)) {
        detail::note_started_tool(found, typed.front());
    }
    if (found.commands.empty() || !found.entry || !contains(found.entry->native(), "/node_modules/"))
        found.commands.push_back(program);
    return found;
}

} // namespace cruft::locked
