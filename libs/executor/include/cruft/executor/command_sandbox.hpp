#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/executor/call.hpp>
#include <cruft/executor/content.hpp>

// What a command must not read or change in its root. The sandbox also pins the folders above each of these,
// so no command can move one to where the next would not look.
namespace cruft::executor {

/// A git config without credentials, which git can still read.
inline std::string without_git_credentials(const veil& secrets, std::string_view config) {
    strings lines;
    for (const auto line : split(config, '\n')) {
        const auto key = lowercase(trim(after_last(before(line, "="), "]")));
        if (!is_one_of(key, {"extraheader", "helper", "password", "token", "smtppass"}))
            lines.push_back(secrets.redact(line));
        else if (contains(before(line, "="), "]"))
            lines.push_back(secrets.redact(line.substr(0, before(line, "=").rfind(']') + 1)));
    }
    return join(lines, "\n");
}

class command_sandbox {
public:
    explicit command_sandbox(const call& work) : work_(work) {
        const auto& root = work.root.path();
        options = {"--sandbox=workspace", "--no-links", concat("--project=", root)};
        if (!work.allowed.allows_writes)
            options.emplace_back("--read-only");
        for (const auto& host : work.allowed.hosts)
            options.push_back("--allow-host=" + host);
        if (is_within(work.host.audit_folder, root))
            hide(work.host.audit_folder);
        walk_tree(work.root.fd(), root,
                  {[&](const fs::path& path, entry_kind kind, int) { return consider(path, kind); },
                   [&](const fs::path& unreadable) { hide(unreadable); }});
        for (const std::string_view name : sandbox::protected_names)
            if (contains(name, "/") && root.filename().native() == before(name, "/"))
                protect(root / std::string(after(name, "/")));
        // The repository of a root that is a subfolder or a worktree.
        for (const auto& folder : sandbox::git_folders_of(root, real_home()))
            if (is_folder(folder) && !is_within(folder, root))
                mask_configs(folder);
        prepare_git();
    }

    strings options; ///< For cruft-wrap.
    strings exposed; ///< What this host cannot hide.

private:
    next_step consider(const fs::path& path, entry_kind kind) {
        const auto name = path.filename().native();
        if (kind == entry_kind::folder)
            work_.stop.check();
        if (name == ".git") {
            if (kind == entry_kind::folder)
                mask_configs(path);
            else if (kind == entry_kind::file)
                protect(path);
            for (const char* each : sandbox::protected_names)
                if (path.parent_path() != work_.root.path() &&
                    (kind == entry_kind::folder || !std::string_view(each).starts_with(".git/")))
                    protect(path.parent_path() / each);
            return next_step::skip;
        }
        if (path == work_.host.audit_folder || is_one_of(name, {"node_modules", "site-packages"}))
            return next_step::skip; // Packages are public, and bring keys and certificates for their own use.
        if (is_sensitive_name(name) && kind != entry_kind::other) {
            constexpr std::size_t largest = 1U << 20;
            const auto text = kind == entry_kind::file ? read_head(path, largest) : "";
            kind == entry_kind::file&& text.size() < largest&& is_harmless_to_commands(name, text)
                ? protect(path)
                : hide(path);
            return next_step::skip;
        }
        const auto is_last_step = [&](std::string_view each) { return after_last(each, "/") == name; };
        if (kind != entry_kind::other && std::ranges::any_of(sandbox::protected_names, is_last_step) &&
            work_.secrets.is_protected(path) && !work_.secrets.is_protected(path.parent_path()))
            protect(path);
        return next_step::enter;
    }

    void protect(const fs::path& path) {
        if (!is_link(path) &&
            real_path(path.parent_path()).value_or(path.parent_path()) == path.parent_path())
            options.push_back(concat("--protect=", path));
    }

    /// So that an agent can commit, and `git add -A` passes over what is hidden.
    void prepare_git() {
        const auto file = copies_.path() / "gitconfig", excludes = copies_.path() / "excludes";
        write_file(excludes, join(hidden_names_, "\n"), 0600);
        write_file(file,
                   concat("[user]\nname = crew-agent\nemail = crew-agent@local\n[core]\nexcludesFile = \"",
                          excludes, "\"\n"),
                   0600);
        options.insert(options.end(), {concat("--allow-read=", file), concat("--allow-read=", excludes),
                                       concat("--allow-env=GIT_CONFIG_GLOBAL=", file)});
    }

    void hide(const fs::path& path) {
        if (is_sensitive_name(path.filename().native()))
            hidden_names_.insert(path.filename().native());
        if (!work_.machine.no_namespaces)
            return options.push_back(concat("--deny-read=", path));
        exposed.push_back(work_.root.relative(path));
        protect(path);
    }

    void mask_configs(const fs::path& git_folder) {
        const auto folder = open_folder_at(AT_FDCWD, git_folder.c_str());
        walk_tree(folder.get(), git_folder, {[&](const fs::path& path, entry_kind kind, int) {
                      const auto name = path.filename().native();
                      if (kind == entry_kind::file && is_one_of(name, {"config", "config.worktree"}))
                          mask(path);
                      const bool may_hold_one = path.parent_path() == git_folder
                                                    ? is_one_of(name, {"modules", "worktrees"})
                                                    : !is_one_of(name, {"objects", "refs", "logs"});
                      return may_hold_one ? next_step::enter : next_step::skip;
                  }});
    }

    void mask(const fs::path& config) {
        // The copy is shown to the command, so a link must not have led to the file.
        const auto where =
            open_folder(open_folder_at(AT_FDCWD, "/"), "/").resolve(config.native().substr(1), false);
        const auto file = where.path == config ? read_at(where, "git's config") : std::nullopt;
        const auto harmless = file ? without_git_credentials(work_.secrets, file->bytes) : "";
        if (!file || harmless == file->bytes)
            return;
        if (work_.machine.no_namespaces)
            return exposed.push_back("the credentials in git's config");
        const auto copy = copies_.path() / concat(options.size());
        write_file(copy, harmless, 0600);
        options.push_back(concat("--substitute=", copy, '=', config));
    }

    const call& work_;
    std::set<std::string> hidden_names_;
    temporary_folder copies_{"cruft-configs"};
};

} // namespace cruft::executor
