#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/packages/scripts.hpp>
#include <cruft/trust/checks/programs.hpp>
#include <cruft/trust/facts/machine_programs.hpp>
#include <cruft/trust/install/modules_snapshot.hpp>

// A manager may link a package's commands after its script has run, and so link ones that nobody has judged.
namespace cruft::trust {

/// The commands that a package declares before one of its scripts runs.
class declared_commands {
public:
    explicit declared_commands(fs::path folder)
        : folder_(std::move(folder)), was_link_(is_link(file())), text_(read_if_present(file())),
          content_(installed_manifest(folder_).value_or(manifest())), names_(bins_of(content_, folder_)) {}

    /// Takes back those that the script has added, and gives their names.
    strings remove_added() const {
        reopen_package(folder_);
        const auto later = installed_manifest(folder_);
        // Once another script has failed, the manager may be deleting the package, and must find nothing of
        // it next time.
        if (!later && !link_status_of(file()))
            return {};
        strings added;
        const bool has_new_folder = later && later->bins_folder != content_.bins_folder;
        for (const auto& name :
             bins_of(later.value_or(manifest()), has_new_folder ? std::optional(folder_) : std::nullopt))
            if (!includes(names_, name))
                add_once(added, name);
        // A manager might read more from it than cruft can, or later through a link.
        if (!added.empty() || has_new_folder || !later || is_link(file()) != was_link_)
            restore_manifest();
        // Builds put files into a `directories.bin`, so there only a program's name counts.
        for (const auto& path : files_in_bins_folder(content_, folder_))
            if (const auto name = path.filename().native();
                !includes(names_, name) && !is_rightful_provider(content_.name, name) &&
                (is_well_known_program(lowercase(name)) ||
                 (name != content_.name && is_system_program(name)))) {
                if (is_within(path, folder_))
                    remove_tree(path);
                add_once(added, name);
            }
        return added;
    }

private:
    fs::path file() const { return folder_ / "package.json"; }

    void restore_manifest() const {
        if (is_file(file()) && is_link(file()) == was_link_ && text_ &&
            read_head(file(), text_->size() + 1) == *text_)
            return;
        // A linked folder is somebody's working copy, and the change may have been theirs.
        if (!contains(folder_.native(), "/node_modules/") && !is_link(file()))
            ::rename(file().c_str(), concat(file(), fs::unique_path(".rejected-%%%%%%%%")).c_str());
        remove_tree(file());
        if (text_)
            write_file(file(), *text_);
    }

    fs::path folder_;
    bool was_link_;
    std::optional<std::string> text_;
    manifest content_;
    strings names_;
};

} // namespace cruft::trust
