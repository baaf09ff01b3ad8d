#pragma once

#include <cruft/packages/registries.hpp>

#include <set>

namespace cruft::trust {

/// Scopes that have a registry of their own. The names in them are never sent to OSV.
struct private_scopes {
    std::set<std::string, std::less<>> by_user{};
    std::set<std::string, std::less<>> by_project{}; ///< Anyone who can edit the project can add to these.

    bool has(std::string_view name) const {
        return is_users(name) || by_project.contains(packages::scope_of(name));
    }
    bool is_users(std::string_view name) const { return by_user.contains(packages::scope_of(name)); }

    void add(const packages::registry_settings& users, const packages::registry_settings& with_project) {
        by_user.merge(scopes_of(users));
        by_project.merge(scopes_of(with_project));
    }

private:
    /// A scope that is sent to the main registry, or to a public one, is as public as any other.
    static std::set<std::string, std::less<>> scopes_of(const packages::registry_settings& registries) {
        std::set<std::string, std::less<>> scopes;
        for (const auto& [scope, address] : registries.scoped) {
            const bool is_main = registries.main && without_suffix(registries.main->url, "/") ==
                                                        without_suffix(address.url, "/");
            if (!is_main && !registries.is_public(split_url(address.url).server()))
                scopes.insert(scope);
        }
        return scopes;
    }
};

} // namespace cruft::trust
