#pragma once

#include <cruft/core/text.hpp>

#include <array>
#include <optional>

// The one table of the files in a project that a program outside the sandbox obeys without asking.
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
                                                                    ".lefthook-local.json"});

/// In lower case. None has more than two steps.
inline constexpr auto settings_names = std::to_array<std::string_view>(
    {".cruft",
     // npm and corepack
     ".npmrc", ".npm-extension.cjs", ".npm-extension.mjs", ".corepack.env",
     // pnpm, which also takes a manifest in other syntaxes
     "pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs", "package.yaml", "package.json5",
     // yarn
     ".yarnrc", ".yarnrc.yml", ".yarn/releases", ".yarn/plugins", ".yarn/sdks", ".pnp.cjs", ".pnp.js",
     ".pnp.loader.mjs", ".env.yarn", "yarn.config.cjs",
     // bun
     "bunfig.toml", ".bunfig.toml",
     // Shells and version managers
     ".envrc", ".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml",
     // Editors, coding agents and CI
     ".vscode", ".idea", ".zed", ".devcontainer", ".claude", ".cursor", ".codex", ".gemini", ".mcp.json",
     ".github/workflows", ".github/actions", ".gitlab-ci.yml"});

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
        if (includes(hook_names, step) || includes(settings_names, step) || includes(settings_names, pair) ||
            pair == "node_modules/.pnpm-config")
            return path.substr(0, end);
        if (is_package_folder(step) && !lower.substr(end).starts_with("/.pnpm-config"))
            break;
        previous = std::exchange(start, end + 1);
    }
    return std::nullopt;
}

/// Whether a folder of this name has a protected one in it, as `.github` has.
inline bool holds_protected_names(std::string_view name) {
    const auto start = lowercase(name) + '/';
    return std::ranges::any_of(settings_names,
                               [&](std::string_view each) { return each.starts_with(start); });
}

inline bool lies_among_packages(std::string_view relative) {
    return std::ranges::any_of(split(relative, '/'), is_package_folder);
}

} // namespace cruft::sandbox
