#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/manager_traits/traits.hpp>

#include <functional>

// What protection is asked, and what it is told of a project.
namespace cruft::sandbox {

enum class change {
    write, ///< Make or alter a regular file.
    set_attributes,
    make_folder,
    make_special, ///< A link, FIFO or socket.
    remove,
    move_away,    ///< Be the source of a rename or hard link.
    receive_file, ///< Be the target of one.
    receive_other
};

/// Whether the change could put other files below its path, or lead the path elsewhere.
constexpr bool brings_contents(change kind) {
    return kind == change::make_special || kind == change::receive_file || kind == change::receive_other;
}

/// Confined code can leave a package.json in any folder, which makes a smaller project of that. So the links
/// of such a folder above count too.
inline bool is_top_of_project(const fs::path& folder) {
    return is_file(folder / "package.json") || link_status_of(folder / ".git");
}

inline bool has_lockfile(const fs::path& folder) {
    return std::ranges::any_of(manager_traits::every<&manager_traits::traits::lockfiles>(),
                               [&](std::string_view name) { return is_file(folder / std::string(name)); });
}

inline bool is_open_to_owner(mode_t mode) {
    return (mode & S_IRUSR) != 0 && (mode & S_IXUSR) != 0;
}

/// A folder that nothing can look into, and that confined code could open again. An earlier run may have
/// closed it, so that what lies there is overlooked.
inline bool is_closed(const fs::path& folder) {
    const auto status = link_status_of(folder);
    return status && S_ISDIR(status->st_mode) && status->st_uid == ::geteuid() &&
           !is_open_to_owner(status->st_mode);
}

/// What the package managers make of a project.
struct manager_layout {
    std::vector<fs::path> workspaces{};

    /// The files that a manager would obey if it were run in a folder, such as the one that `yarnPath` names.
    std::function<std::vector<fs::path>(const fs::path&)> obeyed_in = [](const fs::path&) {
        return std::vector<fs::path>();
    };

    /// Whether these new lines of an `.env` file in a folder would steer a manager that is run there.
    std::function<bool(const fs::path&, std::string_view)> is_steered_by =
        [](const fs::path&, std::string_view) { return false; };
};

struct protection_scope {
    fs::path project{};
    std::vector<fs::path> other_roots{};      ///< A linked package, or git's folder, outside the project.
    std::vector<fs::path> always_protected{}; ///< Protected whatever is granted.
    std::vector<fs::path> granted{};          ///< One that is a protected path, or lies in one, is free.
    bool allows_new_settings = false;         ///< In the folders that the run makes.
    bool is_new_project = false;              ///< It was empty, and so counts as one of those.
    bool searches_whole_project =
        false; ///< For protected links and settings in folders that it never enters.
    /// The commands in node_modules/.bin can then only be removed, and the package.json cannot.
    bool is_locked = false;
    std::function<manager_layout()> find_layout = [] { return manager_layout(); };

    std::optional<fs::path> root_of(const fs::path& path) const {
        if (is_within(path, project))
            return project;
        const auto other =
            std::ranges::find_if(other_roots, [&](const fs::path& top) { return is_within(path, top); });
        return other == other_roots.end() ? std::nullopt : std::optional(*other);
    }

    /// Whether a grant frees `path`, which `guard` protects.
    bool grants(const fs::path& path, const fs::path& guard, change kind) const {
        return std::ranges::any_of(granted, [&](const fs::path& grant) {
            return is_within(grant, guard) &&
                   (is_within(path, grant) || (kind == change::make_folder && is_within(grant, path)));
        });
    }
};

} // namespace cruft::sandbox
