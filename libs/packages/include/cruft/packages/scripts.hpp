#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/packages/manifest.hpp>

// Which scripts an install runs.
namespace cruft::packages {

/// npm runs more of a package's scripts the closer it is to the user.
enum class role { dependency, linked, root };

inline constexpr std::string_view implicit_build = "node-gyp rebuild";

inline bool is_install_event(std::string_view event, role kind) {
    if (is_one_of(event, {"preinstall", "install", "postinstall"}))
        return true;
    if (event == "prepare")
        return kind != role::dependency;
    return kind == role::root && (is_one_of(event, {"prepublish", "preprepare", "postprepare"}) ||
                                  is_one_of(event, {"predependencies", "dependencies", "postdependencies"}));
}

/// The managers' own code of a project, such as an extension file, is listed among its scripts under a name
/// that is no event.
inline bool is_manager_code(std::string_view event) {
    return !is_install_event(event, role::root);
}

struct install_scripts {
    script_map commands;
    bool has_binding_gyp = false;
    strings bins{};
};

/// Each file in a package's `directories.bin` becomes a command.
inline std::vector<fs::path> files_in_bins_folder(const manifest& content, const fs::path& folder) {
    std::vector<fs::path> files;
    if (content.bins_folder.empty())
        return files;
    const auto add = [&](const fs::path& path, entry_kind kind, int) {
        if (kind != entry_kind::folder)
            files.push_back(path);
        return next_step::enter;
    };
    if (const auto top = real_path(folder / normal_path(content.bins_folder, "/").relative_path());
        top && is_folder(*top))
        walk_tree(*top, {add, fail_on_unreadable});
    return files;
}

/// `folder` is where the package lies, if it lies anywhere yet.
inline strings bins_of(const manifest& content, const std::optional<fs::path>& folder) {
    auto names = content.bins;
    if (folder)
        for (const auto& file : files_in_bins_folder(content, *folder))
            names.push_back(file.filename().native());
    return names;
}

/// `folder` is where the package lies, if it lies anywhere yet.
inline install_scripts install_scripts_of(const manifest& content, role kind,
                                          const std::optional<fs::path>& folder) {
    install_scripts found{content.scripts, content.gypfile.value_or(false), bins_of(content, folder)};
    std::erase_if(found.commands, [&](const auto& script) { return !is_install_event(script.first, kind); });
    if (folder && !contains(folder->native(), ".zip/"))
        found.has_binding_gyp = content.gypfile != false && is_file(*folder / "binding.gyp");
    if (found.has_binding_gyp && !found.commands.contains("install") &&
        !found.commands.contains("preinstall"))
        found.commands["install"] = implicit_build;
    return found;
}

/// Whether a script's text or a dependency's name shows a tool that builds or fetches machine code.
inline bool names_native_tool(std::string_view text) {
    constexpr std::array tools{"node-gyp",   "node-pre-gyp",     "prebuild",
                               "cmake-js",   "napi-postinstall", "node-addon-api",
                               "neon build", "napi build",       "cargo build"};
    return is_one_of(text, {"nan", "bindings"}) ||
           std::ranges::any_of(tools, [&](const char* tool) { return contains(text, tool); });
}

} // namespace cruft::packages
