#pragma once

#include <cruft/managers/npm/command_line.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/range.hpp>

#include <set>

// What `npx`, `npm exec` and `npm init NAME` would install and run.
namespace cruft::managers::npm {

/// The words after `npx`, as npx hands them to npm: its own options end at the first operand.
inline strings npx_as_npm(const strings& arguments) {
    strings words{"exec"};
    auto next = arguments.begin();
    for (; next != arguments.end() && next->starts_with('-') && *next != "--"; ++next) {
        const auto name = trim(before(*next, "="), "-");
        const auto value = contains(*next, "=") ? concat('=', after(*next, "=")) : "";
        if (name == "p")
            words.push_back("--package" + value);
        else if (name == "shell")
            words.push_back("--script-shell" + value);
        else
            words.push_back(name == "no-install" ? "--yes=false" : *next);
        if (value.empty() && next + 1 != arguments.end() &&
            parse_command_line({words.back(), "value"}).verb_word.empty())
            words.push_back(*++next);
    }
    if (next != arguments.end() && *next != "--")
        words.emplace_back("--");
    words.insert(words.end(), next, arguments.end());
    return words;
}

struct exec_request {
    std::vector<wanted_package> packages;
    strings command;            ///< Empty with `--call`, or for a shell.
    bool names_package = false; ///< The command's first word is the package, whose own command is meant.

    std::string tool_name() const {
        return command.empty() ? "" : std::string(after_last(split_name(command.front()).first, "/"));
    }

    /// As an install elsewhere must be given them.
    strings specs() const {
        strings found;
        for (const auto& each : packages) {
            const auto path = local_path_of(each.spec);
            found.push_back(path ? normal_path(*path).native() : each.label());
        }
        return found;
    }
};

inline exec_request understand_exec(const command_line& line) {
    exec_request request{{}, line.operands};
    for (const auto& [name, value] : line.settings)
        if (name == "package")
            request.packages.push_back(wanted_package::parse(value));
    if (line.action == verb::init) {
        auto wanted = wanted_package::parse(request.command.front());
        const auto [scope, version] = split_name(request.command.front());
        if (scope.starts_with('@') && !contains(scope, "/"))
            wanted = {concat(scope, "/create"), std::string(version)};
        else if (wanted.name.empty())
            wanted.spec.insert(before(wanted.spec, "#").rfind('/') + 1, "create-");
        else
            wanted.name.insert(wanted.name.find('/') + 1, "create-");
        request.command.front() = wanted.label();
    }
    request.names_package = request.packages.empty() && !request.command.empty();
    if (request.names_package)
        request.packages.push_back(wanted_package::parse(request.command.front()));
    return request;
}

/// The names of a package's commands.
inline strings commands_of(const fs::path& folder) {
    const auto file = read_json_if_present(folder / "package.json");
    if (!file)
        return {};
    const document_node declared = file->object()["bin"];
    if (!declared.is(node_kind::object))
        return declared ? strings{std::string(after_last(file->object()["name"].text(), "/"))} : strings();
    strings names;
    std::set<std::string_view> targets;
    for (const document_node entry : declared.members())
        if (targets.insert(entry.text()).second ||
            entry.key() == after_last(file->object()["name"].text(), "/"))
            names.emplace_back(after_last(entry.key(), "/"));
    return names;
}

/// The only one, or else the one that is named like the package.
inline std::string main_command_of(const fs::path& folder) {
    const auto names = commands_of(folder);
    std::string own(after_last(installed_manifest(folder).value_or(manifest()).name, "/"));
    if (names.size() != 1 && !includes(names, own))
        throw error(failure::not_found, "could not determine which command of ", folder_name(folder),
                    " to run");
    return names.size() == 1 ? names.front() : own;
}

/// That of the one package which has been added to the project in `folder`.
inline fs::path main_command_in(const fs::path& folder) {
    const auto name = load_manifest(folder).value().dependencies.at(0).wanted.name;
    return folder / "node_modules/.bin" / main_command_of(folder / "node_modules" / name);
}

/// The folder of a package that npm would find from `start`, and so not install.
inline std::optional<fs::path> find_package_at_hand(const wanted_package& wanted, const fs::path& start) {
    const auto limits = wanted.name.empty() ? std::nullopt : range::parse(wanted.spec);
    for (auto folder = start; limits && folder.has_relative_path(); folder = folder.parent_path()) {
        const auto candidate = folder / "node_modules" / wanted.name;
        const auto found = version::parse(installed_manifest(candidate).value_or(manifest()).version);
        if (found && limits->admits(*found))
            return candidate;
    }
    return std::nullopt;
}

/// A bare name is first looked for as a command: in each node_modules/.bin, which npm puts on PATH, and among
/// the global commands beside npm. Gives the word that runs it.
inline std::optional<std::string> find_command_at_hand(const std::string& name, const fs::path& start,
                                                       const fs::path& npm_program) {
    for (auto folder = start; folder.has_relative_path(); folder = folder.parent_path())
        if (is_file(folder / "node_modules/.bin" / name))
            return name;
    const auto global = npm_program.parent_path() / name;
    return is_file(global) ? std::optional(global.native()) : std::nullopt;
}

} // namespace cruft::managers::npm
