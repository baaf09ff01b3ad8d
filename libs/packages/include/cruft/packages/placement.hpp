#pragma once

#include <cruft/packages/installed_copies.hpp>

// Which folder holds which package, where the lockfile does not say. What a package.json claims is not asked:
// a package is the one that Node finds for a dependency of a package that is known. Read `find_places` first.
namespace cruft::packages {

/// As much of a graph's package as it takes to find it.
struct layout_entry {
    struct dependency {
        std::string name;
        package_id target = 0;
    };

    std::optional<std::string> source_folder{}; ///< For the project's root and other local packages.
    std::vector<dependency> dependencies{};
};

using layout = std::vector<layout_entry>;
using package_places = std::map<fs::path, std::vector<package_id>, by_text>;

inline layout layout_of(const graph& tree) {
    layout entries(tree.size());
    for (package_id id = 0; id < tree.size(); ++id) {
        if (tree[id].origin == source::local)
            entries[id].source_folder = tree[id].source_folder();
        for (const auto& link : tree[id].dependencies)
            if (link.level != dependency_kind::peer)
                entries[id].dependencies.push_back({link.name, link.target});
    }
    return entries;
}

/// Finds packages as Node does. Many links lead to one folder, whose real path is worked out once.
class module_finder {
public:
    explicit module_finder(fs::path root) : root_(std::move(root)) {}

    /// The real folder that Node loads for `name` from `folder`, without leaving the root.
    std::optional<fs::path> required_from(fs::path folder, const std::string& name) {
        for (; is_within(folder, root_) && folder.has_relative_path(); folder = folder.parent_path())
            if (folder.filename() != "node_modules")
                if (auto found = real_folder(folder / "node_modules" / name))
                    return found;
        return std::nullopt;
    }

private:
    std::optional<fs::path> real_folder(const fs::path& path) {
        const auto status = status_of(path);
        if (!status)
            return std::nullopt;
        auto& real = known_[{status->st_dev, status->st_ino}];
        if (!real || !S_ISDIR(status->st_mode))
            real = resolve(path, *status);
        return real;
    }

    /// `real_path` would look at each folder above anew.
    std::optional<fs::path> resolve(const fs::path& path, const struct stat& wanted) {
        const auto guess = normal_path(is_link(path) ? fs::read_symlink(path) : path, path.parent_path());
        const auto found = link_status_of(guess);
        const bool is_right = found && found->st_dev == wanted.st_dev && found->st_ino == wanted.st_ino;
        return is_right && is_free_of_links(guess.parent_path()) ? guess : real_path(path);
    }

    bool is_free_of_links(const fs::path& folder) {
        return !folder.has_relative_path() || link_free_.contains(folder) ||
               (is_free_of_links(folder.parent_path()) && !is_link(folder) &&
                link_free_.insert(folder).second);
    }

    fs::path root_;
    std::set<fs::path, by_text> link_free_;
    std::map<std::pair<dev_t, ino_t>, std::optional<fs::path>> known_;
};

/// The packages that each real folder stands for. It is more than one only if the tree on the disk is not the
/// graph's, as when a package was left out and another of its name is found in its place.
inline package_places find_places(const layout& entries, const fs::path& root) {
    package_places places;
    std::vector<std::pair<fs::path, package_id>> pending;
    const auto note = [&](const std::optional<fs::path>& folder, package_id id) {
        if (!folder || includes(places[*folder], id))
            return;
        places[*folder].push_back(id);
        pending.emplace_back(*folder, id);
    };
    for (package_id id = 0; id < entries.size(); ++id)
        if (const auto& folder = entries[id].source_folder)
            note(real_path(root / *folder), id);
    module_finder finder(root);
    while (!pending.empty()) {
        const auto [folder, id] = pending.back();
        pending.pop_back();
        for (const auto& [name, target] : entries[id].dependencies)
            note(finder.required_from(folder, name), target);
    }
    return places;
}

} // namespace cruft::packages
