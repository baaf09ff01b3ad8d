#pragma once

#include <cruft/executor/git/sandboxed_git.hpp>
#include <cruft/git/scratch.hpp>

namespace cruft::executor {

/// A push needs programs and the network, so it starts from a repository of the server's own, which takes
/// nothing from the agent's but objects, the address and its HTTP headers.
class publisher {
public:
    publisher(const sandboxed_git& repository, std::string url)
        : repository_(repository), url_(std::move(url)), clean_(nullptr, &repository.git()) {
        const auto headers =
            repository.git().ask({"config", "--get-regexp", "^http\\..*extraheader$"}).value_or("");
        for (const auto& entry : split(headers, '\n'))
            if (!entry.empty())
                headers_.emplace_back(before(entry, " "), after(entry, " "));
    }

    void push(const std::string& branch) const {
        const auto head = repository_.base("refs/heads/" + branch);
        const auto new_history = head + '\n' + commits_of_remote();
        refuse_forged_files(head, new_history);
        refuse_hidden_objects(new_history);
        if (repository_.lfs_store())
            upload_lfs_files(branch, head);
        git::call push{.words = {"push", "--quiet", "--no-verify"}, .config = headers_, .may_connect = true};
        if (url_.starts_with('/')) {
            push.words.emplace_back(
                "--receive-pack=git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c "
                "core.alternateRefsCommand=true "
                "-c receive.denyCurrentBranch=refuse -c receive.autogc=false receive-pack");
        }
        push.words.insert(push.words.end(), {"--", url_, concat(head, ":refs/heads/", branch)});
        send(push);
    }

private:
    /// An agent's git can commit a file that the agent cannot write, such as a workflow that the push would
    /// start. The working tree tells what the user wrote, and the remote what is not new.
    void refuse_forged_files(const std::string& head, const std::string& new_history) const {
        const auto commits = send(
            {.words = {"rev-list", "--ignore-missing", "--stdin"}, .input = new_history, .config = plain_});
        const auto listed = send({.words = {"diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--name-only",
                                            "--no-commit-id", "--no-renames", "--ignore-submodules=none"},
                                  .input = commits,
                                  .config = plain_});
        const auto changed = split(listed, '\0');
        for (const auto& path : std::set<std::string>(changed.begin(), changed.end())) {
            if (!path.empty() && repository_.is_off_limits(path) && !is_as_checked_out(head, path))
                throw refusal(fault::policy_denied, "nothing was pushed: the branch changes the protected \"",
                              path, "\", which the working tree has otherwise");
            if (repository_.changes_approvals(path, [&] {
                    return clean_.git().ask({"cat-file", "blob", concat(head, ':', path)}).value_or("{}");
                }))
                throw refusal(fault::policy_denied,
                              "nothing was pushed: the branch has other approvals in \"", path,
                              "\" than the working tree");
        }
    }

    /// An agent can put an object that it cannot read into a commit, under any name.
    void refuse_hidden_objects(const std::string& new_history) const {
        if (repository_.masks().empty())
            return;
        const auto objects = [&](const char* filter) {
            return send({.words = {"rev-list", "--objects", "--no-object-names", filter, "--ignore-missing",
                                   "--stdin"},
                         .input = new_history,
                         .config = plain_});
        };
        const auto refuse = [](std::string_view name) {
            throw refusal(fault::policy_denied,
                          "nothing was pushed: the remote lacks a commit that holds the sensitive ", name);
        };
        const auto all = objects("--no-filter");
        for (const auto id : split(all, '\n'))
            if (const auto name = repository_.hidden_name_of(std::string(id)))
                refuse(concat('"', *name, '"'));
        for (const auto& mask : repository_.masks()) {
            // git-lfs takes no larger file for a pointer.
            const auto small = mask->lfs_ids.empty()
                                   ? ""
                                   : send({{"cat-file", "--batch"}, objects("--filter=blob:limit=1025")});
            for (const auto& id : mask->lfs_ids)
                if (contains(small, id))
                    refuse("LFS file " + id);
        }
    }

    /// As lines that leave them out of `rev-list`.
    std::string commits_of_remote() const {
        const auto refs =
            send({.words = {"ls-remote", "--heads", "--", url_}, .config = headers_, .may_connect = true});
        std::string lines;
        for (const auto line : split(refs, '\n'))
            lines += line.empty() ? "" : concat('^', before(line, "\t"), '\n');
        return lines;
    }

    /// Not by the index or by attributes, which the agent can write.
    bool is_as_checked_out(const std::string& head, const std::string& path) const {
        const auto file = repository_.git().top() / path;
        const auto entry = send({{"ls-tree", "-z", head, "--", ":(literal)" + path}});
        if (entry.empty() || contains(before(entry, "\t"), " tree "))
            return !link_status_of(file) || is_folder(file) || repository_.is_sensitive(path);
        if (real_path(file.parent_path()) != file.parent_path())
            return false;
        if (entry.starts_with("160000 "))
            return is_folder(file);
        const auto committed =
            send({{"cat-file", "blob", std::string(after_last(before(entry, "\t"), " "))}});
        if (entry.starts_with("120000 "))
            return is_link(file) && fs::read_symlink(file).native() == committed;
        const auto with_lf = [](std::string_view text) { return replace_all(text, "\r\n", "\n"); };
        return !is_link(file) && is_file(file) && with_lf(read_file(file)) == with_lf(committed);
    }

    /// It is what git-lfs's own hook would do before the push.
    void upload_lfs_files(const std::string& branch, const std::string& head) const {
        clean_.git().run({{"update-ref", "refs/heads/" + branch, head}});
        // Not by lfs.storage, which a remote on this machine would take for its own too.
        fs::create_directory_symlink(repository_.lfs_store().value(), clean_.git().top() / ".git/lfs");
        auto config = headers_;
        config.insert(config.end(), {{"remote.origin.url", url_.starts_with('/') ? "file://" + url_ : url_},
                                     {"core.hooksPath", ".git/unused-hooks"}});
        if (const auto address = repository_.git().ask({"config", "lfs.url"}))
            config.emplace_back("lfs.url", *address);
        send({.words = {"lfs", "push", "origin", branch}, .config = std::move(config), .may_connect = true});
    }

    std::string send(const git::call& wanted) const {
        auto result = clean_.git().attempt(wanted);
        if (!result.ended.succeeded() || result.output.is_cut())
            throw refusal(fault::tool_failed, git::repository::failure_of(wanted, result).what());
        return std::move(result.output.head);
    }

    const sandboxed_git& repository_;
    std::string url_;
    git::scratch clean_;
    git::settings headers_;
    const git::settings plain_{{"core.commitGraph", "false"}}; ///< The agent may have written that file.
};

} // namespace cruft::executor
