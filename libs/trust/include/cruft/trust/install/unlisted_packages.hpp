#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/managers/detect.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/trust/facts/gather.hpp>
#include <cruft/trust/install/script_rules.hpp>

// Packages that are in no lockfile, and so can only be looked up once they are unpacked: what a manager
// installs in a clone in order to build a git dependency, what an archive bundles, and an archive whose
// own name or version the lockfile does not keep.
namespace cruft::trust {

namespace detail {

/// A package can claim any name, but not the folder that it was asked for under.
inline void add_release_in(const fs::path& folder, std::map<release, fs::path>& found) {
    const auto content = installed_manifest(folder);
    if (!content || !version::parse(content->version))
        return;
    for (const auto& name : {content->name, folder_name(folder)})
        if (is_package_name(name))
            found.try_emplace({name, content->version}, folder);
}

/// `lead` starts a sentence about one of them, and `all` names them together.
inline std::optional<objection> look_up_unlisted(const script_rules& rules,
                                                 const std::map<release, fs::path>& found,
                                                 std::string_view lead, std::string_view all) {
    if (found.empty())
        return std::nullopt;
    std::vector<release> releases;
    for (const auto& each : found)
        releases.push_back(each.first);
    const auto answer = look_up(rules.advisories, releases);
    const auto decided = load_trust_file(rules.root);
    for (std::size_t i = 0; i < releases.size(); ++i)
        for (const auto& hit : answer.found.matches[i])
            if (is_unignored_malware(hit.about, decided, now()))
                return objection{
                    concat(lead, releases[i].label(), ", which is known malware (", hit.about.id, ')'),
                    found.at(releases[i])};
    if (rules.needs_complete_checks && !answer.found.problem.empty())
        return objection{concat(all, " could not be looked up: ", answer.found.problem)};
    return std::nullopt;
}

} // namespace detail

/// Why the clone's scripts may not run. `cleared` has the releases that have passed before.
inline std::optional<objection> objection_to_clone(const script_rules& rules, const fs::path& clone,
                                                   std::set<release>& cleared) {
    std::map<release, fs::path> found;
    // Its settings may keep the packages in any folder.
    walk_tree(clone, {[&](const fs::path& path, entry_kind, int) {
                  if (path.filename() == "node_modules")
                      for_each_installed(
                          path, [&](const fs::path& folder) { detail::add_release_in(folder, found); });
                  return path.filename() == ".git" ? next_step::skip : next_step::enter;
              }});
    // Plug'n'Play unpacks nothing.
    if (!is_folder(clone / "node_modules") && rules.tree_layout)
        for (const auto& entry :
             managers::load_graph(load_project(clone), managers::detect(clone, {})).lock.packages)
            if (entry.origin == source::registry)
                found.try_emplace(entry.as_release(), clone);
    std::erase_if(found, [&](const auto& each) { return cleared.contains(each.first); });
    if (auto objected = detail::look_up_unlisted(rules, found, "its build needs ", "what its build needs"))
        return objected;
    for (const auto& each : found)
        cleared.insert(each.first);
    return std::nullopt;
}

/// The installed package in whose folder another lies.
inline std::optional<fs::path> package_around(const fs::path& folder, const fs::path& root) {
    const std::string around(without_suffix(folder.native(), concat("node_modules/", folder_name(folder))));
    if (!is_file(fs::path(around) / "package.json"))
        return std::nullopt;
    const auto holder = normal_path(around, root);
    return contains(concat('/', holder.lexically_relative(root)), "/node_modules/") ? std::optional(holder)
                                                                                    : std::nullopt;
}

inline std::vector<fs::path> installed_folders(const script_rules& rules) {
    std::vector<fs::path> folders;
    for (const auto& each : rules.entries)
        if (each.is_own)
            for_each_installed(each.folder / "node_modules",
                               [&](const fs::path& folder) { folders.push_back(folder); });
    return folders;
}

inline std::optional<objection> objection_to_archives(const script_rules& rules,
                                                      const std::vector<fs::path>& installed) {
    strings names, judged;
    for (const auto& each : rules.entries)
        if (each.is_archive) {
            names.insert(names.end(), each.installed_as.begin(), each.installed_as.end());
            judged.push_back(each.subject);
        }
    if (names.empty())
        return std::nullopt;
    std::map<release, fs::path> found;
    const auto add = [&](const manifest& content, const fs::path& folder) {
        if (is_package_name(content.name))
            found.try_emplace(release_of_archive(content.name, content.version), folder);
    };
    for (const auto& folder : installed)
        if (includes(names, folder_name(folder)))
            add(installed_manifest(folder).value_or(manifest()), folder);
    for (const auto& copy : rules.used_manager->copies_outside_modules({rules.root, {}}))
        if (std::ranges::any_of(names, [&](const std::string& name) {
                return contains(copy.folder.native(), concat('/', replace_all(name, "/", "-"), '-'));
            }))
            add(copy.content, copy.folder);
    std::erase_if(found, [&](const auto& each) { return includes(judged, each.first.label()); });
    return detail::look_up_unlisted(rules, found, "its archive holds ", "the archives");
}

inline std::optional<objection> objection_to_unpacked(const script_rules& rules,
                                                      const std::vector<fs::path>& installed) {
    if (auto objected = objection_to_archives(rules, installed))
        return objected;
    std::map<release, fs::path> found;
    std::set<std::string_view> judged;
    for (const auto& each : rules.entries)
        judged.insert(each.subject);
    for (const auto& folder : installed)
        if (package_around(folder, rules.root))
            detail::add_release_in(folder, found);
    for (const auto& copy : rules.used_manager->copies_outside_modules({rules.root, {}}))
        if (copy.content.bundles_dependencies)
            for (const auto& inner : rules.used_manager->bundled_in(copy))
                if (is_package_name(inner.name) && version::parse(inner.version))
                    found.try_emplace(inner, copy.folder);
    std::erase_if(found, [&](const auto& each) { return judged.contains(each.first.label()); });
    auto result = detail::look_up_unlisted(rules, found, "it bundles ", "what the packages bundle");
    if (result && is_folder(result->holder))
        for (auto above = package_around(result->holder, rules.root); above;
             above = package_around(*above, rules.root)) {
            result->holder = *above;
            if (installed_manifest(*above).value_or(manifest()).bundles_dependencies)
                break;
        }
    return result;
}

} // namespace cruft::trust
