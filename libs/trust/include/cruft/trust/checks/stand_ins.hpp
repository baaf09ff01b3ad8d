#pragma once

#include <cruft/trust/checks/mismatches.hpp>

// Entries that lie under the name of another package. Read `add_name_mismatches` first.
namespace cruft::trust::detail {

/// Who leads to a package, by the dependencies of any depth.
inline std::set<package_id> dependents_of(const graph& tree, std::set<package_id> found) {
    std::multimap<package_id, package_id> askers;
    for (package_id id = 0; id < tree.size(); ++id)
        for (const auto& link : tree[id].dependencies)
            askers.emplace(link.target, id);
    for (std::vector pending(found.begin(), found.end()); !pending.empty();) {
        auto [each, end] = askers.equal_range(pending.back());
        pending.pop_back();
        for (; each != end; ++each)
            if (found.insert(each->second).second)
                pending.push_back(each->second);
    }
    return found;
}

/// How the dependencies that lead to one entry stand to its name.
struct askers {
    std::set<package_id> content{}; ///< They ask for that package, or leave the choice open.
    std::set<package_id> misled{};  ///< They ask for `wanted`, which is another.
    std::string wanted{};
    bool are_misled_peers = true;
    bool is_alias = false;
    bool is_projects_alias = false;
};

/// Only for the entries that someone has got in the place of another package.
inline std::map<package_id, askers> stand_ins_in(const graph& tree) {
    const override_table overrides(tree.project, tree.lock.format);
    std::map<package_id, askers> found;
    for (package_id id = 0; id < tree.size(); ++id)
        for (const auto& link : tree[id].dependencies) {
            const auto& entry = tree[link.target];
            if (entry.origin != source::registry || entry.claims_bundled ||
                (link.name == entry.name && !contains(link.spec, "@")))
                continue;
            const auto real = wanted_package{link.name, link.spec}.real();
            if (link.spec.empty() || contains(real.spec, ":") || overrides.replaces(link.name) ||
                real.name == entry.name)
                continue;
            auto& each = found[link.target];
            each.misled.insert(id);
            each.wanted = real.name;
            each.is_alias |= link.name != entry.name;
            each.are_misled_peers &= link.level == dependency_kind::peer;
        }
    for (package_id id = 0; id < tree.size() && !found.empty(); ++id)
        for (const auto& link : tree[id].dependencies)
            if (const auto each = found.find(link.target);
                each != found.end() && !each->second.misled.contains(id)) {
                each->second.content.insert(id);
                each->second.is_projects_alias |= tree.member_of(id) != nullptr && contains(link.spec, ":");
            }
    return found;
}

/// An entry can give any name as its real one, which is an alias only if a spec or an override asks for it.
/// And a manager lets one package's alias answer another's plain range, which only the project may choose.
inline void add_name_mismatches(const graph& tree, mismatches& found) {
    for (const auto& [id, by] : stand_ins_in(tree)) {
        if (by.content.empty())
            found.add(tree, id, severity::critical,
                      concat("it is installed in the place of ", by.wanted, ", and no alias asks for that"));
        if (by.content.empty() || !by.is_alias || by.is_projects_alias)
            continue;
        found.add(tree, id, by.are_misled_peers ? severity::medium : severity::high,
                  concat("another package's alias gives it to ", tree.subject(*by.misled.begin()),
                         " in the place of ", by.wanted));
        found.risks.back().next_action =
            concat("add the real ", by.wanted, " to your own dependencies, or that alias if you trust it");
        if (!by.are_misled_peers)
            continue;
        // Whoever brings a package also provides its peers, but must not get the approval of its scripts.
        const auto providers = dependents_of(tree, by.content);
        for (const auto each : dependents_of(tree, by.misled))
            if (!providers.contains(each) && tree.member_of(each) == nullptr)
                found.entries.insert(each);
    }
}

} // namespace cruft::trust::detail
