#pragma once

#include <cruft/managers/obeyed_files.hpp>
#include <cruft/managers/script_run.hpp>
#include <cruft/packages/commands.hpp>
#include <cruft/process/locate.hpp>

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
    strings commands{};              ///< The names that it goes by, the most telling first.
    std::optional<fs::path> entry{}; ///< The file that Node or Bun is to run, as it was named.
    bool preloads_code = false;
    bool is_hook = false;
    std::string provider{};         ///< The package outside the project that holds the entry.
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
    auto package = folder;
    while (package != top && !is_file(package / "package.json"))
        package = package.parent_path();
    if (is_file(package / "package.json") && !is_shared(package)) {
        const auto root = packages::find_root(package);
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

namespace detail {

inline bool loads_code(std::string_view option) {
    return is_one_of(before(option, "="),
                     {"-r", "--require", "--import", "--loader", "--experimental-loader", "--preload"});
}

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

} // namespace detail

inline subject subject_of(const strings& typed) {
    const std::string program(after_last(typed.front(), "/"));
    const strings arguments(typed.begin() + 1, typed.end());
    auto run = managers::script_run_of(program, arguments);
    const auto start = run.directory.empty() || !is_folder(run.directory) ? fs::current_path()
                                                                          : fs::canonical(run.directory);
    subject found{place_of(start)};
    if (!run.workspace.empty()) {
        const auto folder = detail::workspace_named(run.workspace, found.where);
        found.where.package = folder.value_or(found.where.package);
        run.name = folder ? run.name : "";
    }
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
                return packages::file_behind(found.where.package / "node_modules/.bin" / name) !=
                       real_path(*found.entry);
            });
        else
            found.provider = packages::package_holding(real_path(*found.entry).value_or(""));
        found.has_doubtful_name = !found.provider.empty() && found.commands.size() > 1;
        // In the project a file goes by its path, or any package could bring one of that name.
        const bool goes_by_path = found.where.is_project && is_within(*found.entry, found.where.project) &&
                                  found.entry->parent_path().filename() != ".bin";
        if (found.provider.empty() || found.commands.empty())
            found.commands.push_back((goes_by_path ? found.entry->lexically_relative(found.where.package)
                                                   : found.entry->filename())
                                         .native());
    } else if (!found.script && !run.name.empty() && run.may_be_command) {
        found.commands.push_back(run.name);
    }
    if (!found.entry || !contains(found.entry->native(), "/node_modules/"))
        found.commands.push_back(program);
    return found;
}

} // namespace cruft::locked
