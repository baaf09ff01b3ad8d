#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/managers/bun/steering.hpp>
#include <cruft/packages/manifest.hpp>

#include <map>

// bun obeys the variables in a project's `.env` files, and gives them to the shell that it starts for each
// script. Confined code may write those files at any time. So they are read once: that text is judged, and
// bun is given copies of it.
namespace cruft::managers::bun {

/// By their names, as they were when this process first asked.
inline const std::map<std::string, std::string>& env_files_in(const fs::path& folder) {
    static std::mutex turn;
    static std::map<fs::path, std::map<std::string, std::string>> known;
    const std::scoped_lock lock(turn);
    const auto [place, is_new] = known.try_emplace(folder);
    for (const auto& entry : is_new ? visible_entries_of(folder) : std::vector<fs::path>())
        if (const auto name = entry.filename().native();
            name.starts_with(".env") && is_file(entry) &&
            !is_one_of(name, {".envrc", ".env.example", ".env.sample", ".env.template"}))
            place->second[name] = read_file(entry);
    return place->second;
}

/// Those that an install loads. A later one outweighs an earlier one.
inline strings loaded_env_names(const fs::path& root) {
    const auto settings = read_toml_or_empty(root / "bunfig.toml");
    const document_node chosen = settings.root()["env"];
    if (chosen.is_false() || packages::object_or_null(chosen)["file"].is_false())
        return {};
    auto mode = variable("BUN_ENV").value_or(variable("NODE_ENV").value_or(""));
    if (!is_one_of(mode, {"development", "test"}))
        mode = "production";
    strings names{".env", ".env." + mode};
    if (mode != "test")
        names.emplace_back(".env.local");
    names.push_back(concat(".env.", mode, ".local"));
    return names;
}

/// With these, bun loads the copies and no file of the project's.
inline strings env_file_options(const fs::path& root, bool loads_any) {
    strings options;
    for (const auto& name : loads_any ? loaded_env_names(root) : strings())
        if (const auto file = env_files_in(root).find(name); file != env_files_in(root).end()) {
            static const temporary_folder copies("cruft-env");
            write_file(copies.path() / name, file->second, 0600);
            options.push_back(concat("--env-file=", copies.path() / name));
        }
    return options.empty() ? strings{"--env-file=/dev/null"} : options;
}

} // namespace cruft::managers::bun
