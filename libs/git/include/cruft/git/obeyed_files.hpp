#pragma once

#include <cruft/core/text/shell_words.hpp>
#include <cruft/git/included_settings.hpp>

// The files that git takes settings or programs from, beyond those in its own folder. Start at
// `obeyed_files`.
namespace cruft::git {

/// Whether git would take this folder for a repository's own, as it does with any that has these entries.
inline bool has_repository_layout(const fs::path& folder, std::string_view counting = {}) {
    const auto has = [&](const char* name) { return name == counting || link_status_of(folder / name); };
    return has("HEAD") && (has("commondir") || (has("objects") && has("refs")));
}

/// The path in a file such as `commondir`, or after `prefix` in a `.git` file.
inline std::optional<fs::path> path_named_in(const fs::path& file, std::string_view prefix = {}) {
    const auto text = is_file(file) ? read_head(file, 4096) : "";
    const auto named = trim(without_prefix(text, prefix));
    return named.empty() ? std::nullopt : real_path(file.parent_path() / std::string(named));
}

struct obeyed_paths {
    std::vector<fs::path> settings; ///< Files of settings, and programs that those name.
    std::vector<fs::path> hooks;    ///< Folders of hooks.
};

namespace detail {

/// Those of git-config(1), and of git-lfs, whose value is run.
inline bool names_command(const setting& each) {
    return is_one_of(each.section, {"alias", "pager"}) || each.name.ends_with("command") ||
           each.name.ends_with("cmd") ||
           is_one_of(each.name, {"fsmonitor",
                                 "editor",
                                 "pager",
                                 "askpass",
                                 "gitproxy",
                                 "helper",
                                 "program",
                                 "path",
                                 "external",
                                 "textconv",
                                 "driver",
                                 "clean",
                                 "smudge",
                                 "process",
                                 "difffilter",
                                 "uploadpack",
                                 "receivepack",
                                 "packobjectshook",
                                 "recentobjectshook",
                                 "update",
                                 "smtpserver",
                                 "tunnel",
                                 "httpd"});
}

class obeyed_finder {
public:
    explicit obeyed_finder(fs::path top) : top_(std::move(top)) {}

    /// From then on, relative paths start at that working tree.
    void take_all_in(fs::path top, const std::vector<setting>& settings) {
        top_ = std::move(top);
        for (const auto& each : settings)
            take(each);
    }

    void take(const setting& each) {
        if (is_one_of(each.kind(), {"core.hookspath", "init.templatedir"}) && !each.value.empty())
            add_hooks(path_in_setting(each.value, top_));
        else if (each.value.starts_with("ext::") || each.subsection.starts_with("ext::"))
            add_command(std::string(after(each.section == "url" ? each.subsection : each.value, "ext::")));
        else if (is_one_of(each.kind(), {"remote.url", "remote.pushurl"}))
            add_local_remote(without_prefix(each.value, "file://"));
        else if (names_command(each))
            add_command(each.value);
    }

    obeyed_paths found;

private:
    /// git runs the hooks of a remote on this machine, so no other repository may take its place.
    void add_local_remote(std::string_view address) {
        if (address.empty() || contains(before(address, "/"), ":"))
            return;
        const auto place = path_in_setting(address, top_);
        found.settings.push_back(place / (status_of(place / ".git") ? ".git/hooks" : "hooks"));
        // A file there could lead git elsewhere, and without one it adds the ending.
        if (!status_of(place))
            found.settings.insert(found.settings.end(),
                                  {place, concat(normal_path(place, "/"), ".git/hooks")});
    }

    /// Where that is the top of the working tree, only the names of hooks can be meant.
    void add_hooks(const fs::path& folder) {
        // husky's folder `_` holds only stubs, which run the hooks beside it.
        if (const auto normal = normal_path(folder, "/"); normal.filename() == "_")
            add_hooks(normal.parent_path());
        if (!is_within(top_, real_path(folder).value_or(normal_path(folder, "/"))))
            return found.hooks.push_back(folder);
        for (const auto name :
             split("applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit "
                   "prepare-commit-msg "
                   "commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update "
                   "proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc "
                   "post-rewrite sendemail-validate post-index-change",
                   ' '))
            found.hooks.push_back(folder / std::string(name));
    }

