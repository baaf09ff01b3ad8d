#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/text/url.hpp>
#include <cruft/git/config.hpp>
#include <cruft/git/index.hpp>
#include <cruft/git/reftable.hpp>
#include <cruft/sandbox/protection/names.hpp>

// What ordinary work writes in git's own folder, after gitrepository-layout(5). All else there is refused.
namespace cruft::sandbox {

/// A file that can name a command, and that git replaces by renaming a finished one over it. The supervisor
/// reads that one, and puts its own copy in place if it names none.
enum class content_check {
    none,
    new_config,
    users_config,
    sequencer_options,
    todo_list,
    refs_to_update,
    refs_to_delete,
    index,
    new_index,
    ref,
    packed_refs,
    reftable,
    reftable_list,
    conflicted_paths,
    step_counter
};

/// Begins the config of a repository that confined code has made.
inline constexpr std::string_view made_in_sandbox = "# Made in cruft's sandbox.\n";

namespace detail {

inline bool is_state_file(std::string_view name) {
    constexpr auto beginnings =
        std::to_array<std::string_view>({"index", "next-index-", "sharedindex", "packed-refs", "shallow",
                                         "gc.", "MERGE_", "NOTES_", "lint-staged"});
    name = without_suffix(name, ".lock");
    return name.ends_with("HEAD") || name.ends_with("_EDITMSG") ||
           is_one_of(name, {"AUTO_MERGE", "SQUASH_MSG", "config"}) ||
           std::ranges::any_of(beginnings, [&](std::string_view start) { return name.starts_with(start); });
}

inline bool is_written_by_init(std::string_view path) {
    return is_one_of(path, {"description", "branches", "hooks", "info/exclude"}) ||
           (path.starts_with("hooks/") && path.ends_with(".sample"));
}

/// Which branch a branch follows, as git and editors note when one is made, renamed or deleted.
inline bool is_upstream_setting(const git::setting& each) {
    return is_one_of(each.kind(), {"branch.merge", "branch.description", "branch.vscode-merge-base"}) ||
           (each.kind() == "branch.remote" && is_made_of(each.value, "._-"));
}

/// git takes the name of a remote that has no address for a path, and runs the hooks that it finds there.
inline bool names_remote_without_address(const git::setting& each, const std::vector<git::setting>& known) {
    const auto name = each.section == "remote" ? each.subsection : each.value;
    const auto defines_it = [&](const git::setting& other) {
        return other.kind() == "remote.url" && other.subsection == name && !other.value.empty();
    };
    return (each.section == "remote" || (each.kind() == "branch.remote" && name != ".")) &&
           std::ranges::none_of(known, defines_it);
}

/// The user's next `git pull` would merge a commit of the program's making, or a stranger's pull request.
inline bool follows_no_remote_branch(const git::setting& each) {
    return (each.kind() == "branch.remote" && each.value == ".") ||
           (each.kind() == "branch.merge" && !each.value.starts_with("refs/heads/"));
}

inline bool differs_only_in_upstreams(const std::string& old, const std::string& next) {
    auto earlier = git::parse_config(old), later = git::parse_config(next);
    const auto has_unknown_remote = [&](const git::setting& each) {
        return !includes(earlier.settings, each) &&
               (names_remote_without_address(each, earlier.settings) || follows_no_remote_branch(each));
    };
    if (std::ranges::any_of(later.settings, has_unknown_remote))
        return false;
    for (auto* file : {&earlier, &later})
        std::erase_if(file->settings, is_upstream_setting);
    return earlier.is_whole && later.is_whole && earlier.settings == later.settings &&
           old.starts_with(made_in_sandbox) == next.starts_with(made_in_sandbox);
}

inline bool is_inert_in_new_repository(const git::setting& each) {
    const auto kind = each.kind();
    if (is_one_of(kind, {"core.bare", "commit.gpgsign", "tag.gpgsign"}))
        return each.value == "false";
    if (kind == "extensions.refstorage")
        return is_one_of(each.value, {"files", "reftable"});
    if (kind == "remote.url")
        return !each.value.empty() && !contains(each.value, "::") && !each.value.starts_with('-');
    return is_one_of(kind, {"core.repositoryformatversion", "core.filemode", "core.logallrefupdates",
                            "core.symlinks", "core.ignorecase", "core.precomposeunicode", "core.autocrlf",
                            "extensions.objectformat", "init.defaultbranch", "gc.auto", "user.name",
                            "user.email", "remote.fetch", "remote.tagopt"}) ||
           is_upstream_setting(each);
}

/// git reads and writes whatever path an entry has. `git status` also obeys the settings of each submodule,
/// and a package's archive can bring a repository with any.
inline bool is_inert_entry(const git::index_entry& entry) {
    if (entry.kind == git::index_entry::type::submodule &&
        (entry.path.empty() || lies_among_packages(lowercase(entry.path))))
        return false;
    return entry.path.empty() ||
           git::is_in_working_tree(entry.path); // A split index has entries without a name.
}

/// With a table of offsets, git can be made to read other entries than a reader from the start finds.
inline bool may_hide_entries(const std::string& text) {
    if (!contains(text, "IEOT") ||
        !contains(text.substr(text.size() - std::min<std::size_t>(text.size(), 80)), "EOIE"))
        return false;
    const auto lower = lowercase(text);
    return text[7] == 4 || std::ranges::any_of(std::array{"node_modules", "site-packages", "../", ".git/"},
                                               [&](const char* part) { return contains(lower, part); });
}

inline bool is_inert_index(const std::string& text) {
    bool is_read = false;
    for (const std::size_t hash_bytes : {20U, 32U}) {
        const auto entries = git::entries_in(text, hash_bytes);
        if (entries && !std::ranges::all_of(*entries, is_inert_entry))
            return false;
        is_read = is_read || entries;
    }
    return is_read && !may_hide_entries(text);
}

/// Many prompts hand the name of the current branch to the shell as it is.
inline bool could_be_expanded(std::string_view name) {
    return contains(name, "$(") || contains(name, "${") || contains(name, "`");
}

/// git writes a file and a log for whatever a symbolic ref names, wherever that leads.
inline bool is_plain_ref_name(std::string_view name) {
    return name.starts_with("refs/") && !contains(name, "..") && !contains(name, "//") &&
           !contains(name, "/./") && !name.ends_with(".lock") &&
           !lowercase(name).starts_with("refs/replace") && !could_be_expanded(name) &&
           std::ranges::none_of(name, [](char c) { return static_cast<unsigned char>(c) <= ' '; });
}

/// With any other text as HEAD, git would no longer know its own folder.
inline bool is_plain_ref(std::string_view text) {
    const auto id = trim(text);
    return text.starts_with("ref:")
               ? is_plain_ref_name(trim(text.substr(4)))
               : (id.size() == 40 || id.size() == 64) && id.find_first_not_of("0123456789abcdef") == id.npos;
}

inline bool is_branch_name(std::string_view name) {
    return name.starts_with("refs/heads/") && is_plain_ref_name(name);
}

/// git also looks there for a ref such as MERGE_AUTOSTASH. The header and a tag's target name none.
inline bool is_plain_packed_ref(std::string_view line) {
    const auto id = before(line, " ");
    return line.starts_with("# pack-refs with:") ||
           (without_prefix(id, "^").find_first_not_of("0123456789abcdef") == id.npos &&
            (id == line || is_plain_ref_name(after(line, " "))));
}

inline bool is_inert_step(std::string_view line) {
    const auto command = before_any(trim(line), " \t");
    if (is_one_of(command, {"update-ref", "u"}))
        return is_branch_name(trim(trim(line).substr(command.size())));
    return command.empty() || command.starts_with('#') ||
           is_one_of(command, {"pick", "p",     "revert", "reword", "r", "edit",  "e", "squash",
                               "s",    "fixup", "f",      "drop",   "d", "break", "b", "label",
                               "l",    "reset", "t",      "merge",  "m", "noop"});
}

/// Submodules, and the files of settings that are taken from the index if the working tree lacks them.
inline strings submodule_entries(const std::string& index) {
    strings paths;
    for (const std::size_t hash_bytes : {20U, 32U})
        for (const auto& each : git::entries_in(index, hash_bytes).value_or(std::vector<git::index_entry>()))
            if (each.kind == git::index_entry::type::submodule ||
                is_one_of(lowercase(each.path), {".gitmodules", ".lfsconfig"}))
                paths.push_back(each.path);
    return paths;
}

/// The user's next commit or checkout would put the files that such a ref names in place, protected ones too.
inline bool is_applied_later(const git::table_ref& ref) {
    const auto name = lowercase(before(ref.name, std::string_view("\0", 1)));
    return !ref.value.empty() &&
           (name.starts_with("refs/replace/") || (ref.is_symbolic && !is_plain_ref_name(ref.value)) ||
            (!name.starts_with("refs/") && contains(name, "autostash")));
}

} // namespace detail

/// The user's next fetch would enter a new submodule, and fetch from its remote with the user's rights.
inline bool adds_submodule(const std::string& index, const fs::path& git_folder) {
    auto added = detail::submodule_entries(index);
    // Confined code can make none of those files, so the user has. lint-staged unstages and stages them
    // again.
    std::erase_if(added, [&, top = git_folder.parent_path()](const std::string& path) {
        const auto file = is_one_of(path, {".gitmodules", ".lfsconfig"}) ? top / path : top / path / ".git";
        return git_folder.filename() == ".git" && is_file(file) && real_path(file) == file;
    });
    for (const auto& file : added.empty() ? std::vector<fs::path>() : entries_of(git_folder))
        if (const auto name = file.filename().native(); name == "index" || name.starts_with("sharedindex."))
            for (const auto& known : detail::submodule_entries(read_file(file)))
                std::erase(added, known);
    return !added.empty();
}

/// git merges small tables into larger ones, so the user's own refs may be written again.
inline bool is_inert_reftable(const std::string& table, const fs::path& folder) {
    const auto is_known = [&](const git::table_ref& ref) {
        return std::ranges::any_of(entries_of(folder), [&](const fs::path& other) {
            const auto known =
                other.extension() == ".ref" ? git::refs_in_reftable(read_file(other)) : std::nullopt;
            return known && includes(*known, ref);
        });
    };
    const auto refs = git::refs_in_reftable(table);
    return refs && std::ranges::all_of(*refs, [&](const git::table_ref& ref) {
               return !detail::is_applied_later(ref) || is_known(ref);
           });
}

/// git runs the hooks of a remote on this machine, and a package can bring a repository with any.
inline std::vector<fs::path> local_remotes_in(const std::string& config) {
    std::vector<fs::path> places;
    for (const auto& each : git::parse_config(config).settings) {
        const bool is_file_url = each.value.starts_with("file://");
        const auto path = is_file_url ? percent_decoded(each.value.substr(7)) : each.value;
        if (each.kind() == "remote.url" && (is_file_url || !contains(before(path, "/"), ":")))
            places.push_back(path.starts_with('/') && !contains(path, "..") ? normal_path(path, "/")
                                                                            : fs::path("."));
    }
    return places;
}

/// Given an address, `git clone` first looks for a file of that name.
inline bool is_named_like_address(std::string_view name) {
    return contains(name, ":") &&
           (contains(before(name, ":"), "@") || is_one_of(name, {"https:", "http:", "ssh:", "git:"}));
}

/// `alias:lib`, where the user's ssh knows that host. Logs and caches have such names too, with a time or
/// another ending.
inline bool is_named_like_short_address(std::string_view name) {
    const auto path = without_suffix(without_suffix(after(name, ":"), ".bundle"), ".git");
    return !path.empty() && !is_digit(path.front()) && !contains(path, ".");
}

/// `git init` makes a file and then a link of such a name, to learn whether the file system has links.
inline bool is_probe_of_init(std::string_view path) {
    return path.size() == 7 && path.starts_with('t') && is_made_of(path, "");
}

/// `path` is relative to git's folder.
inline bool is_ordinary_git_work(std::string_view path, bool is_new_repository) {
    const auto first = before(path, "/");
    const auto inner = lowercase(after(path, "/"));
    if (is_new_repository && (detail::is_written_by_init(path) || is_probe_of_init(path)))
        return true;
    // The user's next commit or checkout would put the files that these name in place, protected ones too.
    if (contains(lowercase(first), "autostash") ||
        (first == "rebase-merge" && inner.starts_with("autostash")) ||
        (first == "refs" && before(inner, "/") == "replace"))
        return false;
    // A recorded resolution is written into whichever file next has that conflict.
    if (first == "rr-cache")
        return inner.empty();
    if (first == "objects")
        return !inner.ends_with("alternates");
    if (first == "info")
        return inner.empty() || inner.starts_with("refs");
    if (first == "rebase-merge")
        return !inner.starts_with("strategy"); // git runs `git-merge-STRATEGY`.
    return is_one_of(first, {"refs", "logs", "reftable", "lfs", "sequencer", "lint-staged"}) ||
           (inner.empty() && detail::is_state_file(first));
}

/// Only prompts read these, and git's own hands their text to the shell. `path` is in lower case.
inline bool is_step_counter(std::string_view path) {
    return path.ends_with("rebase-merge/msgnum") || path.ends_with("rebase-merge/end");
}

inline std::optional<content_check> content_check_for(std::string_view path, bool is_new_repository) {
    const auto lower = lowercase(path);
    if (lower == "config")
        return is_new_repository ? content_check::new_config : content_check::users_config;
    if (lower == "index" || lower.starts_with("sharedindex.") ||
        (lower.starts_with("index.stash.") && !lower.ends_with(".lock")))
        return is_new_repository ? content_check::new_index : content_check::index;
    // git writes FETCH_HEAD and MERGE_HEAD in place, and follows no ref in them.
    if (lower.starts_with("refs/") ? !path.ends_with(".lock")
                                   : !contains(path, "/") && lower.ends_with("head") &&
                                         !is_one_of(path, {"FETCH_HEAD", "MERGE_HEAD"}))
        return content_check::ref;
    if (lower == "packed-refs")
        return content_check::packed_refs;
    if (lower == "reftable/tables.list")
        return content_check::reftable_list;
    if (lower.starts_with("reftable/") && lower.ends_with(".ref"))
        return content_check::reftable;
    if (lower == "merge_rr")
        return content_check::conflicted_paths;
    if (is_step_counter(lower))
        return content_check::step_counter;
    if (lower == "rebase-merge/update-refs")
        return content_check::refs_to_update;
    if (lower == "rebase-merge/refs-to-delete")
        return content_check::refs_to_delete;
    if (lower == "sequencer/opts")
        return content_check::sequencer_options;
    if (lower == "rebase-merge/git-rebase-todo" || lower == "sequencer/todo")
        return content_check::todo_list;
    return std::nullopt;
}

/// What is to be put in place, or nothing if the text could name a command.
inline std::optional<std::string> vetted(content_check kind, const std::string& text,
                                         const std::string& old = {}) {
    if (kind == content_check::none)
        return text;
    // git would copy each file that it names, wherever that leads. Without it, no resolution is remembered.
    if (kind == content_check::conflicted_paths || kind == content_check::step_counter)
        return "";
    if (kind == content_check::ref)
        return detail::is_plain_ref(text) ? std::optional(text) : std::nullopt;
    if (kind == content_check::index || kind == content_check::new_index)
        return detail::is_inert_index(text) ? std::optional(text) : std::nullopt;
    if (kind == content_check::packed_refs) {
        const auto is_inert = [&](std::string_view line) {
            return detail::is_plain_packed_ref(line) || includes(split(old, '\n'), line);
        };
        return std::ranges::all_of(split(text, '\n'), is_inert) ? std::optional(text) : std::nullopt;
    }
    if (includes(text, '\0'))
        return std::nullopt;
    if (kind == content_check::reftable_list) {
        const auto is_checked = [](std::string_view name) {
            return name.empty() || (name.ends_with(".ref") && !contains(name, "/"));
        };
        return std::ranges::all_of(split(text, '\n'), is_checked) ? std::optional(text) : std::nullopt;
    }
    if (kind == content_check::refs_to_update || kind == content_check::refs_to_delete) {
        const auto is_inert = [&](std::string_view line) {
            if (kind == content_check::refs_to_delete)
                return line.empty() ||
                       (line.starts_with("refs/rewritten/") && detail::is_plain_ref_name(line));
            return detail::is_branch_name(line) || line.find_first_not_of("0123456789abcdef") == line.npos;
        };
        return std::ranges::all_of(split(text, '\n'), is_inert) ? std::optional(text) : std::nullopt;
    }
    if (kind == content_check::users_config)
        return detail::differs_only_in_upstreams(old, text) ? std::optional(text) : std::nullopt;
    if (kind == content_check::todo_list)
        return std::ranges::all_of(split(text, '\n'), detail::is_inert_step) ? std::optional(text)
                                                                             : std::nullopt;
    const auto file = git::parse_config(text);
    const auto is_inert = [&](const git::setting& each) {
        return kind == content_check::new_config
                   ? detail::is_inert_in_new_repository(each) &&
                         !detail::names_remote_without_address(each, file.settings)
                   : each.section == "options" && each.name != "strategy";
    };
    if (!file.is_whole || !std::ranges::all_of(file.settings, is_inert))
        return std::nullopt;
    return kind == content_check::new_config
               ? concat(made_in_sandbox, without_prefix(without_bom(text), made_in_sandbox))
               : text;
}

} // namespace cruft::sandbox
