#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/installer.hpp>

// What an install has changed in node_modules, and taking it out again.
namespace cruft::trust {

using namespace packages;

/// A script may have closed the folder, in order to keep what it left there.
inline void reopen(const fs::path& folder) {
    const auto status = link_status_of(folder);
    if (status && S_ISDIR(status->st_mode) && (status->st_mode & S_IRWXU) != S_IRWXU)
        ::chmod(folder.c_str(), (status->st_mode & 07777) | S_IRWXU);
}

/// The same for a package's folder, and for those of the packages in it.
inline void reopen_package(const fs::path& folder) {
    reopen(folder);
    reopen(folder / "node_modules");
    if (is_link(folder) || is_link(folder / "node_modules"))
        return;
    for (const auto& entry : visible_entries_of(folder / "node_modules")) {
        reopen_package(entry);
        if (entry.filename().native().starts_with('@') && !is_link(entry))
            for (const auto& scoped : visible_entries_of(entry))
                reopen_package(scoped);
    }
}

/// The package folders of a project at one moment. A folder that was unpacked anew is another inode,
/// or at least has a manifest with another change time.
class modules_snapshot {
public:
    explicit modules_snapshot(const install_request& request) {
        for (const auto& modules : request.module_folders())
            for_each_installed(modules, [&](const fs::path& folder) {
                stamps_[folder] = stamp_of(folder / "package.json");
            });
        record_stamp_ = stamp_of(request.completion_record);
        if (!request.is_global())
            for (const auto& modules : request.module_folders())
                note_links_out(real_path(modules).value_or(modules), request.project.root);
    }

    /// The new links to packages outside the project, with where each really leads.
    std::map<fs::path, fs::path, by_text> linked_since(const modules_snapshot& earlier) const {
        auto links = links_out_;
        std::erase_if(links, [&](const auto& each) { return includes(earlier.links_out_, each); });
        return links;
    }

    std::vector<fs::path> unpacked_since(const modules_snapshot& earlier) const {
        std::vector<fs::path> folders;
        for (const auto& [folder, latest] : stamps_)
            if (const auto old = earlier.stamps_.find(folder);
                old == earlier.stamps_.end() || old->second != latest)
                folders.push_back(folder);
        return folders;
    }

    std::vector<fs::path> folders() const {
        std::vector<fs::path> all;
        for (const auto& each : stamps_)
            all.push_back(each.first);
        return all;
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

    void note_links_out(const fs::path& modules, const fs::path& root) {
        walk_tree(modules, {[&](const fs::path& path, entry_kind kind, int) {
                      if (kind == entry_kind::link)
                          if (const auto real = real_path(path); real && !is_within(*real, root))
                              links_out_[path] = *real;
                      return path.filename().native().starts_with('@') ? next_step::enter : next_step::skip;
                  }});
    }

    std::map<fs::path, fs::path, by_text> links_out_;
    std::map<fs::path, stamp, by_text> stamps_;
    stamp record_stamp_;
};

/// The links to removed packages, and the folders that a manager has set aside and failed to delete.
inline void remove_leftovers_in(const fs::path& modules, const std::vector<fs::path>& removed) {
    for (const auto& entry : visible_entries_of(modules)) {
        const auto name = entry.filename().native();
        if (is_link(entry) ? is_within_any(normal_path(fs::read_symlink(entry), modules), removed)
                           : name.starts_with(".old-"))
            remove_tree(entry);
        else if (name.starts_with('@') && !is_link(entry))
            remove_leftovers_in(entry, removed);
    }
}

/// Removes package folders, the commands that led into them, and the manager's record, which no longer holds.
inline void remove_packages(const std::vector<fs::path>& folders, const install_request& request) {
    const auto& root = request.project.root;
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
    if (folders.empty())
        return;
    for (const auto& modules : request.module_folders())
        remove_leftovers_in(modules, folders);
    remove_file(request.completion_record);
    for (const auto& record : request.install_records)
        remove_file(record);
}

} // namespace cruft::trust
