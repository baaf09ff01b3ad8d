#pragma once

#include <cruft/core/json/write.hpp>
#include <cruft/core/text/suggest.hpp>
#include <cruft/packages/graph.hpp>

namespace cruft::trust {

using namespace packages;

/// How one version of a package came to be in the tree.
struct explanation {
    std::string subject;
    file_position where;
    std::vector<strings>
        chains; ///< For each package that depends on it, the shortest chain from the project.

    static void fields(auto& self, auto field) {
        field("subject", self.subject);
        field("location", nested{[&](auto inner) {
                  inner("path", self.where.path);
                  inner("line", self.where.line);
              }});
        field("chains", self.chains);
    }
};

/// `word` is a name or an alias, with a version or range after `@` if wanted.
inline std::vector<explanation> explain(const graph& tree, std::string_view word) {
    const auto name = split_name(word).first, spec = split_name(word).second;
    const auto limits = range::parse(spec);
    const auto is_meant = [&](package_id id, std::string_view called) {
        const auto number = version::parse(tree[id].version);
        return (called == name || tree[id].name == name) &&
               (spec.empty() || (limits && number && limits->admits(*number)));
    };
    std::map<std::string, explanation> found;
    const auto entry_for = [&](package_id id) -> explanation& {
        return found.try_emplace(tree[id].identity(), explanation{tree.subject(id), tree.where(id), {}})
            .first->second;
    };
    strings names;
    for (package_id id = 0; id < tree.size(); ++id) {
        names.push_back(tree[id].name);
        if (id != 0 && is_meant(id, ""))
            entry_for(id);
        for (const auto& link : tree[id].dependencies) {
            if (!is_meant(link.target, link.name))
                continue;
            auto chain = tree.via(id);
            chain.push_back(tree.subject(id));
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
