#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/installed_copies.hpp>

#include <zip.h>

// Under Plug'n'Play there is no node_modules: a table says where each package lies, mostly in a zip file.
namespace cruft::managers::yarn_berry {
namespace detail {

inline std::optional<manifest> manifest_in_zip(const fs::path& file, const std::string& folder) try {
    const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(file.c_str(), ZIP_RDONLY, nullptr),
                                                                 &zip_discard);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
        archive ? zip_fopen(archive.get(), (folder + "package.json").c_str(), 0) : nullptr, &zip_fclose);
    zip_stat_t status{};
    if (!entry || zip_stat(archive.get(), (folder + "package.json").c_str(), 0, &status) != 0 ||
        status.size > max_input_bytes)
        return std::nullopt;
    std::string text(status.size, '\0');
    if (zip_fread(entry.get(), text.data(), text.size()) != std::ssize(text))
        return std::nullopt;
    auto content = read_published_manifest(parse_json(std::move(text), file.native()).object());
    content.gypfile =
        content.gypfile != false && zip_name_locate(archive.get(), (folder + "binding.gyp").c_str(), 0) >= 0;
    return content;
} catch (const error&) {
    return std::nullopt;
}

} // namespace detail

/// The table is read as text, since the file that holds it is the project's code.
inline std::vector<installed_copy> plug_and_play_copies(const packages::project& project) {
    constexpr std::string_view key = "\"packageLocation\": \"";
    std::vector<installed_copy> copies;
    // With the linker `pnpm`, each lies in a folder that is not named after it.
    for (const auto& slot : entries_of(project.root / "node_modules/.store"))
        if (auto content =
                project.may_read(slot / "package") ? installed_manifest(slot / "package") : std::nullopt)
            copies.push_back({slot / "package", std::move(*content)});
    for (const char* name : {".pnp.cjs", ".pnp.data.json"}) {
        const auto text = read_if_present(project.root / name).value_or("");
        for (auto rest = after(text, key); !rest.empty(); rest = after(rest, key)) {
            const std::string location(before(rest, "\""));
            const auto folder = normal_path(location, project.root);
            const auto archive = normal_path(concat(before(location, ".zip/"), ".zip"), project.root);
            const bool is_zipped = contains(location, ".zip/");
            if (contains(location, "__virtual__") || !project.may_read(is_zipped ? archive : folder))
                continue;
            if (auto content = is_zipped
                                   ? detail::manifest_in_zip(archive, std::string(after(location, ".zip/")))
                                   : installed_manifest(folder))
                copies.push_back({folder, std::move(*content)});
        }
    }
    return copies;
}

/// What one of those holds in a node_modules of its own.
inline std::vector<release> bundled_in(const fs::path& folder) {
    std::vector<release> found;
    const auto add = [&](const std::optional<manifest>& content) {
        if (content)
            found.push_back({content->name, content->version});
    };
    if (is_folder(folder)) {
        for_each_installed(folder / "node_modules",
                           [&](const fs::path& inner) { add(installed_manifest(inner)); });
        return found;
    }
    const auto file = concat(before(folder.native(), ".zip/"), ".zip");
    const auto modules = concat(after(folder.native(), ".zip/"), "/node_modules/");
    const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(file.c_str(), ZIP_RDONLY, nullptr),
                                                                 &zip_discard);
    for (zip_int64_t index = 0; archive && index < zip_get_num_entries(archive.get(), 0); ++index)
        if (const char* entry = zip_get_name(archive.get(), index, 0); entry != nullptr)
            if (const std::string_view name = entry;
                name.starts_with(modules) && name.ends_with("/package.json") &&
                is_package_name(without_suffix(after_last(name, "node_modules/"), "/package.json")))
                add(detail::manifest_in_zip(file, std::string(without_suffix(name, "package.json"))));
    return found;
}

} // namespace cruft::managers::yarn_berry
