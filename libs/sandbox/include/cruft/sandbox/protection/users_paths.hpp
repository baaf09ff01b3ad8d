#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/protection/shell_files.hpp>

// What the user's shell, tools and cruft itself obey in every project. Any of it can lie in one project, as
// in a repository of dotfiles.
namespace cruft::sandbox {

/// No grant is offered for these.
inline std::vector<fs::path> crufts_own_paths() {
    if (!variable("HOME").value_or("").starts_with('/'))
        return {};
    const auto home = real_home(), settings = settings_folder();
    return {settings,
            settings / "grants.json",
            settings / "trust.json",
            settings.parent_path() / "husky/init.sh",
            state_folder(),
            cache_folder(),
            home / ".cruft",
            home / ".cruft/bin"};
}

namespace detail {

/// The links that lie in the folders in `top`, at most `levels` down.
inline std::vector<fs::path> links_in_folders_of(const fs::path& top, std::ptrdiff_t levels,
                                                 bool only_dotted) {
    std::vector<fs::path> links;
    const auto real = real_path(top).value_or("");
    walk_tree(real, {[&](const fs::path& path, entry_kind kind, int) {
                  const auto depth =
                      std::ranges::count(std::string_view(path.native()).substr(real.size()), '/');
                  const auto name = after_last(path.native(), "/");
                  // A manager links the folders of the projects that the user works on.
                  if (kind == entry_kind::link && depth > 1 && (depth == 2 || !is_folder(path)))
                      links.push_back(path);
                  const bool is_searched = depth < levels &&
                                           (depth > 1 || !only_dotted || name.starts_with('.')) &&
                                           !is_one_of(name, {".cache", ".git", "node_modules"});
                  return is_searched ? next_step::enter : next_step::skip;
              }});
    return links;
}

/// Dotfiles may be linked one by one. Applications keep large trees among their settings, so those are
/// searched to the bottom only once a link has shown the project to hold dotfiles.
inline void add_deeper_links(const fs::path& project, std::vector<fs::path>& paths) {
    const auto home = real_home(), settings = settings_folder().parent_path();
    std::ranges::copy(links_in_folders_of(home, 2, true), std::back_inserter(paths));
    for (const auto& folder : {settings, settings / "fish", home / ".ssh"})
        std::ranges::copy(links_in_folders_of(folder, 2, false), std::back_inserter(paths));
    const auto leads_into_project = [&](const fs::path& path) {
        return is_link(path) && is_within(real_path(path).value_or("/"), project);
    };
    if (std::ranges::any_of(paths, leads_into_project))
        for (const auto& folder : {settings, home / ".ssh"})
            std::ranges::copy(links_in_folders_of(folder, max_walk_depth, false), std::back_inserter(paths));
}

/// Whoever works on a plugin links it into a folder that is loaded whole.
inline void add_linked_plugins(std::vector<fs::path>& paths) {
    const auto home = real_home(), data = xdg_folder("XDG_DATA_HOME", ".local/share");
    const fs::path custom = variable("ZSH_CUSTOM").value_or(concat(home, "/.oh-my-zsh/custom"));
    for (const auto& [top, levels] : std::to_array<std::pair<fs::path, int>>({{custom, 2},
                                                                              {home / ".zsh", 2},
                                                                              {home / ".tmux/plugins", 1},
                                                                              {home / ".vim/pack", 3},
                                                                              {data / "nvim/site/pack", 3},
                                                                              {data / "bash-completion", 2},
                                                                              {data / "fish", 2},
                                                                              {data / "zsh", 2},
                                                                              {data / "systemd/user", 1},
                                                                              {data / "applications", 1}})) {
        const auto real = is_folder(top) ? real_path(top) : std::nullopt;
        if (!real)
            continue;
        walk_tree(*real, {[&, most = levels](const fs::path& path, entry_kind kind, int) {
            if (kind == entry_kind::link)
                paths.push_back(path);
            const auto depth = std::ranges::count(path.native().substr(real->size()), '/');
            return depth < most && path.filename() != "generated_completions" ? next_step::enter
                                                                              : next_step::skip;
        }});
    }
}

/// git starts ssh, whose settings can name a command.
inline void add_settings_of_ssh(std::vector<fs::path>& paths) {
    const auto text = read_head(real_home() / ".ssh/config", 1U << 20);
    for (const auto line : split(text, '\n')) {
        shell_variables none;
        shell_words words(line, none);
        if (is_one_of(lowercase(words.next().value_or("")),
                      {"include", "proxycommand", "localcommand", "knownhostscommand"}))
            while (const auto word = words.next())
                add_matches(*word, paths);
    }
}

/// Each names files that a shell, or every program that it starts, loads or obeys.
inline void add_paths_in_variables(std::vector<fs::path>& paths) {
    for (const char* name : {"FPATH", "INPUTRC", "LD_AUDIT", "LD_PRELOAD", "NODE_COMPILE_CACHE", "GCONV_PATH",
                             "GNUPGHOME", "OPENSSL_CONF", "OPENSSL_ENGINES", "OPENSSL_MODULES",
                             "PYTHONSTARTUP", "RIPGREP_CONFIG_PATH", "STARSHIP_CONFIG", "ZSH", "ZSH_CUSTOM",
                             "BASH_COMPLETION_USER_DIR", "DIRENV_CONFIG", "NODE_EXTRA_CA_CERTS"})
        if (const auto value = variable(name))
            for (const auto path : split(*value, ':'))
                if (path.starts_with('/'))
                    paths.push_back(normal_path(std::string(path)));
}

/// Managers and version managers run what they find there. CI often moves these folders into the checkout.
inline void add_downloaded_programs(std::vector<fs::path>& paths) {
    using manager_traits::traits;
    auto names = manager_traits::every<&traits::home_variables>();
    names.insert(names.end(),
                 {"XDG_DATA_HOME", "ASDF_DATA_DIR", "FNM_DIR", "MISE_DATA_DIR", "NVM_DIR", "VOLTA_HOME"});
    for (const auto name : names)
        if (const auto folder = variable(std::string(name).c_str()); folder && folder->starts_with('/'))
            paths.push_back(normal_path(*folder));
    if (const auto cache = variable("XDG_CACHE_HOME"); cache && cache->starts_with('/'))
        for (const auto below : manager_traits::every<&traits::programs_in_cache>())
            paths.push_back(normal_path(std::string(below), *cache));
}

inline void add_dotfiles(const fs::path& project, std::vector<fs::path>& paths) {
    const auto home = real_home(), settings = settings_folder().parent_path();
    const auto real_settings = real_path(settings).value_or(settings);
    const bool holds_settings = is_within(real_settings, project);
    // Where it is the project itself, new folders must stay possible.
    if (real_settings == project)
        for (const char* name : {"autostart", "environment.d", "fish", "git", "mise", "systemd"})
            paths.push_back(settings / name);
    else if (holds_settings)
        paths.push_back(settings);
    for (const auto& folder :
         {home, settings, settings_folder(), settings / "fish", settings / "fish/conf.d", home / ".ssh"})
        walk_tree(real_path(folder).value_or(""), {[&](const fs::path& path, entry_kind kind, int) {
                      const auto name = path.filename().native();
                      if (folder == home
                              ? kind == entry_kind::link && name.starts_with('.')
                              : kind == entry_kind::link || (holds_settings && kind == entry_kind::folder &&
                                                             !is_one_of(name, {".git", "node_modules"})))
                          paths.push_back(path);
                      return next_step::skip;
                  }});
}

/// The commands of packages have rules of their own under `locked`, and where only a manager has put them on
/// PATH.
inline void add_folders_on_path(const fs::path& project, bool is_locked, std::vector<fs::path>& paths) {
    const bool leaves_packages_out =
        is_locked || variable(manager_traits::variable_for("user_agent").c_str());
    for (const auto& listed : process::search_path()) {
        const auto folder = normal_path(listed, project);
        if (leaves_packages_out && contains(listed.native(), "node_modules/"))
            continue;
        paths.push_back(folder);
        if (folder == project) {
            for (const auto name : manager_traits::every<&manager_traits::traits::commands>())
                paths.push_back(folder / std::string(name));
            for (const char* name : {"git", "node"})
                paths.push_back(folder / name);
        } else if (is_within(folder, real_home()) && !is_within(folder, project)) {
            for (const auto& command : visible_entries_of(folder))
                if (is_link(command) && !contains(fs::read_symlink(command).native(), "node_modules/") &&
                    !manager_traits::linked_folder_of(command))
                    paths.push_back(command);
        }
    }
}

} // namespace detail

/// Absolute. They need not exist, and may be links.
inline std::vector<fs::path> users_obeyed_paths(const fs::path& project, bool is_locked) {
    auto paths = crufts_own_paths();
    if (!paths.empty()) {
        detail::add_dotfiles(project, paths);
        std::ranges::copy(shell_files(project), std::back_inserter(paths));
        detail::add_linked_plugins(paths);
        detail::add_settings_of_ssh(paths);
        detail::add_deeper_links(project, paths);
    }
    detail::add_paths_in_variables(paths);
    detail::add_downloaded_programs(paths);
    detail::add_folders_on_path(project, is_locked, paths);
    return paths;
}

} // namespace cruft::sandbox
