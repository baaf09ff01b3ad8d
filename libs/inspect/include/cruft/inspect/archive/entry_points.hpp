#pragma once

#include <cruft/core/file_position.hpp>
#include <cruft/inspect/archive/unpack.hpp>
#include <cruft/packages/scripts.hpp>

// What a manager or Node starts in a package, by its own package.json. Read `entry_points_of` first.
namespace cruft::inspect {

struct install_script {
    std::string folder; ///< Empty, or that of a bundled package.
    std::string event;
    std::string command;
    file_position where;
    bool is_smuggled = false; ///< It would run under another package's name, and by that one's approval.
};

struct entry_points {
    packages::manifest content{};
    std::vector<install_script> scripts{};
    strings modules{};         ///< The files that its name, or a listed subpath, leads to.
    strings matched_modules{}; ///< Those that only a pattern with `*` leads to.
    std::map<std::string, std::string> commands{}; ///< Their files, by their names.
    std::map<std::string, strings> aliases{};      ///< The files behind each `#name` of `imports`.
};

/// Relative to the package, and empty if it leads out of it.
inline std::string path_in_package(std::string_view folder, std::string_view path) {
    const auto joined = fs::path(concat(folder, folder.empty() ? "" : "/", path)).lexically_normal().native();
    const auto plain = without_suffix(without_suffix(joined, "/."), "/");
    return plain == ".." || plain.starts_with("../") || plain.starts_with('/') ? "" : std::string(plain);
}

/// The file that Node would load for a path, whatever its ending.
inline std::optional<std::string> resolve_module(const package_files& files, const std::string& path,
                                                 int depth = 0) {
    const auto inside = path == "." ? "" : path + '/';
    for (const char* ending : {"", ".js", ".json", ".node", ".cjs", ".mjs", ".ts"})
        if (files.paths.contains(path + ending))
            return path + ending;
    if (depth == 0 && !inside.empty() && files.paths.contains(inside + "package.json")) {
        try {
            const auto nested = read_json(files.folder / inside / "package.json");
            if (auto main =
                    resolve_module(files, path_in_package(path, nested.object()["main"].text_if_string()), 1))
                return main;
        } catch (const error&) {
            return std::nullopt; // Node would fail there too.
        }
    }
    return files.paths.contains(inside + "index.js") ? std::optional(inside + "index.js") : std::nullopt;
}

inline bool has_script_ending(std::string_view path) {
    return is_one_of(after_last(path, "."), {"js", "cjs", "mjs"});
}

namespace detail {

/// Under every condition, since some runtime or bundler takes each.
inline void add_targets(const document_node& field, strings& targets) {
    if (field.is(node_kind::string))
        targets.push_back(field.string());
    if (field.is(node_kind::array))
        for (const document_node each : field.elements())
            add_targets(each, targets);
    for (const document_node each : packages::object_or_null(field).members())
        if (!each.key().starts_with("types"))
            add_targets(each, targets);
}

inline void add_modules(const package_files& files, const strings& targets, strings& named,
                        strings& matched) {
    std::set<std::string> seen;
    for (const auto& target : targets) {
        const auto path = path_in_package("", target);
        const auto start = before(path, "*"), end = after_last(path, "*");
        if (!contains(path, "*") && !target.ends_with('/')) {
            if (const auto file = resolve_module(files, path);
                file && !file->ends_with(".json") && !is_never_loaded(*file) && seen.insert(*file).second)
                named.push_back(*file);
            continue;
        }
        for (auto each = files.paths.lower_bound(std::string(start));
             contains(path, "*") && each != files.paths.end() && each->starts_with(start); ++each)
            if (each->ends_with(end) && has_script_ending(*each) && seen.insert(*each).second)
                matched.push_back(*each);
    }
}

/// gyp runs the text of each `<!(...)` in a shell, and each action, before anything is compiled.
inline void add_gyp_commands(const package_files& files, const std::string& folder,
                             std::vector<install_script>& scripts) {
    constexpr std::size_t most = 16;
    const auto name = path_in_package(folder, "binding.gyp");
    const auto text = read_file(files.folder / name);
    strings commands;
    for (auto at = text.find("<!"); at != std::string::npos && commands.size() < most;
         at = text.find("<!", at + 2)) {
        const auto rest = without_prefix(std::string_view(text).substr(at + 2), "@");
        std::size_t end = 0;
        for (int depth = 0;
             end < rest.size() && (depth += (rest[end] == '(' ? 1 : 0) - (rest[end] == ')' ? 1 : 0)) > 0;)
            ++end;
        const auto command =
            end == 0 ? "" : replace_all(replace_all(rest.substr(1, end - 1), "\\\"", "\""), "\\'", "'");
        if (command.empty() || includes(commands, command))
            continue;
        commands.push_back(command);
        const auto line = std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(at), '\n') + 1;
        scripts.push_back({folder, "binding.gyp", command, {name, static_cast<std::uint32_t>(line)}});
    }
}

inline void add_scripts(const package_files& files, const std::string& folder, const document_node& root,
                        std::vector<install_script>& scripts) {
    const auto found = packages::install_scripts_of(packages::read_published_manifest(root),
                                                    packages::role::dependency, files.folder / folder);
    for (const char* event : {"preinstall", "install", "postinstall"})
        if (const auto script = found.commands.find(event); script != found.commands.end())
            scripts.push_back({folder,
                               event,
                               script->second,
                               {path_in_package(folder, "package.json"),
                                packages::object_or_null(root["scripts"])[event].line()}});
    if (found.has_binding_gyp)
        add_gyp_commands(files, folder, scripts);
}

inline void add_bundled_scripts(const package_files& files, std::vector<install_script>& scripts) {
    for (auto each = files.paths.lower_bound("node_modules/");
         each != files.paths.end() && each->starts_with("node_modules/"); ++each)
        if (const auto folder = without_suffix(*each, "/package.json");
            folder != *each && packages::is_package_name(after_last(folder, "node_modules/")))
            add_scripts(files, std::string(folder), read_json(files.folder / *each).object(), scripts);
}

/// npm runs the `scripts` of a shrinkwrap's entry in the place of that package's own. It never writes any.
inline void add_scripts_of_shrinkwrap(const package_files& files, std::vector<install_script>& scripts) {
    constexpr const char* name = "npm-shrinkwrap.json";
    if (!files.paths.contains(name))
        return;
    const auto shrinkwrap = parse_json(read_file(files.folder / name), concat("its ", name));
    for (const document_node entry : packages::object_or_null(shrinkwrap.object()["packages"]).members())
        for (const document_node script :
             packages::object_or_null(packages::object_or_null(entry)["scripts"]).members())
            scripts.push_back({"",
                               concat(script.key(), " of ", entry.key()),
                               std::string(script.text_if_string()),
                               {name, script.line()},
                               true});
}

inline void add_commands(const package_files& files, const document_node& root, entry_points& found) {
    const auto add = [&](std::string_view name, std::string_view file) {
        if (const auto path = path_in_package("", without_prefix(file, "/")); files.paths.contains(path))
            found.commands[std::string(after_last(name, "/"))] = path;
    };
    add(found.content.name, root["bin"].text_if_string());
    for (const document_node each : packages::object_or_null(root["bin"]).members())
        add(each.key(), each.text_if_string());
    if (root["bin"].is(node_kind::array))
        for (const document_node each : root["bin"].elements())
            add(each.text_if_string(), each.text_if_string());
    if (!found.content.bins_folder.empty())
        for (const auto& path : files.paths)
            if (path.starts_with(path_in_package("", found.content.bins_folder) + '/'))
                add(path, path);
}

} // namespace detail

