#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/git/working_trees.hpp>
#include <cruft/sandbox/users_git.hpp>

#include <map>
#include <set>

namespace cruft::sandbox {

/// Where the working tree has no `.lfsconfig`, git-lfs takes its server's address from the one in the index
/// or the current commit, and a program can write both. An empty file in the working tree overrules it.
class lfs_watch {
public:
    explicit lfs_watch(const fs::path& project) : project_(project) {}

    void before_change(const fs::path& path, fs::path git_folder) {
        if (const auto dot_git = path.parent_path() / ".git"; path.filename() == ".lfsconfig")
            git_folder = git::path_named_in(dot_git, "gitdir:").value_or(dot_git);
        if (git_folder.empty())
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
            for (const auto& [top, objects] : committed_settings(common)) {
                if (std::ranges::includes(earlier[top], objects))
                    continue;
                const descriptor empty(top == common ? -1
                                                     : ::open((top / ".lfsconfig").c_str(),
                                                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
                // Or `git clean` would take it away.
                if (empty)
                    ask(top, {"update-index", "--add", ".lfsconfig"});
                undone.push_back(concat(
                    includes(objects, "unknown") ? "any .lfsconfig that git can no longer show in "
                                                 : "the .lfsconfig that is committed or staged in ",
                    top,
                    empty ? "; an empty file overrules it, and must stay until you have dropped that change"
                          : ", which could NOT be overruled; drop that change"));
            }
        return undone;
    }

private:
    using objects_by_top = std::map<fs::path, std::set<std::string>>;

    /// The working trees that lack the file, and a bare repository.
    static std::vector<git::working_tree> exposed_trees(const fs::path& common) {
        auto trees = git::worktrees_of(common);
        for (const auto& each : git::parse_config(read_head(common / "config", 1U << 20)).settings)
            if (each.kind() == "core.worktree")
                trees.push_back({normal_path(each.value, common), common});
        std::erase_if(trees, [](const auto& each) {
            return status_of(each.top / ".lfsconfig") || !status_of(each.top / ".git");
        });
        if (!trees.empty() && common.filename() != ".git" && !contains(common.native(), "/modules/"))
            trees.push_back({common, common});
        return trees;
    }

    std::optional<std::string> ask(const fs::path& top, strings words, std::string input = {}) const {
        const child_signal_keeper keeper;
        const auto with_users_git = [&](process::launch target) {
            target.program = find_users_program("git", project_).value();
            return target;
        };
        return git::repository(top, nullptr, with_users_git, std::chrono::seconds(10))
            .ask(std::move(words), std::move(input));
    }

    objects_by_top committed_settings(const fs::path& common) const {
        if (!find_users_program("git-lfs", project_) || !find_users_program("git", project_) ||
            !is_file(common / "HEAD"))
            return {};
        const auto trees = exposed_trees(common);
        if (trees.empty())
            return {};
        const auto holding =
            std::ranges::find_if(trees, [&](const auto& each) { return is_within(project_, each.top); });
        const auto& asked = holding == trees.end() ? trees.front().top : holding->top;
        // Where HEAD leads nowhere, git takes a tag of that name.
        std::vector tops{asked, asked};
        std::string names = ":.lfsconfig\nHEAD:.lfsconfig\n";
        for (const auto& [top, folder] : trees) {
            tops.push_back(top);
            names += concat(folder == common ? "main-worktree" : concat("worktrees/", folder.filename()),
                            "/HEAD:.lfsconfig\n");
        }
        const auto answer = ask(asked, {"cat-file", "--batch-check"}, names);
        const auto lines = split(answer ? std::string_view(*answer) : "", '\n');
        objects_by_top found;
        for (std::size_t index = 0; index < tops.size(); ++index)
            // A program can make git fail or wait, until you repair what it has spoilt.
            if (!answer || index >= lines.size())
                found[tops[index]].emplace("unknown");
            else if (contains(lines[index], " blob "))
                found[tops[index]].emplace(before(lines[index], " "));
        // Its text may be missing until you add a file that has the same.
        if (const auto entry = ask(asked, {"rev-parse", "--quiet", "--verify", "HEAD:.lfsconfig"}))
            found[asked].insert(*entry);
        return found;
    }

    const fs::path& project_;
    std::map<fs::path, objects_by_top> earlier_;
};

} // namespace cruft::sandbox
