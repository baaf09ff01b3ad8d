#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/packages/manifest.hpp>

#include <functional>

// What lies in node_modules. Names and versions there are only what the packages claim.
namespace cruft::packages {

/// Nothing if there is no package.json that npm could read.
inline std::optional<manifest> installed_manifest(const fs::path& folder) try {
    const auto file = read_json_if_present(folder / "package.json");
    return file ? std::optional(read_published_manifest(file->object())) : std::nullopt;
} catch (const error&) {
    return std::nullopt;
}

/// Visits each package's folder below `modules`, in the stores of pnpm, bun and npm too. Links are not
/// followed.
inline void for_each_installed(const fs::path& modules, const std::function<void(const fs::path&)>& visit) {
    for (const auto& name : folders_in(modules)) {
        const auto entry = modules / name;
        if (manager_traits::has<&manager_traits::traits::module_stores>(name)) {
            for (const auto& slot : entries_of(entry))
                for_each_installed(slot / "node_modules", visit);
        } else if (name.starts_with('@')) {
            for_each_installed(entry, visit);
        } else if (!name.starts_with('.')) {
            visit(entry);
            if (const auto inner = link_status_of(entry / "node_modules");
                inner ? S_ISDIR(inner->st_mode) : errno != ENOENT)
                for_each_installed(entry / "node_modules", visit);
        }
    }
}

/// The name under which the package in this folder is required.
inline std::string folder_name(const fs::path& folder) {
    return std::string(after_last(folder.native(), "node_modules/"));
}

} // namespace cruft::packages
