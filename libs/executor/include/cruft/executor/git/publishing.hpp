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
        refuse_forged_files(head);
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
    void refuse_forged_files(const std::string& head) const {
        const auto known = commits_of_remote();
        const git::settings plain{{"core.commitGraph", "false"}};
        const auto commits = send({.words = {"rev-list", "--ignore-missing", "--stdin"},
                                   .input = head + '\n' + known,
                                   .config = plain});
        const auto listed = send({.words = {"diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--name-only",
                                            "--no-commit-id", "--no-renames", "--ignore-submodules=none"},
                                  .input = commits,
                                  .config = plain});
        const auto changed = split(listed, '\0');
        for (const auto path : std::set(changed.begin(), changed.end()))
            if (!path.empty() && repository_.is_off_limits(path) &&
                !is_as_checked_out(head, std::string(path)))
                throw refusal(fault::policy_denied, "nothing was pushed: the branch changes the protected \"",
                              path, "\", which the working tree has otherwise");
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
};

} // namespace cruft::executor
