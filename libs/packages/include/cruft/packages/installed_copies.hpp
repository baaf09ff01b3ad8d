#pragma once

#include <cruft/packages/graph.hpp>
#include <cruft/packages/installed.hpp>

// Finding a graph's packages on the disk. Read `find_installed` first.
namespace cruft::packages {

struct installed_copy {
    fs::path folder;
    manifest content;
};

/// By package; nothing for one that is not installed in the version that the graph has.
using installed_copies = std::vector<std::optional<installed_copy>>;

namespace detail {

inline std::optional<installed_copy> copy_in(const fs::path& folder, const packages::project& project,
                                             const package& entry) {
    auto content = project.may_read(folder) ? installed_manifest(folder) : std::nullopt;
    if (!content || (entry.origin != source::local && !entry.version.empty() &&
                     !same_version(content->version, entry.version)))
        return std::nullopt;
    return installed_copy{folder, std::move(*content)};
}

/// For the formats that do not say where a package is installed.
inline void find_by_name(const graph& tree, installed_copies& copies) {
    std::multimap<std::string, fs::path> folders;
    for (const auto& each : tree.project.members)
        for_each_installed(tree.project.root / each.folder / "node_modules",
                           [&](const fs::path& folder) { folders.emplace(folder_name(folder), folder); });
    const auto names = installed_names(tree);
    for (package_id id = 0; id < tree.size(); ++id) {
        if (!tree.is_locked(id) || tree[id].origin == source::local)
            continue;
        for (const auto& name : names[id])
            for (auto [at, end] = folders.equal_range(name); at != end && !copies[id]; ++at)
                copies[id] = copy_in(at->second, tree.project, tree[id]);
    }
}

/// These have nothing but their manifests to be known by.
inline void match_others(const graph& tree, const std::vector<installed_copy>& others,
                         installed_copies& copies) {
    std::multimap<std::string, const installed_copy*> by_name;
    for (const auto& each : others)
        by_name.emplace(each.content.name, &each);
    for (package_id id = 0; id < tree.size(); ++id)
        for (auto [at, end] = by_name.equal_range(tree[id].name); at != end && !copies[id]; ++at)
            if (tree.is_locked(id) && same_version(at->second->content.version, tree[id].version))
                copies[id] = *at->second;
}

/// An entry that the lockfile calls bundled has a guessed version in some formats, which the archive's
/// replaces.
inline void add_bundled(graph& tree, package_id bundler, installed_copy found, installed_copies& copies) {
    const auto name = found.content.name.empty() ? folder_name(found.folder) : found.content.name;
    auto guessed = root_id;
    for (const auto& link : tree[bundler].dependencies)
        if (tree[link.target].name == name && tree[link.target].bundled_in && !copies[link.target])
            guessed = link.target;
    if (guessed != root_id) {
        auto& entry = tree.lock.packages[guessed];
        entry.version = found.content.version;
        entry.resolved = entry.integrity = "";
        copies[guessed] = std::move(found);
        return;
    }
    const auto id = tree.add({.name = name,
                              .version = found.content.version,
                              .folder = found.folder.lexically_relative(tree.project.root).native(),
                              .listing = listed_in::node_modules,
                              .bundled_in = tree.outermost(bundler),
                              .claims_bundled = true},
                             bundler);
    tree.lock.packages[bundler].dependencies.push_back({folder_name(found.folder), "", id});
    copies.emplace_back(std::move(found));
}

inline void add_bundles(graph& tree, installed_copies& copies) {
    std::set<release> known;
    for (package_id id = 1, count = tree.size(); id < count; ++id) {
        if (!copies[id] || tree[id].origin == source::local)
            continue;
        tree.lock.packages[id].has_unlisted_bundle = false;
        const auto copy = copies[id].value().content.bundles_dependencies ? copies[id] : std::nullopt;
        if (!copy)
            continue;
        if (known.empty())
            for (const auto& entry : tree.lock.packages)
                known.insert(entry.as_release());
        for_each_installed(copy->folder / "node_modules", [&](const fs::path& folder) {
            auto content = installed_manifest(folder);
            if (content && known.insert({content->name, content->version}).second)
                add_bundled(tree, id, {folder, std::move(*content)}, copies);
        });
    }
}

} // namespace detail

/// Also adds to the graph the bundled packages that it finds and the lockfile does not list.
inline installed_copies find_installed(graph& tree, const std::vector<installed_copy>& others = {}) {
    const auto& root = tree.project.root;
    const bool has_modules = is_folder(root / "node_modules");
    installed_copies copies(tree.size());
    for (package_id id = 0; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        if (const auto* own = tree.member_of(id))
            copies[id] = {root / own->folder, own->content};
        else if (entry.origin == source::local)
            copies[id] = detail::copy_in(root / entry.source_folder(), tree.project, entry);
        else if (has_modules && !entry.folder.empty())
            copies[id] = detail::copy_in(root / entry.folder, tree.project, entry);
    }
    if (has_modules && !tree.lock.format.has_folders)
        detail::find_by_name(tree, copies);
    detail::match_others(tree, others, copies);
    detail::add_bundles(tree, copies);
    return copies;
}

/// What lies in node_modules under its own name, and is not in the graph. Folders are relative to the root.
inline std::map<release, fs::path> stray_releases(const graph& tree, const installed_copies& copies) {
    std::map<release, fs::path> strays;
    std::set<std::string> known;
    for (const auto& copy : copies)
        if (copy)
            known.insert(copy->folder.native());
    for (const auto& each : tree.project.members)
        for_each_installed(tree.project.root / each.folder / "node_modules", [&](const fs::path& folder) {
            const auto content =
                known.contains(folder.native()) || !tree.project.may_read(folder / "package.json")
                    ? std::nullopt
                    : installed_manifest(folder);
            if (content && content->name == folder_name(folder) && version::parse(content->version))
                strays.try_emplace({content->name, content->version},
                                   folder.lexically_relative(tree.project.root));
        });
    for (package_id id = 0; id < tree.size() && !strays.empty(); ++id)
        strays.erase(tree[id].as_release());
    return strays;
}

/// Every release in a project's node_modules, wherever it lies.
inline std::set<release> installed_releases(const packages::project& project) {
    std::set<release> releases;
    for (const auto& each : project.members)
        for_each_installed(project.root / each.folder / "node_modules", [&](const fs::path& folder) {
            if (const auto content = installed_manifest(folder))
                releases.insert({content->name, content->version});
        });
    return releases;
}

} // namespace cruft::packages
