#pragma once

#include <cruft/core/json/read.hpp>

namespace cruft::managers::npm {

/// The folder of the npm package to which an `npm` or `npx` program belongs.
inline std::optional<fs::path> package_folder_of(const fs::path& program) {
    boost::system::error_code missing;
    const auto folder = fs::canonical(program, missing).parent_path().parent_path();
    return !missing && is_file(folder / "bin/npm-cli.js") ? std::optional(folder) : std::nullopt;
}

/// Read from its package.json, since starting npm costs far more than all of cruft-wrap.
/// Unknown behind a version manager's own shim.
inline std::optional<std::string> version_of(const fs::path& program) try {
    const auto folder = package_folder_of(program);
    return folder ? std::optional(read_json(*folder / "package.json").object().required("version").string())
                  : std::nullopt;
} catch (const error&) {
    return std::nullopt;
}

} // namespace cruft::managers::npm
