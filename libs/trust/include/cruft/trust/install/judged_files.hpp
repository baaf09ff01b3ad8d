#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/packages/installer.hpp>

namespace cruft::trust {

using namespace packages;

/// Keeps the resolved manifests and lockfile in the project while the manager installs from them.
/// Unless told how the install ended, it puts the old ones back.
class judged_files {
public:
    judged_files(const install_request& request, const file_contents& old, const file_contents& judged)
        : request_(request), old_(old), judged_(judged) {}
    judged_files(const judged_files&) = delete;
    judged_files& operator=(const judged_files&) = delete;

    ~judged_files() {
        try {
            if (is_in_place_)
                settle(false);
        } catch (const error&) {
            return; // The error that brought us here is the one to tell.
        }
    }

    void put_in_place() {
        // Under the lock that approvals take, so that one made since the judgement is not written over.
        const auto lock =
            is_folder(request_.project.root) ? lock_exclusively(request_.project.root) : descriptor();
        for (const auto& [path, text] : old_)
            if (read_if_present(path) != text)
                throw error(failure::unavailable, path,
                            " changed while the install was being judged; run it again");
        is_in_place_ = !request_.is_dry_run;
        if (is_in_place_)
            for (const auto& [path, text] : judged_)
                put(path, text);
    }

    /// Leaves the files as the user's own command would have. A manifest that someone has edited meanwhile is
    /// theirs.
    void settle(bool is_installed) {
        if (std::exchange(is_in_place_, false))
            for (const auto& [path, text] : judged_) {
                const bool is_manifest = path.filename() == "package.json";
                const bool is_saved =
                    is_installed && (is_manifest ? request_.saves_manifests : request_.saves_lockfile);
                if (!is_saved && (!is_manifest || read_if_present(path) == text))
                    put(path, old_.at(path));
            }
    }

    void restore_all() {
        is_in_place_ = false;
        for (const auto& [path, text] : old_)
            put(path, path.filename() == "package.json" && text ? without_additions(path, *text) : text);
    }

private:
    /// Someone may have edited a manifest meanwhile, as by approving a package. Then only its dependencies go
    /// back.
    std::string without_additions(const fs::path& path, const std::string& old) const try {
        const auto present = read_file(path);
        if (present == old || (judged_.contains(path) && present == judged_.at(path)))
            return old;
        const auto earlier = parse_json(old, path.native()), latest = parse_json(present, path.native());
        json_editor editor(present);
        for (const char* field :
             {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"})
            if (const document_node value = earlier.object()[field];
                copy_of(value) != copy_of(latest.object()[field]))
                value ? editor.set({field}, copy_of(value)) : editor.erase({field});
        return editor.text();
    } catch (const error&) {
        return old;
    }

    static void put(const fs::path& path, const std::optional<std::string>& text) {
        if (read_if_present(path) == text)
            return;
        if (!text)
            return remove_file(path);
        make_folders(path.parent_path());
        write_file(path, *text);
    }

    const install_request& request_;
    const file_contents& old_;
    const file_contents& judged_;
    bool is_in_place_ = false;
};

} // namespace cruft::trust
