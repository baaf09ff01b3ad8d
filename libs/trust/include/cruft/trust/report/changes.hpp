#pragma once

#include <cruft/packages/lockfile.hpp>

#include <set>
#include <span>

namespace cruft::trust {

enum class change_kind { add, change, remove };

constexpr auto names_of(change_kind) {
    return name_list("add", "change", "remove");
}

/// What a command does to one package: adds it, removes it, or replaces versions of it.
struct change {
    std::string name;
    strings from;
    strings to;

    change_kind kind() const {
        if (from.empty())
            return change_kind::add;
        return to.empty() ? change_kind::remove : change_kind::change;
    }

    static void fields(auto& self, auto field) {
        field("change", self.kind());
        field("name", self.name);
        field("from", self.from);
        field("to", self.to);
    }
};

/// What differs between two trees, by name.
inline std::vector<change> changes_between(const packages::lockfile& present,
                                           const packages::lockfile& future) {
    const auto versions_in = [](const packages::lockfile& lock) {
        std::map<std::string, std::set<std::string>> versions;
        for (const auto& entry : std::span(lock.packages).subspan(1)) {
            const auto origin = concat(" (", entry.resolved.empty() ? entry.folder : entry.resolved, ')');
            versions[entry.name].insert(entry.origin == packages::source::registry ? entry.version
                                                                                   : entry.version + origin);
        }
        return versions;
    };
    auto old = versions_in(present), next = versions_in(future);
    for (const auto& entry : old)
        next[entry.first];
    std::vector<change> changes;
    for (const auto& [name, versions] : next) {
        change step{name, {}, {}};
        std::ranges::set_difference(old[name], versions, std::back_inserter(step.from));
        std::ranges::set_difference(versions, old[name], std::back_inserter(step.to));
        if (!step.from.empty() || !step.to.empty())
            changes.push_back(std::move(step));
    }
    return changes;
}

} // namespace cruft::trust