    /// Also with its quotes and variables resolved, as by git's shell and by one that the command starts.
    void add_command(std::string command) {
        take_settings_in(command);
        add_programs_in(command);
        for (int shell = 0; shell < 2; ++shell) {
            shell_variables none;
            shell_words words(without_prefix(command, "!"), none);
            std::string expanded;
            while (const auto word = words.next())
                expanded += concat('"', *word, "\" ");
            if (expanded == command)
                return;
            command = std::move(expanded);
            add_programs_in(command);
        }
    }

    /// Those that it gives to git with `-c`, and that name no command. `add_programs_in` finds the others.
    void take_settings_in(const std::string& command) {
        for (const auto word : split(command, ' ')) {
            const auto key = lowercase(trim(before(word, "="), "\"'"));
            const auto path = path_in_setting(trim(after(word, "="), "\"'"), top_);
            if (is_one_of(key, {"core.hookspath", "init.templatedir", "--template", "git_template_dir"}))
                add_hooks(path);
            if (!is_one_of(key, {"include.path", "git_config_global", "git_config_system"}) ||
                includes(found.settings, path))
                continue;
            included_settings more;
            more.read(path);
            found.settings.insert(found.settings.end(), more.files.begin(), more.files.end());
            take_all_in(top_, more.settings);
        }
    }

    /// git runs a command at the top of the working tree. A word counts if it is a path there or a script.
    void add_programs_in(const std::string& command) {
        auto words = command;
        std::ranges::replace_if(
            words, [](char c) { return includes(std::string_view("\t\n\"'!;&|<>(){}="), c); }, ' ');
        auto candidates = split(words, ' ');
        for (const char quote : {'"', '\''})
            std::ranges::copy(split(command, quote), std::back_inserter(candidates));
        bool follows_interpreter = false;
        for (const auto word : candidates) {
            if (word.starts_with("-F") && contains(command, "ssh"))
                add_program(word.substr(2), command, word.size() > 2);
            add_program(word, command, follows_interpreter && !word.empty() && !word.starts_with('-'));
            // As in "$(git rev-parse --show-toplevel)/x" and "$PWD/x".
            if (contains(command, "$") && (word.starts_with('/') || word.starts_with('$')))
                add_program(after(word, "/"), command, follows_interpreter);
            if (!word.empty() && !word.starts_with('-'))
                follows_interpreter = is_interpreter(after_last(word, "/"));
            follows_interpreter |=
                is_one_of(word, {"-f", "--file", "-jar", "-File", "-S", "--load", "--script"}) &&
                takes_script_by_option(command);
            // ssh's settings can name a command.
            follows_interpreter |= word == "-F" && contains(command, "ssh");
        }
    }

    static bool is_interpreter(std::string_view name) {
        return starts_with_any(name, {"python", "lua"}) ||
               is_one_of(name, {"sh",   "bash",  "dash", "zsh",     "ksh",   "fish",  "source", "node",
                                "bun",  "deno",  "tsx",  "ts-node", "perl",  "ruby",  "php",    "Rscript",
                                "pwsh", "tclsh", "java", "guile",   "julia", "elixir"});
    }

    static bool takes_script_by_option(std::string_view command) {
        return std::ranges::any_of(split(command, ' '), [](std::string_view word) {
            return is_one_of(after_last(trim(word, "!\"'"), "/"),
                             {"awk", "gawk", "mawk", "sed", "gsed", "jq", "make", "just", "java", "pwsh",
                              "vim", "nvim", "emacs"});
        });
    }

