#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/executor/git/sandboxed_git.hpp>
#include <cruft/executor/guards/tool_protection.hpp>
#include <cruft/sandbox/protection/names.hpp>

// An agent's git can put anything on a branch, so the server takes from one only what the agent could have
// written. Read `switch_to` first.
namespace cruft::executor {

namespace detail {

/// Whether a link leads only downwards, to a file of that commit that a command could have linked to. A link
/// to a folder could lead another on, to one of the user's that leads out.
inline bool is_inert_link(const sandboxed_git& repository, const std::string& commit, const std::string& path,
                          const std::string& text) {
    const auto& top = repository.git().top();
    const auto named = normal_path(text, (top / path).parent_path()).lexically_relative(top).native();
    if (!repository.git()
             .ask({"ls-tree", commit, "--", ":(literal)" + named})
             .value_or("")
             .starts_with("100"))
        return false;
    const auto target = fs::weakly_canonical(normal_path(text, (top / path).parent_path()));
    return !includes(split(text, '/'), "..") && is_within(target, top) && target != top &&
           !contains(path, "node_modules") && !sandbox::is_written_by_manager(top / path) &&
           !repository.is_off_limits(target.lexically_relative(top).native());
}

/// The user's git would obey a new submodule's settings, and a manager would follow a link.
inline void refuse_links_and_submodules(const sandboxed_git& repository, const std::string& commit) {
    const auto& git = repository.git();
    const auto words =
        git.list({{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", commit}});
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
        const auto modes = split(words[at], ' ');
        const auto& path = words[at + 1];
        const bool is_link = modes.at(1) == "120000";
        if (is_link ? !is_inert_link(repository, commit, path,
                                     git.run({{"cat-file", "blob", std::string(modes.at(3))}}))
                    : (modes.at(1) == "160000" && modes.at(0) != ":160000"))
            throw refusal(fault::conflict, "switching branches would make the ",
                          is_link ? "link" : "submodule", " \"", path, "\", which only you can check out");
    }
}

/// The next install would believe it, since it discards only those that a command has written.
inline bool is_managers_record(const std::string& path) {
    return contains('/' + path, "/node_modules/.") || path.ends_with("install-state.gz");
}

inline strings changed_paths(const git::repository& git, const std::string& commit, std::string_view kinds) {
    return git.list({{"diff", "--no-renames", "-z", "--name-only", "--ignore-submodules=none",
                      concat("--diff-filter=", kinds), "HEAD", commit, "--"}});
}

/// git takes an ignored file for expendable, also in a folder that a file replaces, or where a folder is to
/// be.
inline std::optional<std::string> untracked_in_way_of(const git::repository& git, const std::string& commit) {
    const auto deleted = changed_paths(git, commit, "D");
    const std::set<std::string> leaving(deleted.begin(), deleted.end());
    const auto is_kept = [&](const fs::path& path) {
        const auto status = link_status_of(path);
        return status && !S_ISDIR(status->st_mode) &&
               !leaving.contains(path.lexically_relative(git.top()).native());
    };
    for (const auto& name : changed_paths(git, commit, "A"))
        for (auto path = git.top() / name; is_within(path, git.top()); path = path.parent_path())
            if (is_kept(path))
                return path.lexically_relative(git.top()).native();
    for (const auto& name : changed_paths(git, commit, "AT"))
        if (const auto folder = git.top() / name; !is_link(folder) && is_folder(folder))
            for (const auto& each : fs::recursive_directory_iterator(folder))
                if (is_kept(each.path()))
                    return each.path().lexically_relative(git.top()).native();
    return std::nullopt;
}

struct changed_manifest {
    fs::path file;
    std::optional<std::string> earlier;
    std::string committed;
};

inline std::vector<changed_manifest> checked_manifests(const git::repository& git,
                                                       const std::string& commit) {
    std::vector<changed_manifest> manifests;
    for (const auto& path : changed_paths(git, commit, "d"))
        if (const auto file = git.top() / path; lowercase(file.filename().native()) == "package.json") {
            const auto& each = manifests.emplace_back(
                changed_manifest{file, is_file(file) ? read_if_present(file) : std::nullopt,
                                 git.ask({"cat-file", "blob", concat(commit, ':', path)}).value_or("")});
            tool_protection::keep_approvals(each.file, each.earlier, each.committed);
        }
    return manifests;
}

/// An attribute can have git write another text than the one that was checked.
inline void undo_conversions(const std::vector<changed_manifest>& manifests) {
    for (const auto& each : manifests)
        try {
            if (is_file(each.file))
                tool_protection::keep_approvals(each.file, each.earlier, read_file(each.file));
        } catch (const std::exception&) {
            remove_file(each.file);
            write_file(each.file, each.committed + '\n');
        }
}

} // namespace detail

inline void switch_to(const sandboxed_git& repository, const std::string& branch, bool is_branch = true) {
    const auto& git = repository.git();
    const auto commit = git.commit_of((is_branch ? "refs/heads/" : "") + branch);
    if (!commit || branch.starts_with('-'))
        throw refusal(fault::conflict, "there is no branch \"", branch, '"');
    for (const auto& path : detail::changed_paths(git, *commit, "ACDMRTUXB"))
        if (repository.is_off_limits(path) || detail::is_managers_record(path))
            throw refusal(fault::conflict, "switching to \"", branch,
                          "\" would change the protected or sensitive \"", path, '"');
    const auto manifests = detail::checked_manifests(git, *commit);
    detail::refuse_links_and_submodules(repository, *commit);
    if (const auto path = detail::untracked_in_way_of(git, *commit))
        throw refusal(fault::conflict, "switching to \"", branch, "\" would overwrite \"", *path, '"');
    git.attempt({{"update-index", "-q", "--ignore-submodules", "--refresh"}});
    const auto switched = git.attempt({{"read-tree", "-m", "-u", "HEAD", *commit}});
    detail::undo_conversions(manifests);
    if (!switched.ended.succeeded())
        throw refusal(fault::conflict, "uncommitted changes or permissions are in the way of switching to \"",
                      branch, "\": ", before(switched.errors.head, "\n"));
    git.run({is_branch ? strings{"symbolic-ref", "HEAD", "refs/heads/" + branch}
                       : strings{"update-ref", "--no-deref", "HEAD", *commit}});
}

} // namespace cruft::executor
