#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/installer.hpp>

// What npm tells its script shell.
namespace cruft::managers::npm {

/// npm builds a git dependency in a clone in its cache, after installing the clone's own dependencies there.
inline std::optional<fs::path> clone_around(fs::path folder) {
    for (; folder.has_relative_path(); folder = folder.parent_path())
        if (folder.filename().native().starts_with("git-clone") &&
            folder.parent_path().native().ends_with("/_cacache/tmp") &&
            !contains(folder.native(), "/node_modules/"))
            return folder;
    return std::nullopt;
}

/// A package's script can turn the folder of one inside it into a link, and npm would follow that.
inline bool is_diverted_to(const fs::path& folder) {
    const auto meant = fs::path(variable("npm_package_json").value_or("")).parent_path().native();
    const auto modules = meant.find("/node_modules/");
    return modules != std::string::npos && concat(real_path(meant.substr(0, modules + 1)).value_or(""),
                                                  meant.substr(modules)) != folder.native();
}

inline script_call current_script(const std::string& command) {
    const auto folder = fs::current_path();
    const auto integrity = variable("npm_package_integrity").value_or("");
    const auto address = variable("npm_package_resolved").value_or("");
    return {.folder = folder,
            .event = variable("npm_lifecycle_event").value_or(""),
            .command = command,
            .integrity = contains(integrity, "-") ? integrity : "", // npm writes "null" for none.
            .git_address = std::string(before(variable("_PACOTE_NO_PREPARE_").value_or(""), "\n")),
            .clone = clone_around(folder),
            .is_redirected_by_link = is_diverted_to(folder),
            .address = contains(address, ":") ? address : ""};
}

} // namespace cruft::managers::npm
