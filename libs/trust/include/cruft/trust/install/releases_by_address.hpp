#pragma once

#include <cruft/packages/archive_address.hpp>
#include <cruft/packages/registries.hpp>
#include <cruft/trust/decisions/approvals.hpp>

namespace cruft::trust {

/// A dependency may be asked for by the very address at which the user's registry serves that release, as
/// patch-package does. It is then judged as that release, unless it is approved by its address.
inline void take_addresses_for_releases(graph& tree, const registry_settings& registries,
                                        const script_decisions& decisions) {
    for (package_id id = 1; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        if (entry.origin != source::tarball || matches_for(decisions, tree, id).pin_allowed)
            continue;
        const auto address = read_archive_address(entry.resolved);
        const auto own = registries.registry_of(entry.name);
        if (own && address.served == entry.as_release() &&
            registries.is_own_address(entry.name, entry.resolved) &&
            address.url.scheme == split_url(own->url).scheme &&
            address.url.path.starts_with(
                concat(without_suffix(split_url(own->url).path, "/"), '/', entry.name, '/')))
            tree.lock.packages[id].origin = source::registry;
    }
}

} // namespace cruft::trust
