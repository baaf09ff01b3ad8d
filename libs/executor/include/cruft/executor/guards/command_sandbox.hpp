#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/executor/files/content.hpp>
#include <cruft/executor/tools/call.hpp>
#include <cruft/sandbox/git_settings.hpp>

// What a command must not read or change in its root. The sandbox also keeps the folders above each of these
// in place, so no command can move one to where the next would not look.
namespace cruft::executor {

class command_sandbox {
public:
    explicit command_sandbox(const call& work) : work_(work) {
        const auto& root = work.root.path();
        asked.project = root;
        granted_.is_read_only = !work.allowed.allows_writes;
        granted_.hides_credentials = true;
        granted_.guarded = work.obeyed_by_neighbours;
        for (const auto& host : work.allowed.hosts)
            granted_.hosts.push_back(sandbox::host_rule(host));
        if (is_within(work.host.audit_folder, root))
            hide(work.host.audit_folder);
        walk_tree(work.root.fd(), root,
                  {[&](const fs::path& path, entry_kind kind, int) { return consider(path, kind); },
                   [&](const fs::path& unreadable) { hide(unreadable); }});
        for (const auto name : sandbox::settings_names())
            if (contains(name, "/") && root.filename().native() == before(name, "/"))
                protect(root / std::string(after(name, "/")));
        // The repository of a root that is a subfolder or a worktree.
        for (const auto& folder : sandbox::git_folders_of(root, real_home()))
            if (is_folder(folder) && !is_within(folder, root))
                mask_git_folder(folder);
        // Each may hold what is hidden in the history.
        for (const auto& bundle : masks_.empty() ? std::vector<fs::path>() : bundles_)
            hide(bundle);
        prepare_git();
    }

    sandbox::request asked{.chosen = sandbox::profile::workspace, .refuses_links = true};

private:
    next_step consider(const fs::path& path, entry_kind kind) {
        const auto name = path.filename().native();
        if (kind == entry_kind::folder)
            work_.stop.check();
        if (name == ".git") {
            if (kind == entry_kind::folder)
                mask_git_folder(path);
            return next_step::skip;
        }
        if (name == "HEAD" && git::has_repository_layout(path.parent_path()))
            mask_git_folder(path.parent_path());
        if (path == work_.host.audit_folder || is_one_of(name, {"node_modules", "site-packages"}))
            return next_step::skip; // Packages are public, and bring keys and certificates for their own use.
        if (kind == entry_kind::link && is_sensitive_name(name) && !secrets::is_env_template(name))
            hide_target_among_packages(path);
        if (work_.secrets.is_hidden_from_commands(path) && is_file_or_folder(kind)) {
            constexpr std::size_t largest = 1U << 20;
            const auto text = kind == entry_kind::file ? read_head(path, largest) : "";
            if (kind == entry_kind::file && text.size() < largest && is_harmless_to_commands(name, text))
                protect(path);
            else
                hide(path);
            return next_step::skip;
        }
        if (kind == entry_kind::file && (name.ends_with(".bundle") || name.ends_with(".pack")))
            if (const auto head = read_head(path, 16);
                head.starts_with("PACK") || head.ends_with(" git bundle\n"))
                bundles_.push_back(path);
        // The sandbox would let one below the top be deleted.
        if (is_file_or_folder(kind) && work_.secrets.is_protected(path) &&
            !work_.secrets.is_protected(path.parent_path()))
            protect(path);
        return next_step::enter;
    }

    /// The walk passes over those.
    void hide_target_among_packages(const fs::path& link) {
        const auto target = real_path(link);
        if (target && is_within(*target, work_.root.path()) &&
            sandbox::lies_among_packages(work_.root.relative(*target)))
            hide(*target);
    }

    void protect(const fs::path& path) {
        if (!is_link(path) &&
            real_path(path.parent_path()).value_or(path.parent_path()) == path.parent_path())
            granted_.guarded.push_back(path);
    }

