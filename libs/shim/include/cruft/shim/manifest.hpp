#pragma once

#include <cruft/core/json/read.hpp>
#include <cruft/core/json/write.hpp>
#include <cruft/policy/controls.hpp>
#include <cruft/shim/layout.hpp>
#include <cruft/shim/resolve.hpp>

#include <map>

namespace cruft::shim {

/// What `install` has done, so that `unwrap` can undo it.
struct manifest {
    fs::path shim_folder;
    std::vector<fs::path> profiles;
    std::vector<fs::path> created_folders; ///< Made to hold a profile, innermost first.
    fs::path cruft_binary;
    std::map<std::string, fs::path> prior_commands;
    bool records = true;
    std::optional<policy::profile> profile;

    fs::path home() const { return shim_folder.parent_path().parent_path(); }

    /// Then a manager that is installed later must not be left without a shim, even for one command.
    bool guards_installs() const { return profile >= policy::profile::paranoid; }

    /// After the home folder has been moved or copied. The old one's files are no longer this user's to edit.
    void move_to(const layout& places) {
        const auto follow = [&, old = home()](fs::path& path) {
            if (is_within(path, old))
                path = normal_path(path.lexically_relative(old), places.home);
        };
        std::ranges::for_each(profiles, follow);
        std::ranges::for_each(created_folders, follow);
        // As the shims do it.
        if (!process::is_executable(cruft_binary))
            follow(cruft_binary);
        for (auto& [name, program] : prior_commands)
            if (!process::is_executable(program))
                follow(program);
        shim_folder = places.shim_folder();
    }

    static void fields(auto& self, auto field) {
        field("version", 1);
        field("created_by", "cruft wrap install");
        field("shim_dir", self.shim_folder);
        field("profile_blocks", self.profiles);
        field("created_directories", self.created_folders);
        field("managed_commands", managed_commands());
        field("cruft_binary", self.cruft_binary);
        field("prior_commands", self.prior_commands);
        field("record", self.records);
        field("policy", self.profile);
    }
};

/// A manifest that cannot be read is no obstacle, since shims and blocks are known by their markers.
struct stored_manifest {
    std::optional<manifest> content;
    std::optional<std::string> damage;
    std::optional<fs::path> former_shim_folder{}; ///< If the home folder has moved since.
};

inline stored_manifest load_manifest(const layout& places) try {
    const auto file = read_json_if_present(places.manifest());
    if (!file)
        return {};
    const document_node root = file->object();
    if (root.required("version").text() != "1")
        root["version"].reject("unknown version ", root["version"].text());
    manifest state;
    state.shim_folder = root.required("shim_dir").string();
    for (const auto& path : root["profile_blocks"].string_list())
        state.profiles.emplace_back(path);
    for (const auto& path : root["created_directories"].string_list())
        state.created_folders.emplace_back(path);
    state.cruft_binary = root.required("cruft_binary").string();
    for (const document_node prior : root["prior_commands"].members())
        state.prior_commands[std::string(prior.key())] = prior.string();
    state.records = !root["record"].is_false();
    if (root["policy"])
        state.profile = root["policy"].as<policy::profile>();
    const auto former = state.shim_folder;
    if (former == places.shim_folder())
        return {state, std::nullopt};
    state.move_to(places);
    return {state, std::nullopt, former};
} catch (const error& problem) {
    return {std::nullopt, problem.what()};
}

/// The manifest, or where that is lost, as much of it as the shims themselves tell. So a repair keeps the
/// policy.
inline std::optional<manifest> installed_state(const layout& places, const stored_manifest& stored) {
    if (stored.content)
        return stored.content;
    for (const auto& name : managed_commands()) {
        const auto shim = places.shim_folder() / name;
        if (!is_shim(shim))
            continue;
        manifest state;
        state.records = false;
        for (const auto& word : options_of_shim(shim)) {
            state.records = state.records || word == "--record";
            if (word.starts_with("--policy="))
                state.profile = from_name<policy::profile>(after(word, "="));
        }
        return state;
    }
    return std::nullopt;
}

/// Every profile that may hold a block, once, however many links lead to it.
inline std::vector<fs::path> known_profiles(const layout& places, const std::optional<manifest>& state) {
    auto candidates = state ? state->profiles : std::vector<fs::path>();
    candidates.insert(candidates.end(), places.usual_profiles.begin(), places.usual_profiles.end());
    std::vector<fs::path> profiles, files;
    for (const auto& path : candidates) {
        boost::system::error_code unreachable;
        const auto file = fs::weakly_canonical(path, unreachable);
        if (!unreachable && !includes(files, file) && (is_file(path) || !status_of(path))) {
            files.push_back(file);
            profiles.push_back(path);
        }
    }
    return profiles;
}

} // namespace cruft::shim
