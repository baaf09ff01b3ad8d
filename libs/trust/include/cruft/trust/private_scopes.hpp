#pragma once

#include <cruft/npm/config.hpp>
#include <cruft/npm/yaml_reader.hpp>

namespace cruft::trust {

/// Scopes that have a registry of their own. The names in them are never sent to OSV.
struct private_scopes {
    strings by_user;
    strings by_project_alone; ///< Anyone who can edit the project can add to these, so they leave a check
                              ///< partial.

    bool has(std::string_view name) const {
        return includes(by_user, npm::scope_of(name)) || includes(by_project_alone, npm::scope_of(name));
    }
};

namespace detail {

/// What yarn's and bun's own settings in a folder say.
inline strings scopes_of_other_managers(const fs::path& folder) {
    strings scopes;
    const auto add = [&](std::string_view scope) { scopes.push_back(concat('@', trim(scope, " \t\r\"'@"))); };
    if (is_file(folder / ".yarnrc.yml")) {
        const auto settings =
            npm::parse_yaml(read_file(folder / ".yarnrc.yml"), (folder / ".yarnrc.yml").native());
        for (const node scope : npm::first_document(settings)["npmScopes"].members())
            if (scope["npmRegistryServer"])
                add(scope.key());
    }
    const auto classic = read_head(folder / ".yarnrc", 65536);
    for (const auto line : split(without_bom(classic), '\n'))
        if (trim(line, " \"").starts_with('@') && contains(line, ":registry"))
            add(before(line, ":registry"));
    for (const char* name : {"bunfig.toml", ".bunfig.toml"}) {
        const auto settings = read_head(folder / name, 65536);
        for (const auto line : split(before(after(settings, "[install.scopes]"), "\n["), '\n'))
            if (contains(line, "=") && !trim(line).starts_with('#'))
                add(before(line, "="));
    }
    return scopes;
}

} // namespace detail

inline private_scopes find_private_scopes(const npm::config& settings, const fs::path& root) {
    private_scopes found{settings.without_project().scopes_with_own_registry(),
                         settings.scopes_with_own_registry()};
    if (const auto home = variable("HOME"))
        std::ranges::copy(detail::scopes_of_other_managers(*home), std::back_inserter(found.by_user));
    std::ranges::copy(detail::scopes_of_other_managers(root), std::back_inserter(found.by_project_alone));
    std::erase_if(found.by_project_alone,
                  [&](const std::string& scope) { return includes(found.by_user, scope); });
    return found;
}

} // namespace cruft::trust
