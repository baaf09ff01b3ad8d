#pragma once

#include <cruft/npm/installed.hpp>
#include <cruft/npm/integrity.hpp>
#include <cruft/trust/tree.hpp>

// Comparing what an install has put into node_modules with what was judged.
namespace cruft::trust {

/// The package folders of a project at one moment. A folder that npm has unpacked anew is another inode,
/// or at least has a manifest with another change time.
class modules_snapshot {
public:
    explicit modules_snapshot(const npm::project& owner) {
        for (const auto& member : owner.members)
            npm::for_each_installed(
                normal_path(owner.root / member.place / "node_modules"),
                [&](const fs::path& folder) { stamps_[folder] = stamp_of(folder / "package.json"); });
        record_stamp_ = stamp_of(owner.root / "node_modules/.package-lock.json");
    }

    std::vector<fs::path> unpacked_since(const modules_snapshot& earlier) const {
        std::vector<fs::path> folders;
        for (const auto& [folder, latest] : stamps_)
            if (const auto old = earlier.stamps_.find(folder);
                old == earlier.stamps_.end() || old->second != latest)
                folders.push_back(folder);
        return folders;
    }

    bool has(const fs::path& folder) const { return stamps_.contains(folder); }

    /// npm writes its record of node_modules once the packages are in place, and before the project's own
    /// scripts.
    bool was_completed_since(const modules_snapshot& earlier) const {
        return record_stamp_ != stamp() && record_stamp_ != earlier.record_stamp_;
    }

private:
    using stamp = std::pair<ino_t, std::int64_t>;

    static stamp stamp_of(const fs::path& file) {
        const auto status = status_of(file);
        return status ? stamp(status->st_ino, change_time_of(*status)) : stamp();
    }

    std::map<fs::path, stamp> stamps_;
    stamp record_stamp_;
};

struct stray_package {
    fs::path folder;
    std::string subject;
};

/// The packages among `unpacked` that are not in the judged tree. Each is known by npm's own record of
/// node_modules; a global install keeps none, and there it is known by its folder and the version that it
/// claims.
inline std::vector<stray_package> find_strays(const tree& packages, const std::vector<fs::path>& unpacked,
                                              bool is_global) {
    const auto& root = packages.owner.root;
    const auto path = root / "node_modules/.package-lock.json";
    auto text = is_global || unpacked.empty() ? std::nullopt : read_if_present(path);
    const bool text_was_read = text.has_value();
    const auto record =
        text ? npm::read_package_lock(std::move(*text), path.native(), packages.owner) : npm::lockfile();
    std::map<fs::path, const package*> recorded;
    for (const auto& entry : record.packages)
        recorded[root / entry.place] = &entry;
    std::multimap<std::string, const package*> judged;
    for (const auto& entry : packages.lock.packages)
        judged.emplace(npm::folder_name(entry.place), &entry);

    std::vector<stray_package> strays;
    for (const auto& folder : unpacked) {
        const auto known = recorded.find(folder);
        const auto claimed = known == recorded.end() ? npm::installed_manifest(folder) : std::nullopt;
        // What npm's record lacks inside another package came in that one's archive, or was made by its
        // script.
        const bool is_inside_another =
            contains(folder.lexically_relative(root).native(), "/node_modules/") && text_was_read;
        if (known != recorded.end() ? known->second->bundled_in.has_value() : !claimed || is_inside_another)
            continue;
        const auto found = known != recorded.end()
                               ? *known->second
                               : package{.name = claimed.value().name, .version = claimed.value().version};
        const auto [first, last] = judged.equal_range(npm::folder_name(folder));
        const bool is_judged = std::any_of(first, last, [&](const auto& candidate) {
            const package& entry = *candidate.second;
            const bool is_recorded = known != recorded.end();
            if (entry.from == source::git)
                return !is_recorded || npm::git_reference::parse(entry.resolved).revision ==
                                           npm::git_reference::parse(found.resolved).revision;
            if (!entry.integrity.empty() && !found.integrity.empty() &&
                npm::vouches_for(entry.integrity, found.integrity) == false)
                return false;
            return entry.from == source::local || entry.version.empty() ||
                   ((!is_recorded || entry.from == source::tarball || entry.name == found.name) &&
                    npm::same_version(entry.version, found.version));
        });
        if (!is_judged)
            strays.push_back({folder, found.label()});
    }
    return strays;
}

/// Removes package folders, the commands that led into them, and npm's record, which no longer holds.
inline void remove_packages(const std::vector<fs::path>& folders, const fs::path& root, bool is_global) {
    std::set<fs::path> command_folders;
    for (const auto& folder : folders) {
        remove_tree(folder); // Its script may have taken the permissions away.
        if (link_status_of(folder))
            throw error(failure::cannot_write, "cannot remove ", folder);
        const fs::path modules(std::string(without_suffix(folder.native(), npm::folder_name(folder))));
        command_folders.insert(is_global && normal_path(modules) == root / "node_modules"
                                   ? root.parent_path() / "bin"
                                   : modules / ".bin");
    }
    for (const auto& commands : command_folders)
        for (const auto& link : entries_of(commands))
            if (is_link(link) && is_within_any(normal_path(fs::read_symlink(link), commands), folders))
                remove_file(link);
    if (!folders.empty())
        remove_file(root / "node_modules/.package-lock.json");
}

} // namespace cruft::trust
