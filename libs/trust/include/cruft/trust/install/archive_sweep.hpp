#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/core/thread_pool.hpp>
#include <cruft/git/obeyed_files.hpp>
#include <cruft/packages/graph.hpp>

namespace cruft::trust {

/// Takes out of unpacked packages what no archive should bring. git would obey the settings of a repository,
/// once a .gitignore or a link leads it there. A link out of the project could pass for one that the user has
/// made.
class archive_sweep {
public:
    explicit archive_sweep(const packages::graph& tree) : own_{tree.project.root} {
        for (const auto& each : tree.lock.packages)
            if (each.origin == packages::source::local)
                if (const auto folder = real_path(normal_path(each.source_folder(), tree.project.root)))
                    add_once(own_, *folder);
    }

    void clear(const std::vector<fs::path>& packages) const {
        const auto on_entry = [this](const fs::path& path, entry_kind kind, int) {
            const auto name = after_last(path.native(), "/");
            const bool marks_repository = lowercase(name) == ".git" ||
                                          (name == "HEAD" && git::has_repository_layout(path.parent_path()));
            if (!marks_repository && !(kind == entry_kind::link && leads_out(path)))
                return next_step::enter;
            remove_tree(path);
            return next_step::skip;
        };
        // One that git could read lies too deep to be searched.
        const auto on_unreadable = [](const fs::path& folder) {
            if (::access(folder.c_str(), R_OK | X_OK) == 0 && !is_link(folder))
                remove_tree(folder);
        };
        for_each_in_parallel(packages.size(), [&](std::size_t index) {
            walk_tree(packages[index], {on_entry, on_unreadable});
        });
    }

private:
    /// A build may have linked its interpreter.
    bool leads_out(const fs::path& link) const {
        boost::system::error_code gone;
        const auto folder = real_path(link.parent_path()).value_or(link.parent_path());
        const auto target = real_path(link).value_or(normal_path(fs::read_symlink(link, gone), folder));
        return !is_within_any(target, own_) && !is_among_modules_of(folder, target) &&
               !(is_file(target) && ::access(target.c_str(), X_OK) == 0);
    }

    /// The user may keep node_modules elsewhere, behind a link.
    static bool is_among_modules_of(const fs::path& folder, const fs::path& target) {
        const auto top = before(folder.native(), "/node_modules/");
        return is_within(target, concat(top, "/node_modules"));
    }

    std::vector<fs::path> own_;
};

} // namespace cruft::trust