    void add_program(std::string_view word, std::string_view command, bool is_interpreted) {
        const auto path = path_in_setting(word, top_);
        const bool is_script =
            is_interpreted || is_one_of(path.extension().native(),
                                        {".sh", ".js", ".cjs", ".mjs", ".ts", ".py", ".pl", ".rb", ".awk",
                                         ".sed", ".jq", ".lua", ".jar", ".ps1", ".vim", ".mk"});
        const bool is_program = is_file(path) && ::access(path.c_str(), X_OK) == 0;
        // It need not exist yet, nor be executable.
        const bool is_started = contains(word, "/") && !contains(word, " ") &&
                                trim(command, "!\"' ").starts_with(word) && !is_folder(path);
        // Node finds a module without its ending.
        for (const char* ending : {".js", ".cjs", ".mjs", ".ts"})
            if (is_interpreted && !path.has_extension() && !contains(word, " "))
                found.settings.push_back(concat(path, ending));
        for (const char* entry : {"index.js", "package.json", "__main__.py"})
            if (is_interpreted && is_folder(path) && !is_within(top_, normal_path(path, "/")))
                found.settings.push_back(path / entry);
        if (!word.empty() && ((is_script && (is_file(path) || (!contains(word, " ") && !is_folder(path)))) ||
                              is_program || is_started))
            found.settings.push_back(path);
    }

    fs::path top_;
};

} // namespace detail

/// What git obeys in the working tree at `top`, whose own folder is `git_folder`: by the settings of the
/// system, the user and the repository. The paths are absolute, may hold links and dots, and need not exist.
inline obeyed_paths obeyed_files(const fs::path& top, const fs::path& git_folder) {
    detail::obeyed_finder finder(top);
    included_settings config;
    config.read("/etc/gitconfig");
    if (const auto file = variable("GIT_CONFIG_SYSTEM"))
        config.read(top / *file);
    config.read_users(top);
    for (const auto& folder : {git_folder, top / variable("GIT_DIR").value_or(git_folder.native())}) {
        config.read(path_named_in(folder / "commondir").value_or(folder) / "config");
        config.read(folder / "config.worktree");
    }
    finder.found.settings = config.files;
    for (const auto& each : config.settings)
        if (each.kind() == "core.worktree")
            finder.take_all_in(normal_path(each.value, git_folder), config.settings);
    finder.take_all_in(top, config.settings);
    for (const char* name : {"GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR",
                             "GIT_PAGER", "GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND", "EDITOR", "VISUAL",
                             "PAGER", "MANPAGER", "BROWSER", "SSH_ASKPASS", "LESSOPEN"})
        if (const auto command = variable(name))
            finder.take({"core", "", "command", *command});
    if (const auto folder = variable("GIT_TEMPLATE_DIR"))
        finder.take({"init", "", "templatedir", *folder});
    if (const auto folder = variable("GIT_EXEC_PATH"); folder && !folder->empty())
        finder.found.settings.push_back(top / *folder);
    for (int index = 0; const auto key = variable(concat("GIT_CONFIG_KEY_", index).c_str()); ++index)
        finder.take({lowercase(before(*key, ".")), "", lowercase(after_last(*key, ".")),
                     variable(concat("GIT_CONFIG_VALUE_", index).c_str()).value_or("")});
    finder.found.hooks.push_back(git_folder / "hooks");
    return std::move(finder.found);
}

/// Whether a repository that was made in this folder would take hooks or programs from files that lie there
/// already, by a relative path in the user's settings.
inline bool would_obey_files_in(const fs::path& top) {
    auto found = obeyed_files(top, top / ".git");
    found.settings.insert(found.settings.end(), found.hooks.begin(), found.hooks.end());
    return std::ranges::any_of(found.settings, [&](const fs::path& path) {
        const auto first = top / *normal_path(path).lexically_relative(top).begin();
        return is_within(normal_path(path), top) && (link_status_of(path) || is_link(first));
    });
}

} // namespace cruft::git
