#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/git/working_trees.hpp>
#include <cruft/sandbox/users_git.hpp>

#include <map>

namespace cruft::sandbox {

/// Where the working tree has no `.lfsconfig`, git-lfs takes its server's address from the one in the current
/// commit, and a program can make any commit. An empty file in the working tree overrules it.
class lfs_watch {
public:
    explicit lfs_watch(const fs::path& project) : project_(project) {}

    void before_change(const fs::path& path, const fs::path& git_folder) {
        if (git_folder.empty() || path.filename().native().starts_with("index"))
            return;
        const auto common = git_folder.parent_path().filename() == "worktrees"
                                ? git_folder.parent_path().parent_path()
                                : git_folder;
        if (!earlier_.contains(common))
            earlier_[common] = committed_settings(common);
    }

    /// Says what it has overruled.
    strings settle() {
        strings undone;
        for (auto& [common, earlier] : std::exchange(earlier_, {}))
            for (const auto& [top, object] : committed_settings(common)) {
                if (object == earlier[top])
                    continue;
                const descriptor empty(
                    ::open((top / ".lfsconfig").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
                undone.push_back(
                    concat("the .lfsconfig in the current commit of ", top,
                           empty ? ", which an empty file now overrules" : ", which could NOT be overruled"));
            }
        return undone;
    }

private:
    using objects_by_top = std::map<fs::path, std::string>;

    /// The working trees that lack the file, with git's name for the current commit of each.
    static std::vector<std::pair<fs::path, std::string>> exposed_trees(const fs::path& common) {
        auto trees = git::worktrees_of(common);
        for (const auto& each : git::parse_config(read_head(common / "config", 1U << 20)).settings)
            if (each.kind() == "core.worktree")
                trees.push_back({normal_path(each.value, common), common});
        std::vector<std::pair<fs::path, std::string>> found;
        for (const auto& [top, folder] : trees)
            if (!status_of(top / ".lfsconfig") && status_of(top / ".git"))
                found.emplace_back(top, folder == common ? "main-worktree/HEAD"
                                                         : concat("worktrees/", folder.filename(), "/HEAD"));
        return found;
    }

    objects_by_top committed_settings(const fs::path& common) const {
        const auto program =
            find_users_program("git-lfs", project_) ? find_users_program("git", project_) : std::nullopt;
        if (!program || !is_file(common / "HEAD"))
            return {};
        const auto trees = exposed_trees(common);
        if (trees.empty())
            return {};
        std::string names;
        for (const auto& each : trees)
            names += each.second + ":.lfsconfig\n";
        const child_signal_keeper keeper;
        const auto with_program = [&](process::launch target) {
            target.program = *program;
            return target;
        };
        const auto answer =
            git::repository(trees.front().first, nullptr, with_program, std::chrono::seconds(10))
                .ask({"cat-file", "--batch-check"}, names);
        const auto text = answer.value_or("");
        const auto lines = split(text, '\n');
        objects_by_top found;
        for (std::size_t index = 0; index < std::min(lines.size(), trees.size()); ++index)
            if (contains(lines[index], " blob "))
                found[trees[index].first] = lines[index];
        return found;
    }

    const fs::path& project_;
    std::map<fs::path, objects_by_top> earlier_;
};

} // namespace cruft::sandbox
