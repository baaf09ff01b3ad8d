#pragma once

#include <cruft/core/yaml_reader.hpp>
#include <cruft/npm/client.hpp>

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
            parse_yaml(read_file(folder / ".yarnrc.yml"), (folder / ".yarnrc.yml").native());
        for (const node scope : first_document(settings)["npmScopes"].members())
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

/// A scope that is sent to the main registry, or to npm's default, is as public as any other.
inline strings scopes_with_own_registry(const npm::config& settings,
                                        const std::optional<fs::path>& npm_program) {
    strings scopes;
    const auto addresses = settings.scoped_registries();
    const auto is_same = [](std::string_view one, std::string_view other) {
        return without_suffix(one, "/") == without_suffix(other, "/");
    };
    const auto usual = npm_program && !addresses.empty() ? npm::client(*npm_program).default_registry() : "";
    for (const auto& [scope, address] : addresses)
        if (!is_same(address, settings.get("registry").value_or("")) && !is_same(address, usual))
            scopes.push_back(scope);
    return scopes;
}

} // namespace detail

inline private_scopes find_private_scopes(const npm::config& settings, const fs::path& root,
                                          const std::optional<fs::path>& npm_program) {
    private_scopes found{detail::scopes_with_own_registry(settings.users_own(), npm_program),
                         detail::scopes_with_own_registry(settings, npm_program)};
    if (const auto home = variable("HOME"))
        std::ranges::copy(detail::scopes_of_other_managers(*home), std::back_inserter(found.by_user));
    std::ranges::copy(detail::scopes_of_other_managers(root), std::back_inserter(found.by_project_alone));
    std::erase_if(found.by_project_alone,
                  [&](const std::string& scope) { return includes(found.by_user, scope); });
    return found;
}

} // namespace cruft::trust
