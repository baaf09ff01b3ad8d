#pragma once

#include <cruft/managers/pnpm/read_lockfile.hpp>
#include <cruft/managers/pnpm/scripts.hpp>

// What a project's settings make pnpm expect of its lockfile.
namespace cruft::managers::pnpm {

/// Packages that pnpm installs first, and may load. A spec is a version, with `+` and its hash under pnpm 10.
inline std::vector<wanted_package> config_dependencies(const fs::path& root) {
    const auto package_file = read_package_file_or_empty(root);
    const auto workspace_file = read_pnpm_workspace(root);
    std::vector<wanted_package> found;
    for (const document_node& settings :
         {object_or_null(package_file.object()["pnpm"]), first_document(workspace_file)})
        for (const document_node entry : object_or_null(settings["configDependencies"]).members())
            found.push_back({std::string(entry.key()),
                             (entry.is(node_kind::object) ? entry["integrity"] : entry).string()});
    return found;
}

/// Overrides in package.json hide those in pnpm-workspace.yaml, until pnpm 11 no longer reads them.
inline std::vector<override_field> obeyed_overrides(const packages::project& project) {
    const bool has_own = std::ranges::any_of(project.top().overrides, [](const dependency_override& each) {
        return each.field == override_field::resolutions || each.field == override_field::pnpm_overrides;
    });
    if (has_own && !(version_in(project.root) >= version{{11, 0, 0}, "0"}))
        return {override_field::resolutions, override_field::pnpm_overrides};
    return {override_field::workspace_overrides};
}

inline expectations expectations_of(const packages::project& project) {
    expectations expected{.override_fields = obeyed_overrides(project),
                          .config_dependencies = config_dependencies(project.root)};
    for (const auto& each : project.top().overrides)
        if (includes(expected.override_fields, each.field))
            expected.overrides[each.wanted.name] = each.wanted.spec;
    return expected;
}

} // namespace cruft::managers::pnpm
