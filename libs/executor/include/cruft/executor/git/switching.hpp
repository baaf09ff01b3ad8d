#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/executor/git/sandboxed_git.hpp>
#include <cruft/executor/guards/tool_protection.hpp>
#include <cruft/sandbox/protection/names.hpp>

// An agent's git can put anything on a branch, so the server takes from one only what the agent could have
// written. Read `switch_to` first.
namespace cruft::executor {

namespace detail {

/// A path that differs between HEAD and another commit.
struct tree_change {
    std::string path, old_mode, new_mode, new_object;

    bool is_added() const { return old_mode == "000000"; }
    bool is_deleted() const { return new_mode == "000000"; }
};

using tree_changes = std::vector<tree_change>;

/// From git's raw format of a diff.
inline tree_changes changes_listed_in(const strings& words) {

    tree_changes changes;
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
        const auto fields = split(without_prefix(words[at], ":"), ' ');
        changes.push_back(
            {words[at + 1], std::string(fields.at(0)), std::string(fields.at(1)), std::string(fields.at(3))});
    }
    return changes;
}

inline tree_changes changes_towards(const git::repository& git, const std::string& commit) {
    return changes_listed_in(
        git.list({{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", commit}}));
}

/// Whether a link leads only downwards, to a file of that commit that a command could have linked to. A link
/// to a folder could lead another on, to one of the user's that leads out.
inline bool is_inert_link(const sandboxed_git& repository, const std::string& commit,
                          const tree_change& link) {
    const auto& git = repository.git();
    const auto& top = git.top();
    const auto text = git.run({{"cat-file", "blob", link.new_object}});
    const auto named = normal_path(text, (top / link.path).parent_path());
    if (!git.ask({"ls-tree", commit, "--", concat(":(literal)", named.lexically_relative(top))})
             .value_or("")
             .starts_with("100"))
        return false;
    const auto target = fs::weakly_canonical(named);
    return !includes(split(text, '/'), "..") && is_within(target, top) && target != top &&
           !contains(link.path, "node_modules") && !sandbox::is_written_by_manager(top / link.path) &&
           !repository.is_off_limits(target.lexically_relative(top).native());
}

/// The user's git would obey a new submodule's settings, and a manager would follow a link.
inline void refuse_links_and_submodules(const sandboxed_git& repository, const std::string& commit,
                                        const tree_changes& changes) {
    for (const auto& each : changes)
        if (const bool is_link = each.new_mode == "120000";
            is_link ? !is_inert_link(repository, commit, each)
                    : (each.new_mode == "160000" && each.old_mode != "160000"))
            throw refusal(fault::conflict, "switching branches would make the ",
                          is_link ? "link" : "submodule", " \"", each.path,
                          "\", which only you can check out");
}

/// The next install would believe it, since it discards only those that a command has written.
inline bool is_managers_record(const std::string& path) {
    return contains('/' + path, "/node_modules/.") || path.ends_with("install-state.gz");
}

/// git takes an ignored file for expendable, also in a folder that a file replaces, or where a folder is to
/// be.
inline std::optional<fs::path> untracked_in_way_of(const fs::path& top, const tree_changes& changes) {
    std::set<fs::path, by_text> leaving;
    for (const auto& each : changes)
        if (each.is_deleted())
            leaving.insert(top / each.path);
    const auto is_kept = [&](const fs::path& path) {
        const auto status = link_status_of(path);
        return status && !S_ISDIR(status->st_mode) && !leaving.contains(path);
    };
    for (const auto& each : changes) {
        const auto place = top / each.path;
        for (auto path = place; each.is_added() && is_within(path, top); path = path.parent_path())
            if (is_kept(path))
                return path;
        if (!each.is_deleted() && each.new_mode != each.old_mode && !is_link(place) && is_folder(place))
            for (const auto& inner : fs::recursive_directory_iterator(place))
                if (is_kept(inner.path()))
                    return inner.path();
    }
    return std::nullopt;
}

struct changed_manifest {
    fs::path file;
    std::optional<std::string> earlier;
    std::string committed;
};

inline std::vector<changed_manifest> checked_manifests(const git::repository& git,
                                                       const tree_changes& changes) {
    std::vector<changed_manifest> manifests;
    for (const auto& change : changes)
        if (const auto file = git.top() / change.path;
            !change.is_deleted() && lowercase(file.filename().native()) == "package.json") {
            const auto& each = manifests.emplace_back(
                changed_manifest{file, is_file(file) ? read_if_present(file) : std::nullopt,
                                 git.ask({"cat-file", "blob", change.new_object}).value_or("")});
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

/// git stops where it cannot write a file, and leaves the index as it was but not the working tree.
class partial_checkout {
public:
    /// Before the checkout.
    partial_checkout(const git::repository& git, const tree_changes& changes) : git_(git) {
        const auto listed = git.list({{"diff-files", "-z", "--name-only", "--ignore-submodules"}});
        const std::set<std::string> edited(listed.begin(), listed.end());
        for (const auto& each : changes) {
            if (!each.is_added() && !edited.contains(each.path))
                as_staged_ += each.path + '\0';
            if (each.is_added())
                for (auto path = git.top() / each.path; !link_status_of(path); path = path.parent_path())
                    absent_.insert(path);
        }
    }

    void undo() const {
        // Deepest first, and never by way of a link.
        for (auto path = absent_.rbegin(); path != absent_.rend(); ++path)
            if (real_path(path->parent_path()) == path->parent_path())
                ::remove(path->c_str());
        git_.attempt({{"checkout-index", "--force", "--quiet", "-z", "--stdin"}, as_staged_});
    }

private:
    const git::repository& git_;
    std::string as_staged_; ///< Each name ends in NUL.
    std::set<fs::path, by_text> absent_;
};

} // namespace detail

inline void switch_to(const sandboxed_git& repository, const std::string& branch, bool is_branch = true) {
    const auto& git = repository.git();
    const auto commit = git.commit_of((is_branch ? "refs/heads/" : "") + branch);
    if (!commit || branch.starts_with('-'))
        throw refusal(fault::conflict, "there is no branch \"", branch, '"');
    const auto changes = detail::changes_towards(git, *commit);
    for (const auto& each : changes)
        if (repository.is_off_limits(each.path) || detail::is_managers_record(each.path))
            throw refusal(fault::conflict, "switching to \"", branch,
                          "\" would change the protected or sensitive \"", each.path, '"');
    for (const auto& each : changes)
        if (const auto name = repository.hidden_name_of(each.new_object))
            throw refusal(fault::conflict, "switching to \"", branch, "\" would write \"", each.path,
                          "\" with the text that the sensitive \"", *name, "\" once had");
    const auto manifests = detail::checked_manifests(git, changes);
    detail::refuse_links_and_submodules(repository, *commit, changes);
    if (const auto path = detail::untracked_in_way_of(git.top(), changes))
        throw refusal(fault::conflict, "switching to \"", branch, "\" would overwrite \"",
                      path->lexically_relative(git.top()), '"');
    git.attempt({{"update-index", "-q", "--ignore-submodules", "--refresh"}});
    if (const auto tried = git.attempt({{"read-tree", "--dry-run", "-m", "-u", "HEAD", *commit}});
        !tried.ended.succeeded())
        throw refusal(fault::conflict, "uncommitted changes are in the way of switching to \"", branch,
                      "\": ", before(tried.errors.head, "\n"));
    const detail::partial_checkout if_stopped(git, changes);
    const auto switched = git.attempt({{"read-tree", "-m", "-u", "HEAD", *commit}});
    if (!switched.ended.succeeded())
        if_stopped.undo();
    detail::undo_conversions(manifests);
    if (!switched.ended.succeeded())
        throw refusal(fault::conflict, "git could not write the files of \"", branch,
                      "\", so the branch is not switched: ", before(switched.errors.head, "\n"));
    git.run({is_branch ? strings{"symbolic-ref", "HEAD", "refs/heads/" + branch}
                       : strings{"update-ref", "--no-deref", "HEAD", *commit}});
}

} // namespace cruft::executor
