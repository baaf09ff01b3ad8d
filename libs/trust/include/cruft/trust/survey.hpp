#pragma once

#include <cruft/npm/installed.hpp>
#include <cruft/npm/scripts.hpp>
#include <cruft/trust/tree.hpp>

// Finding the install scripts of a tree's packages in the folders that are here.
namespace cruft::trust {

/// By package; nothing where its manifest was not seen.
using script_survey = std::vector<std::optional<npm::install_scripts>>;

/// npm 12 imports this file of the project's during an install, so it counts as one more script.
inline constexpr const char* extension_event = "npm-extension";

inline npm::role role_of(const tree& packages, package_id id) {
    const auto from = packages[id].from;
    return id == 0                                        ? npm::role::root
           : from == source::local || from == source::git ? npm::role::linked
                                                          : npm::role::dependency;
}

namespace detail {

inline std::optional<npm::install_scripts> scripts_in(const fs::path& folder, const tree& packages,
                                                      package_id id) {
    const auto content = packages.owner.may_read(folder) ? npm::installed_manifest(folder) : std::nullopt;
    const auto& entry = packages[id];
    if (!content || (entry.from != source::local && !entry.version.empty() &&
                     !npm::same_version(content->version, entry.version)))
        return std::nullopt;
    return npm::install_scripts_of(*content, role_of(packages, id), folder);
}

/// For the formats that do not say where a package is installed.
inline std::multimap<std::string, fs::path> folders_by_name(const npm::project& owner) {
    std::multimap<std::string, fs::path> folders;
    for (const auto& member : owner.members) {
        npm::for_each_installed(owner.root / member.place / "node_modules", [&](const fs::path& folder) {
            folders.emplace(npm::folder_name(folder), folder);
        });
    }
    return folders;
}

/// The folder names under which each package may lie: its own, and its aliases.
inline std::vector<strings> names_of_packages(const tree& packages) {
    std::vector<strings> names(packages.size());
    for (package_id id = 0; id < packages.size(); ++id) {
        add_once(names[id], packages[id].name);
        for (const auto& link : packages[id].dependencies)
            add_once(names[link.target], link.name);
    }
    return names;
}

inline void survey_by_name(const tree& packages, script_survey& found) {
    const auto folders = folders_by_name(packages.owner);
    const auto names = folders.empty() ? std::vector<strings>() : names_of_packages(packages);
    for (package_id id = 0; id < names.size() && packages.is_locked(id); ++id)
        for (const auto& name : packages[id].from == source::local ? strings() : names[id])
            for (auto [at, end] = folders.equal_range(name); at != end && !found[id]; ++at)
                found[id] = scripts_in(at->second, packages, id);
}

} // namespace detail

/// `extension_file` is npm's setting of that name.
inline script_survey survey_scripts(const tree& packages, const std::optional<std::string>& extension_file) {
    const auto& root = packages.owner.root;
    script_survey found(packages.size());
    const bool has_modules = is_folder(root / "node_modules");
    for (package_id id = 0; id < packages.size(); ++id) {
        const auto& entry = packages[id];
        if (const auto* member = packages.member_of(id))
            found[id] = npm::install_scripts_of(member->content, role_of(packages, id), root / member->place);
        else if (entry.from == source::local)
            found[id] = detail::scripts_in(root / packages.source_folder(id), packages, id);
        else if (has_modules && !entry.place.empty())
            found[id] = detail::scripts_in(root / entry.place, packages, id);
    }
    if (has_modules && !packages.lock.has_places())
        detail::survey_by_name(packages, found);
    for (const auto& name :
         extension_file ? strings{*extension_file} : strings{".npm-extension.mjs", ".npm-extension.cjs"})
        if (const auto text =
                is_within(normal_path(name, root), root) ? read_if_present(root / name) : std::nullopt)
            found.front().value().commands[extension_event] += replace_all(valid_utf8(*text), "\r\n", "\n");
    return found;
}

} // namespace cruft::trust
