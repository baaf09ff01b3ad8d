#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/sandbox/fence.hpp>
#include <cruft/trust/install/outside_folders.hpp>

// What shims/copy-guard.cjs lets the manager of a confined install copy. That file describes the format.
namespace cruft::trust {

/// A manager may write there, but so does every other program.
inline std::vector<fs::path> shared_places() {
    std::vector<fs::path> places{temporary_root(), "/tmp", "/var/tmp", "/dev", "/proc"};
    // Node and bun fall back on these.
    for (const char* name : {"TMP", "TEMP"})
        if (const auto folder = variable(name); folder && !variable("TMPDIR"))
            places.push_back(normal_path(*folder));
    return places;
}

namespace detail {

/// The folders and archives of this machine from which the manager copies the judged packages.
inline std::vector<fs::path> local_sources(const packages::graph& tree,
                                           const packages::install_request& request) {
    auto is_copied = deployed_packages(tree, request);
    for (const auto& dependent : tree.lock.packages)
        for (const auto& link : dependent.dependencies)
            if (is_copied_for(link, tree))
                is_copied[link.target] = true;
    auto sources = request.linked;
    for (packages::package_id id = 0; id < tree.size(); ++id)
        if (is_copied[id] || tree[id].origin != packages::source::local)
            if (auto source = local_source_of(tree[id], request.project.root))
                sources.push_back(std::move(*source));
    return sources;
}

/// A removal starts from the manifests as they were.
inline json::object judged_specs(const packages::graph& tree, const packages::install_request& request) {
    auto specs = tree.lock.manifest_specs;
    for (const auto& [folder, content] : request.project.members)
        if (const auto found = specs.find(folder); found != specs.end())
            std::ranges::copy(packages::specs_in(content), std::back_inserter(found->second));
    json::object by_file;
    for (const auto& [folder, each] : specs)
        by_file[(normal_path(folder, request.project.root) / "package.json").native()] = to_json(each);
    return by_file;
}

} // namespace detail

inline json::object copy_rules(const packages::graph& tree, const packages::install_request& request,
                               const sandbox::fence& rules, const strings& granted) {
    json::object is_open;
    for (const auto* closed : {&rules.closed, &rules.projects})
        for (const auto& each : *closed)
            is_open[each.native()] = false;
    for (const auto& project : rules.projects)
        for (const auto pattern : manager_traits::every<&manager_traits::traits::written_in_project>())
            is_open[concat(project, '/', pattern)] = true;
    auto open = detail::local_sources(tree, request);
    open.insert(open.end(), granted.begin(), granted.end());
    std::ranges::copy(request.module_folders(), std::back_inserter(open));
    std::vector<std::optional<fs::path>> shared;
    std::ranges::transform(shared_places(), std::back_inserter(shared),
                           [](const fs::path& place) { return real_path(place); });
    strings caches;
    for (const auto& each : rules.writable)
        if (!includes(shared, each)) {
            open.push_back(each);
            caches.push_back(each.native());
        }
    for (const auto& each : open)
        is_open[real_path(each).value_or(each).native()] = true;
    return {{"caches", to_json(caches)},
            {"folders", std::move(is_open)},
            {"specs", detail::judged_specs(tree, request)}};
}

} // namespace cruft::trust
