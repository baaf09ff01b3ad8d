#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/text/strings.hpp>
#include <cruft/manager_traits/traits.hpp>

#include <array>
#include <optional>

// The files in a project that a program outside the sandbox obeys without asking. Those of the package
// managers are in manager_traits/traits.hpp, and all others here.
namespace cruft::sandbox {

/// Hooks, and the settings of the programs that run them. A grant of `.git/config` takes these along.
inline constexpr auto hook_names = std::to_array<std::string_view>({".husky",
                                                                    ".pre-commit-config.yaml",
                                                                    ".lefthook",
                                                                    ".lefthook-local",
                                                                    "lefthook.yml",
                                                                    "lefthook.yaml",
                                                                    "lefthook.toml",
                                                                    "lefthook.json",
                                                                    ".lefthook.yml",
                                                                    ".lefthook.yaml",
                                                                    ".lefthook.toml",
                                                                    ".lefthook.json",
                                                                    "lefthook-local.yml",
                                                                    "lefthook-local.yaml",
                                                                    "lefthook-local.toml",
                                                                    "lefthook-local.json",
                                                                    ".lefthook-local.yml",
                                                                    ".lefthook-local.yaml",
                                                                    ".lefthook-local.toml",
                                                                    ".lefthook-local.json",
                                                                    "lefthook.jsonc",
                                                                    ".lefthook.jsonc",
                                                                    "lefthook-local.jsonc",
                                                                    ".lefthook-local.jsonc",
                                                                    "simple-git-hooks.js",
                                                                    "simple-git-hooks.cjs",
                                                                    "simple-git-hooks.mjs",
                                                                    "simple-git-hooks.json",
                                                                    ".simple-git-hooks.js",
                                                                    ".simple-git-hooks.cjs",
                                                                    ".simple-git-hooks.mjs",
                                                                    ".simple-git-hooks.json",
                                                                    ".huskyrc",
                                                                    ".huskyrc.json",
                                                                    ".huskyrc.js",
                                                                    ".huskyrc.cjs",
                                                                    ".huskyrc.yaml",
                                                                    ".huskyrc.yml",
                                                                    "husky.config.js",
                                                                    "husky.config.cjs"});

/// Whoever may write git's folder can run anything as the user. These are the packages whose job
/// that is.
inline bool is_hook_installer(std::string_view name) {
    return is_one_of(name, {"husky", "simple-git-hooks", "lefthook", "@evilmartians/lefthook",
                            "@evilmartians/lefthook-installer", "@arkweid/lefthook", "yorkie", "pre-commit",
                            "@fastify/pre-commit", "pre-push", "ghooks", "git-hooks"});
}

/// Each gives one tool's version, which may also be the path of a folder with its programs.
inline constexpr std::string_view version_files =
    ".nvmrc .node-version .yvmrc .deno-version .python-version .python-versions .ruby-version .go-version "
    ".java-version .sdkmanrc .swift-version .zig-version .perl-version .crystal-version .exenv-version "
    ".terraform-version .terragrunt-version .terramate-version .opentofu-version .packer-version "
    ".atmos-version rust-toolchain rust-toolchain.toml";

/// In lower case. None has more than one slash.
inline const std::vector<std::string_view>& settings_names() {
    static const auto names = [] {
        auto all = manager_traits::every<&manager_traits::traits::obeyed_paths>();
        // Shells and version managers
        all.insert(all.end(),
                   {".cruft", ".envrc", ".direnv", ".tool-versions", ".mise", ".config/mise", "mise/conf.d",
                    "mise/tasks", "mise-tasks", ".mise-tasks", "mise.lock", ".prototools"});
        std::ranges::copy(split(version_files, ' '), std::back_inserter(all));
        // git, editors, coding agents and CI
        all.insert(all.end(), {".gitmodules",
                               ".lfsconfig",
                               ".vscode",
                               ".idea",
                               ".zed",
                               ".devcontainer",
                               ".claude",
                               ".cursor",
                               ".codex",
                               ".gemini",
                               ".mcp.json",
                               ".github/workflows",
                               ".github/actions",
                               ".gitlab-ci.yml",
                               ".devcontainer.json",
                               ".gitpod.yml",
                               ".windsurf",
                               ".kiro",
                               ".nvim.lua",
                               ".nvimrc",
                               ".lazy.lua",
                               ".opencode",
                               "opencode.json",
                               "opencode.jsonc",
                               ".exrc",
                               "_exrc",
                               ".vimrc",
                               "_vimrc",
                               ".gvimrc",
                               "_gvimrc",
                               ".dir-locals.el",
                               ".dir-locals-2.el",
                               ".gitea/workflows",
                               ".forgejo/workflows",
                               ".circleci",
                               ".buildkite",
                               ".woodpecker",
                               ".woodpecker.yml",
                               ".drone.yml",
                               ".travis.yml",
                               "azure-pipelines.yml",
                               "bitbucket-pipelines.yml",
                               "jenkinsfile"});
        return all;
    }();
    return names;
}

/// With any environment's name before the `.toml`. `name` may be a folder's name and a file's.
inline bool is_settings_of_mise(std::string_view name) {
    return name.ends_with(".toml") && starts_with_any(name, {"mise.", ".mise.", "miserc.", ".miserc.",
                                                             ".rtx.", "mise/config.", "mise/miserc."});
}

/// Packages are unpacked there with whatever files they have, and nobody works in them.
inline bool is_package_folder(std::string_view name) {
    return is_one_of(name, {"node_modules", "site-packages"});
}

/// The start of a relative path up to its first protected name, if it has one.
inline std::optional<std::string_view> protected_part(std::string_view path) {
    const auto lower = lowercase(path);
    std::size_t start = 0, previous = 0;
    for (const auto step : split(lower, '/')) {
        const auto end = start + step.size();
        const auto pair = std::string_view(lower).substr(previous, end - previous);
        if (includes(hook_names, step) || includes(settings_names(), step) ||
            includes(settings_names(), pair) || step.ends_with(".code-workspace") ||
            is_settings_of_mise(step) || is_settings_of_mise(pair))
            return path.substr(0, end);
        if (is_package_folder(path.substr(start, step.size()))) {
            const auto next = before(after(std::string_view(lower).substr(end), "/"), "/");
            const bool is_obeyed = manager_traits::has<&manager_traits::traits::obeyed_in_modules>(next);
            return is_obeyed ? std::optional(path.substr(0, end + 1 + next.size())) : std::nullopt;
        }
        previous = std::exchange(start, end + 1);
    }
    return std::nullopt;
}

/// Whether a folder of this name has a protected one in it, as `.github` has.
inline bool holds_protected_names(std::string_view name) {
    const auto start = lowercase(name) + '/';
    return std::ranges::any_of(settings_names(),
                               [&](std::string_view each) { return each.starts_with(start); });
}

inline bool lies_among_packages(std::string_view relative) {
    return std::ranges::any_of(split(relative, '/'), is_package_folder);
}

/// Builds copy `.env` files into their output, and must be able to clear it. `folder` is relative.
inline bool is_build_output(std::string_view folder) {
    return std::ranges::any_of(split(folder, '/'), [](std::string_view name) {
        return is_one_of(name, {"dist", "build", "out", ".next", ".nuxt", ".output", ".svelte-kit", ".turbo",
                                ".nx", ".cache", ".wrangler", ".open-next", ".serverless"});
    });
}

/// A manager writes a file of that name wherever it leads, or fills and empties a folder of it.
inline bool is_written_by_manager(const fs::path& link) {
    const auto name = link.filename().native();
    const auto is_named = [&](std::string_view folder) {
        return link.native().ends_with(concat('/', folder));
    };
    return name.ends_with(".tgz") || name == ".bin" ||
           std::ranges::any_of(manager_traits::every<&manager_traits::traits::pruned_folders>(), is_named) ||
           (name.starts_with('@') && link.parent_path().filename() == "node_modules") ||
           name == "install-state.gz" || manager_traits::has<&manager_traits::traits::lockfiles>(name) ||
           manager_traits::has<&manager_traits::traits::install_records>(name);
}

} // namespace cruft::sandbox
