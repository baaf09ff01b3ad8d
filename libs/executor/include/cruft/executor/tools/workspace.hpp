#pragma once

#include <cruft/executor/git/publishing.hpp>
#include <cruft/executor/git/switching.hpp>
#include <cruft/executor/tools/git.hpp>

// A run's branch, from its start to its commit.
namespace cruft::executor {

struct workspace_facts {
    std::optional<std::string> root{};
    std::string branch{}, base_commit{};
    std::optional<std::string> base_branch{}, created_at{};

    static void fields(auto& self, auto field) {
        field("root", self.root);
        field("branch", self.branch);
        field("baseSha", self.base_commit);
        field("baseBranch", self.base_branch);
        field("createdAt", self.created_at);
    }
};

namespace detail {

inline std::string branch_of_run(std::string_view id) {
    if (id.empty() || id.size() > 100 || !is_alphanumeric(id.front()) || !is_made_of(id, "._-") ||
        contains(id, "..") || id.ends_with('.') || id.ends_with(".lock"))
        throw refusal(fault::invalid_request, "a run's id is up to 100 letters, digits, dots, dashes and "
                                              "underscores, and its branch is crew/ID");
    return concat("crew/", id);
}

/// The server's commit has one parent, and the next one of the user's would conclude the merge without its
/// changes.
inline void refuse_merge_under_way(const git::repository& git) {
    if (git.commit_of("MERGE_HEAD"))
        throw refusal(fault::conflict, "a merge is under way; commit or abort it first");
}

} // namespace detail

struct prepare_workspace {
    std::string run_id{};
    std::optional<bool> allows_dirty{};
    std::optional<workspace_facts> resumed{};

    static void fields(auto& self, auto field) {
        field("runId", self.run_id);
        field("allowDirty", self.allows_dirty);
        field("resumeWorkspace", self.resumed);
    }

    json::value run(call& work) const {
        const auto branch = detail::branch_of_run(resumed ? after(resumed->branch, "crew/") : run_id);
        const sandboxed_git repository(work, true);
        const auto& git = repository.git();
        const auto head = git.commit_of("HEAD"), current = git.branch();
        if (!head)
            throw refusal(fault::conflict, "the repository has no commit, or git cannot read it");
        if (current != branch)
            detail::refuse_merge_under_way(git);
        strings warnings;
        if (const auto changed = changes_in(repository).ordinary; !changed.empty()) {
            if (!allows_dirty.value_or(false) && !(resumed && current == branch))
                throw refusal(fault::conflict, "the working tree is dirty: ", join_some(changed),
                              "; commit that, or set allowDirty");
            warnings.push_back(concat("the working tree has ", counted(changed.size(), "uncommitted change"),
                                      ", which the run's commit will include"));
        }
        auto facts = resumed.value_or(workspace_facts{{}, branch, *head, current, format_instant(now())});
        facts.root = work.root.path().native();
        if (!resumed && git.commit_of("refs/heads/" + branch))
            throw refusal(fault::conflict, "the branch ", branch,
                          " exists already; pass its workspace as resumeWorkspace");
        if (!resumed)
            git.run({{"update-ref", "refs/heads/" + branch, *head, ""}});
        if (current != branch)
            switch_to(repository, branch);
        return {{"workspace", to_json(facts)}, {"warnings", to_json(warnings)}};
    }
};

enum class run_outcome { complete, failed, blocked };

constexpr auto names_of(run_outcome) {
    return name_list("complete", "failed", "blocked");
}

struct finalize_workspace {
    workspace_facts workspace{};
    run_outcome outcome{};
    std::string goal{}, run_id{};
    std::optional<bool> restores_base{};
    std::optional<std::string> remote{};

    static void fields(auto& self, auto field) {
        field("workspace", self.workspace);
        field("outcome", self.outcome);
        field("goal", self.goal);
        field("runId", self.run_id);
        field("restoreBaseBranch", self.restores_base);
        field("publishRemote", self.remote);
    }

