#pragma once

#include <cruft/executor/guards/secret_filter.hpp>
#include <cruft/managers/obeyed_files.hpp>

#include <mutex>

namespace cruft::executor {

/// One project of the workspace may name a file of another, as its hooks, a plugin or a key. An agent chooses
/// its root, so that file needs its guard under a root that does not hold the setting.
class neighbours {
public:
    neighbours(fs::path workspace, const secret_filter& secrets)
        : workspace_(std::move(workspace)), secrets_(secrets) {}

    /// What projects obey beyond their own folders, as far as it overlaps that root. The secrets among what
    /// they name become sensitive.
    std::vector<fs::path> obeyed_in(const fs::path& root) {
        if (root == workspace_)
            return {};
        const std::lock_guard lock(mutex_);
        if (!looked_ || now() - *looked_ > std::chrono::seconds(5))
            look();
        std::vector<fs::path> found;
        std::ranges::copy_if(obeyed_, std::back_inserter(found), [&](const fs::path& path) {
            return is_within(path, root) || is_within(root, path);
        });
        return found;
    }

private:
    void look() {
        const auto is_wanted = [](std::string_view name) {
            return is_sensitive_name(name) || sandbox::is_named_like_token_file(name);
        };
        std::set<fs::path> projects;
        for (const auto& path : sandbox::files_in_project(workspace_, is_wanted, sandbox::quick_levels)) {
            secrets_.learn_alias(path);
            projects.insert(path.parent_path());
        }
        secrets_.learn_hidden_files(workspace_, sandbox::search_depth::quick);
        for (const auto& project : projects)
            for (const auto& path : obeyed_by(project))
                add(path, project);
        looked_ = now();
    }

    static std::vector<fs::path> obeyed_by(const fs::path& project) {
        auto paths = managers::layout_of<sandbox::manager_layout>(project).obeyed_in(project);
        if (const auto dot_git = project / ".git"; link_status_of(dot_git)) {
            const auto of_git =
                git::obeyed_files(project, git::path_named_in(dot_git, "gitdir:").value_or(dot_git));
            paths.insert(paths.end(), of_git.settings.begin(), of_git.settings.end());
            paths.insert(paths.end(), of_git.hooks.begin(), of_git.hooks.end());
        }
        return paths;
    }

    /// git's own folders have finer rules.
    void add(const fs::path& named, const fs::path& project) {
        boost::system::error_code unreachable;
        for (const auto& path : {normal_path(named, project), fs::weakly_canonical(named, unreachable)})
            if (is_within(path, workspace_) && !is_within(path, project) && !is_within(project, path) &&
                !contains(path.native(), "/.git/"))
                obeyed_.insert(path);
    }

    fs::path workspace_;
    const secret_filter& secrets_;
    std::mutex mutex_;
    std::optional<instant> looked_;
    std::set<fs::path> obeyed_;
};

} // namespace cruft::executor
