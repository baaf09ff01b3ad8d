#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/executor/git/redacted_diff.hpp>
#include <cruft/executor/tools/call.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/probe.hpp>

namespace cruft::executor {

/// The repository of a call's root. An agent can make one with any configuration, and change it at any
/// moment, so the server's git also runs in the strict sandbox: it can start no program, and read no other
/// repository. Where git-lfs is needed, it runs in the workspace sandbox.
class sandboxed_git {
public:
    sandboxed_git(const call& work, bool writes)
        : work_(work), writes_(writes), // One that changes the repository is not stopped half-way.
          git_(
              top_of(work), writes ? nullptr : &work.stop,
              [this](process::launch target) { return confined(std::move(target)); },
              std::chrono::milliseconds(std::max<std::uint64_t>(work.host.most.timeout_ms, 60'000))) {
        if (writes)
            work.require_writes();
        take_users_rules();
        // An agent's commit can give a hidden object any name.
        if (work.host.sandbox != confinement::none)
            for (const auto& folder : git_folders())
                if (auto mask = work.history.mask_of(folder, work.secrets.link_targets(), work.stop))
                    masks_.push_back(std::move(mask));
        allow_lfs();
        if (writes && git_.top() != work.root.path())
            throw refusal(fault::conflict, "the root must be the top of its repository");
        if (writes)
            for (const auto& folder : git_folders())
                refuse_links_in(folder);
        prefix_ = git_.top() == work.root.path()
                      ? ""
                      : concat(work.root.path().lexically_relative(git_.top()), '/');
    }
    sandboxed_git(const sandboxed_git&) = delete;
    sandboxed_git& operator=(const sandboxed_git&) = delete;

    const git::repository& git() const { return git_; }

    /// Where the repository keeps its LFS files, if it has any and git-lfs is installed.
    const std::optional<fs::path>& lfs_store() const { return lfs_store_; }

    /// Paths from git are relative to the top.
    bool is_sensitive(std::string_view path) const {
        return work_.secrets.is_sensitive(git_.top() / std::string(path));
    }
    bool is_off_limits(std::string_view path) const {
        const auto file = git_.top() / std::string(path);
        return is_sensitive(path) || work_.secrets.is_protected(file) || work_.protection().forbids(file);
    }
    /// Whether this text of a package.json approves other code than the working tree's does.
    bool changes_approvals(const std::string& path, const std::function<std::string()>& text) const {
        const auto file = git_.top() / path;
        if (lowercase(file.filename().native()) != "package.json")
            return false;
        const auto present = is_file(file) && real_path(file) == file ? read_if_present(file) : std::nullopt;
        const auto next = text();
        return present != next && !sandbox::compare_manifests(present, next).approvals.empty();
    }

    const mask_list& masks() const { return masks_; }

    /// The path that a hidden blob has had.
    std::optional<std::string> hidden_name_of(const std::string& id) const {
        for (const auto& mask : masks_)
            if (const auto found = mask->blobs.find(id); found != mask->blobs.end())
                return found->second;
        return std::nullopt;
    }

    std::string_view within_root(std::string_view path) const { return without_prefix(path, prefix_); }
    std::string pathspec() const { return ":(top,literal)" + prefix_; }

    /// The commit, or for HEAD of a new repository the empty tree.
    std::string base(const std::optional<std::string>& named) const {
        if (const auto commit = git_.commit_of(named.value_or("HEAD")))
            return *commit;
        if (named.value_or("HEAD") != "HEAD")
            throw refusal(fault::invalid_request, '"', named.value_or(""),
                          "\" is no commit of this repository");
        return std::string(trim(git_.run({{"hash-object", "-t", "tree", "--stdin"}})));
    }

    /// Brings an index up to the files, but for those that `is_left_out`, and nested repositories.
    void stage_all(const strings& variables, const std::function<bool(std::string_view)>& is_left_out) const {
        std::string names;
        for (const auto& path : git_.list({.words = {"ls-files", "-z", "--modified", "--others",
                                                     "--exclude-standard", "--", pathspec()},
                                .variables = variables}))
            if (!path.ends_with('/') && !is_left_out(path))
                names += path + '\0';
        if (variables.empty())
            refuse_unfiltered(names);
        git_.run({.words = {"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
                  .input = names,
                  .variables = variables});
    }

    /// Writes the tree of a commit with other `entries`, as `update-index --index-info` takes them, and gives
    /// its name. The repository's index stays as it is.
    std::string tree_with(const std::string& commit, const std::string& entries) const {
        const strings variables{concat("GIT_INDEX_FILE=", scratch_.path() / "next-index")};
        git_.run({.words = {"read-tree", commit}, .variables = variables});
        git_.run({.words = {"update-index", "--replace", "-z", "--index-info"},
                  .input = entries,
                  .variables = variables});
        return std::string(trim(git_.run({.words = {"write-tree"}, .variables = variables})));
    }

    /// Variables under which git sees untracked files too, in an index and objects of their own.
    strings with_untracked() const {
        const fs::path index =
            git_.ask({"rev-parse", "--path-format=absolute", "--git-path", "index"}).value_or("");
        const auto objects = scratch_.path() / "objects";
        make_folders(objects);
        strings variables{
            concat("GIT_INDEX_FILE=", scratch_.path() / "index"), concat("GIT_OBJECT_DIRECTORY=", objects),
            concat("GIT_ALTERNATE_OBJECT_DIRECTORIES=\"",
                   replace_all(replace_all(git_.objects().native(), "\\", "\\\\"), "\"", "\\\""), '"')};
        // git makes the copy, since the index could be a link to any file.
        if (status_of(index))
            git_.run({.words = {"update-index", "-z", "--index-info"},
                      .input = git_.run({{"ls-files", "-z", "--stage"}}),
                      .variables = variables});
        stage_all(variables, [&](std::string_view path) { return is_sensitive(path); });
        return variables;
    }

    strings changed_files(const strings& range, const strings& variables = {}) const {
        auto paths = git_.list({.words = diff_words({"-z", "--name-only"}, range), .variables = variables});
        std::erase_if(paths, [&](const std::string& path) { return is_sensitive(path); });
        paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
        return paths;
    }

    /// Not redacted yet. Sensitive files are taken out of git's answer, so that none can slip in between two
    /// calls.
    std::string diff(const strings& range, const strings& variables = {},
                     const char* context = "--unified=3") const {
        const auto text =
            git_.run({.words = diff_words({context, "--src-prefix=a/", "--dst-prefix=b/"}, range),
                      .config = {{"diff.suppressBlankEmpty", "false"}},
                      .variables = variables});
        std::string kept;
        bool is_shown = true;
        for (const auto line : split(without_suffix(text, "\n"), '\n')) {
            if (starts_file(line))
                is_shown = !is_sensitive(path_in_header(line));
            if (is_shown && !text.empty())
                kept.append(line) += '\n';
        }
        return kept;
    }

    std::string visible_diff(const strings& range, const strings& variables = {}) const {
        return redacted_diff(work_.secrets, diff(range, variables, whole_files_option),
                             work_.allowed.output_bytes);
    }

    /// Without renames, the two names of `diff --git a/NAME b/NAME` are one.
    static std::string_view path_in_header(std::string_view line) {
        const auto names = after(line.substr(line.starts_with('*') ? 11 : 5), " ");
        return line.starts_with("diff --git ")
                   ? without_prefix(trim(names.substr(0, names.size() / 2), "\""), "a/")
                   : trim(names, "\"");
    }

private:
    std::vector<fs::path> git_folders() const {
        auto folders = sandbox::git_folders_of(git_.top(), "/nonexistent");
        std::erase_if(folders, [](const fs::path& folder) { return !is_folder(folder) || is_link(folder); });
        return folders;
    }

    void take_users_rules() {
        sandbox::git_settings settings(scratch_.path(), {});
        auto rules = sandbox::users_git_rules(git_.top(), false, git_folders());
        if (!rules.problem.empty())
            throw git::failed("config", rules.problem);
        for (const auto& each : settings.add_rules(rules, {}))
            pattern_files_.push_back(sh_quote(concat(each.kind(), '=', each.value)));
        settings.finish();
    }

    /// git-lfs is the one filter that may run, since without it each of its files would look changed.
    void allow_lfs() {
        const auto program = process::find_in(process::search_path(), "git-lfs", [&](const fs::path& path) {
            return path.is_absolute() && !is_within(real_path(path).value_or(path), work_.host.workspace);
        });
        const auto folders = git_folders();
        if (!program || folders.empty() || !can_confine() ||
            (!is_folder(folders.front() / "lfs") &&
             !contains(read_head(git_.top() / ".gitattributes", 1U << 20), "filter=lfs")))
            return;
        lfs_store_ = folders.front() / "lfs";
        git_.allow_filter("lfs", shell_command({program->native(), "filter-process"}),
                          {{"lfs.storage", lfs_store_->native()}, {"lfs.skipdownloaderrors", "true"}});
    }

    /// A filter that git must not skip stores a file as a pointer, or encrypted. `names` end in NUL.
    void refuse_unfiltered(const std::string& names) const {
        const auto words = git_.list({{"check-attr", "-z", "--stdin", "filter"}, names});
        std::map<std::string, bool> is_required{
            {"unspecified", false}, {"lfs", !lfs_store_}, {"git-crypt", true}};
        for (std::size_t at = 0; at + 2 < words.size(); at += 3) {
            const auto &path = words[at], &filter = words[at + 2];
            if (!is_required.contains(filter))
                is_required[filter] =
                    git_.ask({"config", "--type=bool", concat("filter.", filter, ".required")}) == "true";
            if (is_required[filter] && is_file(git_.top() / path))
                throw refusal(fault::conflict, "nothing was committed: \"", path, "\" needs git's filter \"",
                              filter,
                              filter == "lfs" ? "\"; install git-lfs for the server"
                                              : "\", and the server runs none but git-lfs");
        }
    }

    bool can_confine() const {
        return work_.machine.kind == sandbox::system::linux_kernel && !work_.machine.no_landlock &&
               !work_.machine.no_supervision;
    }

    /// git would write through one, into a protected file. No command runs meanwhile to make one.
    static void refuse_links_in(const fs::path& git_folder) {
        const auto refuse = [&](const fs::path& path) {
            throw refusal(fault::conflict, "git's folder holds what git does not put there: ",
                          path.lexically_relative(git_folder));
        };
        walk_tree(git_folder,
                  {[&](const fs::path& path, entry_kind kind, int) {
                       if (path.filename() == "hooks" &&
                           (path.parent_path() == git_folder || is_within(path, git_folder / "modules")))
                           return next_step::skip;
                       if (!is_file_or_folder(kind) && path.filename() != "fsmonitor--daemon.ipc")
                           refuse(path);
                       return next_step::enter;
                   },
                   refuse});
    }

    strings diff_words(strings words, const strings& range) const {
        words.insert(words.begin(), {"diff", "--no-renames", "--no-color", "--no-relative"});
        words.insert(words.end(), range.begin(), range.end());
        words.insert(words.end(), {"--", pathspec()});
        return words;
    }

    static fs::path top_of(const call& work) {
        const auto top = git::top_around(work.root.path());
        if (!top || !is_within(*top, work.host.workspace))
            throw refusal(fault::conflict, "the root is in no git repository of the workspace");
        return *top;
    }

    process::launch confined(process::launch target) const {
        auto& variables = target.variables.value();
        variables.unset_if([](std::string_view name) {
            return !name.starts_with("GIT_") && !is_one_of(name, {"LC_ALL", "PATH", "TMPDIR"});
        });
        variables.set("GIT_CONFIG_GLOBAL", (scratch_.path() / ".gitconfig").native());
        auto settings = pattern_files_;
        // To compare a file, git-lfs stores it, and would fail on the placeholder of a hidden one.
        if (!writes_ ||
            is_one_of(target.argv.at(2), {"status", "ls-files", "diff", "diff-files", "diff-index"}) ||
            includes(target.argv, "--refresh"))
            settings.push_back(sh_quote(concat("lfs.storage=", scratch_.path() / "lfs")));
        variables.set("GIT_CONFIG_PARAMETERS", join(settings, " "));
        variables.set("HOME", scratch_.path().native());
        if (work_.host.sandbox == confinement::none && !can_confine())
            return target;
        if (const char* name = "GIT_ALTERNATE_OBJECT_DIRECTORIES"; !masks_.empty())
            variables.set(name, concat(placeholders_of(masks_), ':', variables.get(name).value_or("")));
        sandbox::request asked{
            .chosen = sandbox::native_strict, .granted = {.write = {scratch_.path()}}, .refuses_links = true};
        auto& granted = asked.granted;
        if (lfs_store_) {
            asked.chosen = sandbox::profile::workspace;
            asked.project = git_.top();
            granted.is_read_only = true;
        } else {
            granted.limits_reads = true;
        }
        auto& opened = writes_ ? granted.write : granted.read;
        opened.push_back(git_.top());
        std::ranges::copy(git_folders(), std::back_inserter(opened));
        show_masks(masks_, granted);
        for (const auto& entry : variables.entries())
            if (!entry.starts_with("TMPDIR="))
                granted.variables.emplace_back(before(entry, "="));
        return sandbox::through_wrap({.sandbox = asked}, target);
    }

    const call& work_;
    bool writes_;
    temporary_folder scratch_{"cruft-git"};
    git::repository git_;
    std::string prefix_;
    strings pattern_files_; ///< As GIT_CONFIG_PARAMETERS has settings.
    mask_list masks_;
    std::optional<fs::path> lfs_store_;
};

} // namespace cruft::executor
