#pragma once

#include <cruft/core/json/edit.hpp>
#include <cruft/managers/npm/config.hpp>
#include <cruft/managers/pnpm/expectations.hpp>
#include <cruft/managers/project_code.hpp>
#include <cruft/managers/yarn_berry/variables.hpp>

// The code that a project has pnpm load or start. Read `project_code` first.
namespace cruft::managers::pnpm {

namespace detail {

/// From 11 on, the lockfile says what is installed for them, and confined code can write that.
inline std::string locked_plugins(const fs::path& root) try {
    std::string locked;
    const auto stream = read_yaml_or_empty(root / "pnpm-lock.yaml");
    for (const document_node each : stream.root().elements())
        if (object_or_null(object_or_null(object_or_null(each)["importers"])["."])["configDependencies"])
            locked += json_line(copy_of(each));
    return locked;
} catch (const error&) {
    return read_file(root / "pnpm-lock.yaml"); // pnpm may still read a part of it.
}

inline strings named_pnpmfiles(const fs::path& root, const document_node& workspace) {
    const document_node chosen = workspace["pnpmfile"];
    auto files = chosen.is(node_kind::array) ? chosen.string_list() : strings{chosen.string()};
    const auto settings = npm::settings_in(root);
    std::ranges::copy(settings.list("pnpmfile"), std::back_inserter(files));
    if (const auto global = settings.get("global-pnpmfile");
        global != settings.users_own().get("global-pnpmfile"))
        files.push_back(global.value_or(""));
    files.emplace_back(workspace["globalPnpmfile"].text_if_string());
    return files;
}

/// What a variable stands for depends on the shell, so the setting itself needs approval, whatever it names
/// here.
inline void add_if_variable(script_map& code, const fs::path& root, std::string_view key,
                            std::string_view value) {
    const bool may_name_code =
        contains(key, "${") ? !contains(key, "//") && !key.ends_with(":registry") && !contains(key, ":_")
                            : lowercase(key).ends_with("pnpmfile") && contains(value, "${");
    if (!may_name_code)
        return;
    add_code(code, "pnpmfile", concat("the setting ", key), std::string(value));
    add_module(code, "pnpmfile", root, yarn_berry::expand_variables(replace_all(value, "${PWD}", ".")));
}

} // namespace detail

inline script_map project_code(const fs::path& root) {
    script_map code;
    const auto stream = read_pnpm_workspace(root);
    const document_node workspace = first_document(stream);
    auto files = detail::named_pnpmfiles(root, workspace);
    for (const char* name : {".pnpmfile.cjs", ".pnpmfile.mjs"})
        add_once(files, std::string(name));
    for (const auto& name : files)
        add_module(code, "pnpmfile", root, name);
    for (const auto& [key, value] : npm::parse_npmrc(read_if_present(root / ".npmrc").value_or("")))
        detail::add_if_variable(code, root, key, value);
    for (const document_node entry : workspace.members())
        detail::add_if_variable(code, root, entry.key(), entry.text_if_string());
    for (const document_node& program :
         {workspace["npmPath"], object_or_null(workspace["python"])["executable"]})
        if (const auto name = program.text_if_string(); !name.empty())
            add_code(code, "pnpm-programs", name, read_head(normal_path(std::string(name), root), 1U << 24));
    strings plugins;
    for (const auto& each : config_dependencies(root))
        plugins.push_back(each.label());
    if (!plugins.empty()) {
        code["pnpm-config-dependencies"] = join(plugins, ", ");
        if (const auto locked = detail::locked_plugins(root); !locked.empty())
            add_code(code, "pnpm-config-dependencies", "as pnpm-lock.yaml has them", locked);
    }
    const auto own = load_manifest(root).value_or(manifest()).scripts;
    if (const auto found = own.find("pnpm:devPreinstall"); found != own.end())
        code.insert(*found);
    return code;
}

} // namespace cruft::managers::pnpm
