#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/text/quote.hpp>

namespace cruft::shim {

/// Where the shims and the shell's profile are, for one user.
struct layout {
    fs::path home;
    fs::path profile{}; ///< The one that `install` edits.
    std::vector<fs::path> usual_profiles{};
    bool is_fish = false;
    std::optional<fs::path>
        login_profile{}; ///< What a login shell reads in its place, and `install` edits too.

    /// husky reads it before each hook.
    static fs::path hook_profile() { return xdg_folder("XDG_CONFIG_HOME", ".config") / "husky/init.sh"; }

    fs::path root() const { return home / ".cruft"; }
    fs::path shim_folder() const { return root() / "bin"; }
    fs::path kept_copy() const { return root() / "tools"; }
    fs::path manifest() const { return root() / "node-wrapper/manifest.json"; }
    fs::path settings_for_mise() const { return root() / "node-wrapper/mise.toml"; }
    fs::path refresh_script(bool for_fish) const {
        return root() / (for_fish ? "node-wrapper/refresh.fish" : "node-wrapper/refresh.sh");
    }

    /// Each file once, though one is often a link to the other.
    std::vector<fs::path> profiles_to_edit() const {
        if (!login_profile ||
            fs::weakly_canonical(link_target(*login_profile)) == fs::weakly_canonical(link_target(profile)))
            return {profile};
        return {profile, *login_profile};
    }

    /// The command that puts the shims first, in the user's shell.
    std::string path_command() const {
        const auto folder = shim_folder().native();
        return is_fish ? concat("set -gx PATH ", fish_quote(folder), " $PATH")
                       : concat("export PATH=", sh_quote(folder), ":$PATH");
    }

    /// The same for a profile. One in the home folder moves along with it, and so does not spell it out.
    std::string block_command(bool refreshes, bool has_kept_copy) const {
        const bool moves = is_within(profile, home);
        const std::string spelt =
            is_fish ? R"(set -gx PATH "$HOME/.cruft/bin" $PATH)" : R"(export PATH="$HOME/.cruft/bin:$PATH")";
        auto first = moves ? spelt : path_command();
        // Last, so that it serves only where cruft's commands have gone with a version of Node.
        if (has_kept_copy)
            first += is_fish ? "\nset -gx PATH $PATH \"$HOME/.cruft/tools/bin\""
                             : "\nexport PATH=\"$PATH:$HOME/.cruft/tools/bin\"";
        const auto script = concat("\"$HOME/", refresh_script(is_fish).lexically_relative(home), '"');
        if (!refreshes)
            return first;
        return is_fish ? concat(first, "\nnot test -r ", script, "; or source ", script)
                       : concat(first, "\n[ ! -r ", script, " ] || . ", script);
    }
};

/// A login bash reads the first of three files, and ~/.bashrc only if that says so. A login zsh that is not
/// interactive reads no .zshrc.
inline std::optional<fs::path> login_profile_of(std::string_view shell, const fs::path& home,
                                                const fs::path& zsh_folder) {
    if (shell.starts_with("zsh"))
        return zsh_folder / ".zprofile";
    if (!shell.starts_with("bash"))
        return std::nullopt;
    for (const char* name : {".bash_profile", ".bash_login"})
        if (is_file(home / name))
            return home / name;
    return home / ".profile";
}

inline layout current_layout() {
    const auto home = home_folder();
    const auto zsh = normal_path(variable("ZDOTDIR").value_or(home.native()), home);
    const auto fish = xdg_folder("XDG_CONFIG_HOME", ".config") / "fish/config.fish";
    const auto shell = fs::path(variable("SHELL").value_or("zsh")).filename().native();

    fs::path profile = home / ".profile";
    if (const auto chosen = variable("CRUFT_WRAP_PROFILE"))
        profile = normal_path(*chosen);
    else if (shell.starts_with("bash"))
        profile = home / ".bashrc";
    else if (shell.starts_with("zsh"))
        profile = zsh / ".zshrc";
    else if (shell.starts_with("fish"))
        profile = fish;

    return {home,
            profile,
            {profile, home / ".bashrc", home / ".bash_profile", home / ".bash_login", home / ".profile",
             home / ".zshrc", zsh / ".zshrc", zsh / ".zprofile", zsh / ".zshenv", fish},
            profile.extension() == ".fish",
            variable("CRUFT_WRAP_PROFILE") ? std::nullopt : login_profile_of(shell, home, zsh)};
}

} // namespace cruft::shim
