#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/manifest.hpp>

// Which scripts an install runs.
namespace cruft::npm {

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

struct install_scripts {
    script_map commands;
    bool has_binding_gyp = false;
    strings bins{};
};

/// `folder` is where the package lies, if it lies anywhere yet.
inline strings bins_of(const manifest& content, const std::optional<fs::path>& folder) {
    auto names = content.bins;
    std::vector<fs::path> pending;
    if (folder && !content.bins_folder.empty())
        pending.push_back(*folder / normal_path(content.bins_folder, "/").relative_path());
    while (!pending.empty()) {
        const auto entries = entries_of(pending.back());
        pending.pop_back();
        for (const auto& entry : entries)
            if (is_folder(entry) && !is_link(entry))
                pending.push_back(entry);
            else
                names.push_back(entry.filename().native());
    }
    return names;
}

/// `folder` is where the package lies, if it lies anywhere yet.
inline install_scripts install_scripts_of(const manifest& content, role kind,
                                          const std::optional<fs::path>& folder) {
    install_scripts found{content.scripts, content.gypfile.value_or(false), bins_of(content, folder)};
    std::erase_if(found.commands, [&](const auto& script) { return !is_install_event(script.first, kind); });
    if (folder)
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

#if defined(__APPLE__)
inline constexpr std::string_view host_os = "darwin";
#elif defined(__FreeBSD__)
inline constexpr std::string_view host_os = "freebsd";
#else
inline constexpr std::string_view host_os = "linux";
#endif

/// Whether a package's `os` list, in which `!name` excludes, lets it be installed on `system`.
inline bool admits_os(const strings& list, std::string_view system) {
    const auto is_exclusion = [](const std::string& entry) { return entry.starts_with('!'); };
    return !includes(list, concat('!', system)) &&
           (includes(list, system) || includes(list, "any") || std::ranges::all_of(list, is_exclusion));
}

} // namespace cruft::npm