    /// So that an agent can commit, and `git add -A` passes over what is hidden.
    void prepare_git() {
        const auto folder = copies_.path() / "git";
        make_folders(folder, 0700);
        const auto git_folders = sandbox::git_folders_of(work_.root.path(), "/nonexistent");
        sandbox::git_settings settings(folder, git_folders);
        settings.add_rules(sandbox::users_git_rules(work_.root.path(), false, git_folders), {},
                           join(hidden_names_, "\n"));
        settings.add(concat("[user]\nname = crew-agent\nemail = crew-agent@local\n",
                            // Another user may own the repository, and what it names runs confined anyway.
                            "[safe]\ndirectory = *\n",
                            // Without git-lfs a commit then fails, and does not take the whole file.
                            "[filter \"lfs\"]\nprocess = git-lfs filter-process\nrequired = true\n",
                            masks_.empty() ? "" : "[gc]\nauto = 0\n"));
        settings.finish();
        show_masks(masks_, granted_);
        if (!masks_.empty())
            granted_.variables.push_back("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + placeholders_of(masks_));
        granted_.read.push_back(folder);
        granted_.variables.push_back(concat("GIT_CONFIG_GLOBAL=", folder / ".gitconfig"));
    }

    void hide(const fs::path& path) {
        if (is_sensitive_name(path.filename().native()))
            hidden_names_.insert(path.filename().native());
        granted_.hidden.push_back(path);
    }

    void mask_history(const fs::path& git_folder) {
        if (auto mask = work_.history.mask_of(git_folder, work_.secrets.link_targets(), work_.stop)) {
            masks_.push_back(std::move(mask));
            hide_copies_in(git_folder);
        }
    }

    /// git and its hooks keep copies of tracked files outside the objects too.
    void hide_copies_in(const fs::path& git_folder) {
        for (const char* name : {"rr-cache", "lost-found"})
            if (const auto folder = git_folder / name; real_path(folder) == folder && is_folder(folder)) {
                make_folders(copies_.path() / "empty");
                granted_.substitutes.emplace_back(copies_.path() / "empty", folder);
            }
        auto patches = visible_entries_of(git_folder / "rebase-apply");
        std::erase_if(patches, [](const fs::path& file) {
            return file.filename() != "patch" && !parse_number<int>(file.filename().native());
        });
        for (const char* name : {"lint-staged_unstaged.patch", "rebase-merge/patch"})
            patches.push_back(git_folder / name);
        for (const auto& patch : patches)
            if (real_path(patch) == patch)
                hide(patch);
        // The next commit must be able to write this file, so the diff that `commit -v` has left in it is cut
        // off.
        constexpr std::string_view scissors = "------------------------ >8 ------------------------";
        const auto message = git_folder / "COMMIT_EDITMSG";
        if (const auto text = real_path(message) == message ? read_head(message, 1U << 20) : "";
            contains(text, scissors))
            write_file(message, before(text, scissors));
    }

    /// Objects that lie in the root, and in no repository, get no mask.
    void hide_lenders_of(const fs::path& objects) {
        const auto listed =
            is_file(objects / "info/alternates") ? read_head(objects / "info/alternates", 1U << 16) : "";
        for (const auto line : split(listed, '\n'))
            if (const auto lender = real_path(objects / std::string(line));
                lender && is_within(*lender, work_.root.path()) && *lender != work_.root.path() &&
                !(lender->filename() == "objects" && git::has_repository_layout(lender->parent_path())))
                hide(*lender);
    }

    /// With those of its submodules and worktrees.
    void mask_git_folder(const fs::path& git_folder) {
        mask_history(git_folder);
        hide_lenders_of(git_folder / "objects");
        walk_tree(git_folder, {[&](const fs::path& path, entry_kind kind, int) {
                      const auto name = path.filename().native();
                      if (kind == entry_kind::file && is_one_of(name, {"config", "config.worktree"}))
                          mask(path);
                      if (kind == entry_kind::folder && name == "objects" && path.parent_path() != git_folder)
                          mask_history(path.parent_path());
                      const bool may_hold_one = path.parent_path() == git_folder
                                                    ? is_one_of(name, {"modules", "worktrees"})
                                                    : !is_one_of(name, {"objects", "refs", "logs"});
                      return may_hold_one ? next_step::enter : next_step::skip;
                  }});
    }

    /// A credential helper may be a command with the password in it.
    static std::string without_helpers(std::string_view config) {
        auto lines = split(config, '\n');
        for (auto& line : lines)
            if (const auto key = before(line, "="); lowercase(trim(after_last(key, "]"))) == "helper")
                line = key.substr(0, key.rfind(']') + 1);
        return join(lines, "\n");
    }

    void mask(const fs::path& config) {
        // The copy is shown to the command, so a link must not have led to the file.
        const auto where =
            open_folder(open_folder_at(AT_FDCWD, "/"), "/").resolve(config.native().substr(1), false);
        const auto file = where.path == config ? read_at(where, "git's config") : std::nullopt;
        const auto harmless =
            file ? work_.secrets.redact(secrets::without_tokens(without_helpers(file->bytes))) : "";
        if (!file || harmless == file->bytes)
            return;

        const auto copy = copies_.path() / concat(granted_.substitutes.size());
        write_file(copy, harmless, 0600);
        granted_.substitutes.emplace_back(copy, config);
    }

    const call& work_;
    sandbox::grants& granted_ = asked.granted;
    std::set<std::string> hidden_names_;
    mask_list masks_;
    std::vector<fs::path> bundles_;
    temporary_folder copies_{"cruft-configs"};
};

} // namespace cruft::executor
