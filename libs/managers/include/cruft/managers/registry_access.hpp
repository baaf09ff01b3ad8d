#pragma once

#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/registries.hpp>

namespace cruft::managers {

/// What any manager needs in order to install in a sandbox. It holds no credential.
struct registry_access {
    strings addresses{};
    strings variables{}; ///< As NAME=VALUE.
};

/// Empty if no registry is known. `users` are the settings without the project's.
inline registry_access access_to(const registry_settings& registries, const registry_settings& users) {
    using manager_traits::every, manager_traits::traits;
    const auto chosen = registries.registry_of("");
    const auto main = chosen.value_or(registry_address()).may_be_asked ? chosen : users.registry_of("");
    if (!main)
        return {};
    registry_access access{{without_credentials(main->url)}};
    // The public registry has several names, and a lockfile may use any.
    if (registries.is_public(split_url(main->url).server()))
        for (const auto& address : registries.public_registries())
            add_once(access.addresses, address);
    for (const auto name : every<&traits::registry_variables>())
        access.variables.push_back(concat(name, '=', access.addresses.front()));
    if (main->url.starts_with("http:"))
        for (const auto name : every<&traits::plain_http_variables>())
            access.variables.push_back(concat(name, '=', split_url(main->url).host()));
    for (const auto& [scope, address] : registries.scoped)
        if (address.may_be_asked)
            access.variables.push_back(
                concat(manager_traits::variable_for(scope + ":registry"), '=',
                       access.addresses.emplace_back(without_credentials(address.url))));
    for (const auto& file : registries.network.authority_files)
        if (is_file(file))
            access.variables.push_back(concat("NODE_EXTRA_CA_CERTS=", file));
    for (const auto entry : every<&traits::one_off_variables>())
        access.variables.emplace_back(entry);
    return access;
}

} // namespace cruft::managers