/// The dependencies that an install would bring, read as leniently as a manager reads them.
inline std::vector<packages::declared_dependency> installed_dependencies(const document_node& root) {
    std::vector<packages::declared_dependency> found;
    for (const char* field : {"optionalDependencies", "dependencies", "peerDependencies"})
        for (const document_node each : packages::object_or_null(root[field]).members()) {
            const auto has_name = [&](const auto& other) { return other.wanted.name == each.key(); };
            const auto level = std::string_view(field).starts_with("opt")
                                   ? packages::dependency_kind::optional
                                   : packages::dependency_kind::required;
            const document_node peer =
                packages::object_or_null(packages::object_or_null(root["peerDependenciesMeta"])[each.key()]);
            if (each.is(node_kind::string) && std::ranges::none_of(found, has_name) &&
                !(std::string_view(field).starts_with("peer") && peer["optional"].is_true()))
                found.push_back(
                    {{std::string(each.key()), each.string()},
                     std::string_view(field).starts_with("peer") ? packages::dependency_kind::peer : level,
                     each.line()});
        }
    return found;
}

inline entry_points entry_points_of(const package_files& files) {
    if (!files.paths.contains("package.json"))
        throw error(failure::bad_input, "it has no package.json");
    const auto manifest = parse_json(read_file(files.folder / "package.json"), "its package.json");
    const document_node root = manifest.object();
    entry_points found{packages::read_published_manifest(root)};
    found.content.dependencies = installed_dependencies(root);
    detail::add_scripts(files, "", root, found.scripts);
    detail::add_bundled_scripts(files, found.scripts);
    detail::add_scripts_of_shrinkwrap(files, found.scripts);
    detail::add_commands(files, root, found);
    strings targets;
    for (const char* field : {"exports", "main", "module", "browser"})
        detail::add_targets(root[field], targets);
    if (!root["exports"] && !resolve_module(files, path_in_package("", root["main"].text_if_string())))
        targets.emplace_back("index");
    detail::add_modules(files, targets, found.modules, found.matched_modules);
    for (const document_node alias : packages::object_or_null(root["imports"]).members()) {
        strings paths;
        detail::add_targets(alias, paths);
        auto& behind = found.aliases[std::string(before(alias.key(), "*"))];
        detail::add_modules(files, paths, behind, behind);
    }
    return found;
}

} // namespace cruft::inspect
