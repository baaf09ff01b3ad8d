#pragma once

#include <cruft/packages/installed.hpp>
#include <cruft/packages/installer.hpp>

// What an install has changed in node_modules, and taking it out again.
namespace cruft::trust {

using namespace packages;

/// The package folders of a project at one moment. A folder that was unpacked anew is another inode,
/// or at least has a manifest with another change time.
class modules_snapshot {
public:
    explicit modules_snapshot(const install_request& request) {
        const auto& owner = request.owner;
        for (const auto& member : owner.members)
            for_each_installed(
                normal_path(owner.root / member.folder / "node_modules"),
                [&](const fs::path& folder) { stamps_[folder] = stamp_of(folder / "package.json"); });
        record_stamp_ = stamp_of(request.completion_record);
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

    /// The manager writes its record of node_modules once the packages are in place, and before the project's
    /// own scripts.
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

/// An archive can bring a repository with any settings, which git would obey once a .gitignore or a link
/// leads it there.
inline void remove_repositories_in(std::vector<fs::path> pending) {
    while (!pending.empty()) {
        const auto folder = std::move(pending.back());
        pending.pop_back();
        const std::unique_ptr<DIR, int (*)(DIR*)> entries(::opendir(folder.c_str()), &::closedir);
        // Not Boost's iterator, which would ask for the status of each of a hundred thousand files.
        while (const dirent* entry = entries ? ::readdir(entries.get()) : nullptr) {
            const std::string_view name = entry->d_name;
            const bool is_subfolder =
                entry->d_type == DT_DIR || (entry->d_type == DT_UNKNOWN && !is_link(folder / entry->d_name));
            if (name.size() == 4 && lowercase(name) == ".git")
                remove_tree(folder / entry->d_name);
            else if (is_subfolder && !is_one_of(name, {".", ".."}))
                pending.push_back(folder / entry->d_name);
        }
    }
}

/// Removes package folders, the commands that led into them, and the manager's record, which no longer holds.
inline void remove_packages(const std::vector<fs::path>& folders, const install_request& request) {
    const auto& root = request.owner.root;
    std::set<fs::path> command_folders;
    for (const auto& folder : folders) {
        remove_tree(folder); // Its script may have taken the permissions away.
        if (link_status_of(folder))
            throw error(failure::cannot_write, "cannot remove ", folder);
        const fs::path modules(std::string(without_suffix(folder.native(), folder_name(folder))));
        command_folders.insert(request.is_global() && normal_path(modules) == root / "node_modules"
                                   ? root.parent_path() / "bin"
                                   : modules / ".bin");
    }
    for (const auto& commands : command_folders)
        for (const auto& link : entries_of(commands))
            if (is_link(link) && is_within_any(normal_path(fs::read_symlink(link), commands), folders))
                remove_file(link);
    if (!folders.empty())
        remove_file(request.completion_record);
}

} // namespace cruft::trust
