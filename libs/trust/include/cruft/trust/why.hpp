#pragma once

#include <cruft/core/suggest.hpp>
#include <cruft/trust/tree.hpp>

namespace cruft::trust {

/// How one version of a package came to be in the tree.
struct explanation {
    std::string subject;
    location where;
    std::vector<strings>
        chains; ///< For each package that depends on it, the shortest chain from the project.
};

inline json::value to_json(const explanation& entry) {
    return {{"subject", entry.subject},
            {"location", {{"path", entry.where.path}, {"line", entry.where.line}}},
            {"chains", cruft::to_json(entry.chains)}};
}

/// `word` is a name or an alias, with a version or range after `@` if wanted.
inline std::vector<explanation> explain(const tree& packages, std::string_view word) {
    const auto name = npm::split_name(word).first, spec = npm::split_name(word).second;
    const auto limits = npm::range::parse(spec);
    const auto is_meant = [&](package_id id, std::string_view called) {
        const auto version = npm::version::parse(packages[id].version);
        return (called == name || packages[id].name == name) &&
               (spec.empty() || (limits && version && limits->admits(*version)));
    };
    std::map<std::string, explanation> found;
    const auto entry_for = [&](package_id id) -> explanation& {
        return found
            .try_emplace(packages[id].identity(), explanation{packages.subject(id), packages.where(id), {}})
            .first->second;
    };
    strings names;
    for (package_id id = 0; id < packages.size(); ++id) {
        names.push_back(packages[id].name);
        if (id != 0 && is_meant(id, ""))
            entry_for(id);
        for (const auto& link : packages[id].dependencies) {
            if (!is_meant(link.target, link.name))
                continue;
            auto chain = packages.via(id);
            chain.push_back(packages.subject(id));
            add_once(entry_for(link.target).chains, chain);
        }
    }
    if (found.empty())
        throw error(failure::usage, "this project has no \"", word, '"',
                    includes(names, name) ? "" : suggestion(name, names));
    std::vector<explanation> result;
    for (auto& each : found) {
        std::ranges::stable_sort(each.second.chains, {}, [](const strings& chain) { return chain.size(); });
        result.push_back(std::move(each.second));
    }
    return result;
}

} // namespace cruft::trust
