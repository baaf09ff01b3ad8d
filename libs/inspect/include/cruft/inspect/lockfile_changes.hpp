#pragma once

#include <cruft/git/repository.hpp>
#include <cruft/inspect/subjects.hpp>
#include <cruft/managers/detect.hpp>

// All that a project's lockfile adds or changes since a commit, whichever managers wrote the two. Read
// `changed_subjects` first.
namespace cruft::inspect {

namespace detail {

/// yarn 1's lockfile does not tell what the workspaces depend on. `inner` is the project's place in `tree`.
inline void write_workspaces(const git::repository& repository, const std::string& tree,
                             const std::string& inner, const fs::path& root) {
    const auto patterns = packages::load_manifest(root).value_or(packages::manifest()).workspaces;
    if (patterns.empty() || !is_file(root / "yarn.lock"))
        return;
    std::map<fs::path, std::string> manifests;
    for (const auto& path : repository.list({{"ls-tree", "-r", "-z", "--name-only", tree}}))
        if (const auto file = normal_path(std::string(without_prefix(path, inner)), root);
            path.starts_with(inner) && file.filename() == "package.json" && is_within(file, root) &&
            !is_file(file)) {
            make_folders(file.parent_path());
            write_scratch_file(file, "");
            manifests[file.parent_path()] = path;
        }
    for (const auto& folder : packages::workspace_folders(root, patterns))
        if (const auto found = manifests.find(folder); found != manifests.end()) {
            remove_file(folder / "package.json");
            write_scratch_file(folder / "package.json",
                               repository.run({{"cat-file", "blob", concat(tree, ':', found->second)}}));
        }
}

} // namespace detail

/// The lockfile that the project at `root` had in that commit. It is empty if there was none.
inline packages::lockfile lockfile_at(const fs::path& root, const std::string& revision) {
    const auto top = git::top_around(root);
    if (!top)
        throw error(failure::usage, root, " is in no git repository, so there is no ", revision);
    const git::repository repository(*top);
    const auto tree =
        repository.ask({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{tree}"});
    if (!tree)
        throw error(failure::usage, '"', revision, "\" is no ref of this repository; fetch it first");
    const temporary_folder earlier("cruft-base");
    auto names = manager_traits::every<&manager_traits::traits::lockfiles>();
    names.emplace_back("package.json");
    const auto inner = root == *top ? "" : concat(root.lexically_relative(*top), '/');
    for (const auto& path : repository.list(
             {{"ls-tree", "-z", "--name-only", *tree, "--", inner.empty() ? "." : ":(literal)" + inner}}))
        if (const auto name = after_last(path, "/"); includes(names, name))
            write_scratch_file(earlier.path() / std::string(name),
                               repository.run({{"cat-file", "blob", concat(*tree, ':', path)}}));
    detail::write_workspaces(repository, *tree, inner, earlier.path());
    const auto project = packages::load_project(earlier.path(), true);
    const auto found = managers::detect(project.root, project.top().package_manager);
    if (!found.lockfile)
        return {};
    return found.used_manager->read_lockfile(read_file(project.root / *found.lockfile),
                                             concat(revision, ':', inner, *found.lockfile), project);
}

inline std::set<release> releases_of(const packages::lockfile& lock) {
    std::set<release> releases;
    for (const auto& each : lock.packages)
        if (each.origin == packages::source::registry && !each.version.empty())
            releases.insert(each.as_release());
    return releases;
}

namespace detail {

/// The same release with another hash is other code.
inline bool was_locked(const packages::package& entry,
                       const std::multimap<std::string, std::string>& hashes) {
    const auto [first, last] = hashes.equal_range(entry.identity());
    return std::any_of(first, last, [&](const auto& old) {
        return !entry.integrity.starts_with("sha") ||
               packages::agrees_with(old.second, entry.integrity).value_or(true);
    });
}

/// What the project and its other local packages depend on themselves.
inline std::set<release> direct_releases(const packages::lockfile& lock) {
    std::set<release> releases;
    for (const auto& each : lock.packages)
        if (each.origin == packages::source::local)
            for (const auto& link : each.dependencies)
                if (const auto& target = lock.packages[link.target];
                    target.origin == packages::source::registry)
                    releases.insert(target.as_release());
    return releases;
}

/// A stranger's lockfile must not choose which server is asked, or which of the user's files is read.
inline specimen locked_specimen(const packages::package& entry, const packages::project& project,
                                const packages::registry_settings& registries, catalogue& known) {
    const auto named = entry.as_release();
    const bool is_at_registry = registries.is_own_address(entry.name, entry.resolved);
    if (entry.origin == packages::source::registry) {
        auto found = published_specimen(named, known);
        if (entry.integrity.starts_with("sha") &&
            packages::agrees_with(found.archive.integrity, entry.integrity) == false)
            found.archive = {
                entry.name, is_at_registry ? std::string(before(entry.resolved, "#")) : found.archive.address,
                entry.integrity};
        return found;
    }
    const auto file = packages::local_path_of(entry.resolved);
    if (const auto path = file ? real_path(project.root / *file) : std::nullopt;
        path && is_file(*path) && is_within(*path, project.root)) {
        try {
            return local_specimen(*path);
        } catch (const error& problem) {
            return {.named = named, .problem = problem.what()};
        }
    }
    if (entry.origin == packages::source::tarball && is_at_registry)
        return {.named = named,
                .archive = {entry.name, std::string(before(entry.resolved, "#")), entry.integrity}};
    return {.named = named,
            .problem = concat("it comes from ", without_credentials(entry.resolved),
                              ", which is none of your registries")};
}

} // namespace detail

/// The project's own folders are left out, and so is what comes in another package's archive.
inline std::vector<subject> changed_subjects(const packages::graph& tree, const packages::lockfile& base,
                                             const packages::registry_settings& registries,
                                             catalogue& known) {
    std::multimap<std::string, std::string> hashes;
    for (const auto& each : base.packages)
        hashes.emplace(each.identity(), each.integrity);
    const auto old = releases_of(base), old_direct = detail::direct_releases(base);
    // The project's own code now calls these, even if another package had brought them before.
    auto newly_direct = detail::direct_releases(tree.lock);
    std::erase_if(newly_direct, [&](const release& each) { return old_direct.contains(each); });
    const auto earlier_version = [&](const release& each) {
        return nearest_version(each, old.contains(each) && !old_direct.contains(each) ? old_direct : old);
    };
    std::vector<packages::package_id> changed;
    std::set<release> asked;
    for (packages::package_id id = 1; id < tree.size(); ++id) {
        const auto& entry = tree[id];
        if (entry.origin == packages::source::local || entry.bundled_in ||
            (newly_direct.erase(entry.as_release()) == 0 && detail::was_locked(entry, hashes)))
            continue;
        hashes.emplace(entry.identity(), entry.integrity);
        changed.push_back(id);
        if (entry.origin == packages::source::registry && tree.is_locked(id))
            asked.insert(entry.as_release());
        if (const auto earlier = earlier_version(entry.as_release()))
            asked.insert({entry.name, *earlier});
    }
    known.prefer(releases_of(tree.lock));
    known.learn(asked, registry::document_form::full);
    std::vector<subject> found;
    for (const auto id : changed) {
        const auto named = tree[id].as_release();
        auto& each = found.emplace_back(published_subject(named, earlier_version(named), known));
        each.own = tree.is_locked(id)
                       ? detail::locked_specimen(tree[id], tree.project, registries, known)
                       : specimen{.named = named,
                                  .problem = "package.json wants it, and the lockfile has no version of it"};
        if (tree[id].origin != packages::source::registry)
            each.record.reset();
        each.via = tree.via(id);
        each.where = tree.where(id);
    }
    return found;
}

} // namespace cruft::inspect