    json::value run(call& work) const {
        detail::branch_of_run(run_id);
        const auto branch = detail::branch_of_run(after(workspace.branch, "crew/"));
        if (remote && !work.allowed.allows_publish)
            throw refusal(fault::policy_denied, "the policy does not allow publishing");
        const sandboxed_git repository(work, true);
        const auto& git = repository.git();
        if (git.branch() != workspace.branch || branch != workspace.branch)
            throw refusal(fault::conflict, "the repository is not on the run's branch ", workspace.branch);
        detail::refuse_merge_under_way(git);
        const auto url = remote ? std::optional(address_of(work, git, *remote)) : std::nullopt;
        const auto made = commit(work, repository);
        try {
            if (url)
                publisher(repository, *url).push(workspace.branch);
            if (restores_base.value_or(false))
                switch_to(repository, workspace.base_branch.value_or(workspace.base_commit),
                          workspace.base_branch.has_value());
        } catch (const refusal& problem) {
            throw refusal(fault::tool_failed, made ? concat("committed as ", *made, ", but then: ") : "",
                          problem.what());
        }
        return {{"committed", made.has_value()}, {"sha", to_json(made)}};
    }

private:
    static std::string address_of(const call& work, const git::repository& git, const std::string& name) {
        auto url = git.ask({"remote", "get-url", "--push", "--", name}).value_or("");
        if (url.empty())
            throw refusal(fault::invalid_request, "the repository has no remote \"", name, '"');
        if (url.starts_with("file://") || !contains(before(url, "/"), ":"))
            url = normal_path(std::string(without_prefix(url, "file://")), git.top()).native();
        const auto& allowed = work.host.push_addresses;
        const auto is_below = [plain = without_credentials(url)](const std::string& start) {
            return !contains(plain, "/..") && !contains(lowercase(plain), "%2e") &&
                   !contains(lowercase(plain), "%2f") &&
                   (plain == start ||
                    plain.starts_with(start.ends_with(':') ? start
                                                           : concat(without_suffix(start, "/"), '/')));
        };
        if (!allowed.empty() && std::ranges::none_of(allowed, is_below))
            throw refusal(fault::policy_denied, "the host does not allow pushing to the address of \"", name,
                          '"');
        // An agent cannot change a repository's remotes, but it can make a repository.
        const auto config = git.objects().parent_path() / "config";
        if (allowed.empty() && read_head(config, sandbox::made_in_sandbox.size()) == sandbox::made_in_sandbox)
            throw refusal(fault::policy_denied,
                          "a confined command has made this repository, and so chosen the address of \"",
                          name, "\"; the host can allow it with CREW_PUBLISH_TO");
        if (status_of(git.objects() / "info/alternates"))
            throw refusal(fault::conflict, "a repository that borrows objects from another is not pushed");
        return url;
    }

    /// An agent's git can stage any text, and writes a placeholder for a hidden one.
    static void refuse_forged(const sandboxed_git& repository, const detail::tree_change& staged) {
        const auto text = [&] { return repository.git().run({{"cat-file", "blob", staged.new_object}}); };
        if (staged.new_mode.starts_with("100") && repository.changes_approvals(staged.path, text))
            throw refusal(fault::policy_denied, "nothing was committed: \"", staged.path,
                          "\" is staged with other approvals than the file has");
        if (read_head(repository.git().top() / staged.path, 64) == placeholder_text)
            throw refusal(fault::conflict, "nothing was committed: git has written a placeholder into \"",
                          staged.path,
                          "\", since a sensitive file once had its text; only a person can check it out");
    }

    /// With plumbing, which knows no hook. What is protected or sensitive stays as HEAD has it, and stays
    /// staged if it was.
    std::optional<std::string> commit(call& work, const sandboxed_git& repository) const {
        const auto& git = repository.git();
        repository.stage_all({}, [&](std::string_view path) { return repository.is_off_limits(path); });
        const auto words = git.list(
            {{"diff-index", "--cached", "--no-renames", "--ignore-submodules=none", "-z", "HEAD", "--"}});
        std::string entries;
        for (const auto& each : detail::changes_listed_in(words))
            if (!repository.is_off_limits(each.path)) {
                refuse_forged(repository, each);
                entries += concat(each.new_mode, ' ', each.new_object, '\t', each.path, '\0');
                work.touched.push_back(each.path);
            }
        if (work.touched.empty())
            return std::nullopt;
        auto summary = work.secrets.redact(trim(before_any(trim(goal), std::string_view("\r\n\0", 3))));
        cut_to(summary, 200);
        const auto subject =
            concat("crew", outcome == run_outcome::complete ? "" : concat("(wip-", name_of(outcome), ')'),
                   ": ", summary, " [run ", run_id, "]\n");
        const auto parent = repository.base("HEAD");
        const std::string made(trim(git.run(
            {.words = {"commit-tree", "--no-gpg-sign", "-p", parent, repository.tree_with(parent, entries)},
             .input = subject,
             .variables = {"GIT_AUTHOR_NAME=crew-agent", "GIT_AUTHOR_EMAIL=crew-agent@local",
                           "GIT_COMMITTER_NAME=crew-agent", "GIT_COMMITTER_EMAIL=crew-agent@local"}})));
        git.run({{"update-ref", "refs/heads/" + workspace.branch, made, parent}});
        return made;
    }
};

} // namespace cruft::executor
