#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/manager_traits/traits.hpp>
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

    /// Leaves the files as the user's own command would have.
    void settle(bool is_installed) {
        if (std::exchange(is_in_place_, false))
            for (const auto& [path, text] : judged_)
                if (!is_installed ||
                    !(is_manifest(path) ? request_.saves_manifests : request_.saves_lockfile))
                    put(path, taken_back(path));
    }

    void restore_all() {
        is_in_place_ = false;
        for (const auto& [path, text] : old_)
            put(path, is_manifest(path) && text ? without_additions(path, *text) : taken_back(path));
    }

private:
    static constexpr std::array dependency_fields{"dependencies", "devDependencies", "optionalDependencies",
                                                  "peerDependencies"};

    static bool is_manifest(const fs::path& path) { return path.filename() == "package.json"; }

    /// Someone may have edited a manifest or the settings meanwhile, as by approving a package. Then only
    /// what the install has changed goes back.
    std::optional<std::string> taken_back(const fs::path& path) const {
        const auto& old = old_.at(path);
        const auto& judged = judged_.contains(path) ? judged_.at(path) : old;
        auto present = read_if_present(path);
        if (present == judged ||
            manager_traits::has<&manager_traits::traits::lockfiles>(path.filename().native()))
            return old;
        if (!present || !judged)
            return present;
        return is_manifest(path)
                   ? with_old_dependencies(old.value_or("{}"), *judged, *present).value_or(*present)
                   : without_judged_lines(old.value_or(""), *judged, *present);
    }

    /// Puts back each field that is still as in `judged`. Nothing if a text is no JSON.
    static std::optional<std::string> with_old_dependencies(const std::string& old, const std::string& judged,
                                                            const std::string& present) try {
        const auto earlier = parse_json(old, "package.json"), resolved = parse_json(judged, "package.json"),
                   latest = parse_json(present, "package.json");
        json_editor editor(present);
        for (const char* field : dependency_fields)
            if (const document_node value = earlier.object()[field];
                copy_of(value) != copy_of(latest.object()[field]) &&
                copy_of(resolved.object()[field]) == copy_of(latest.object()[field]))
                value ? editor.set({field}, copy_of(value)) : editor.erase({field});
        return editor.text();
    } catch (const error&) {
        return std::nullopt;
    }

    /// Only where the install has done nothing but add lines.
    static std::string without_judged_lines(std::string_view old, std::string_view judged,
                                            const std::string& present) {
        const auto earlier = split(old, '\n');
        auto added = split(judged, '\n'), lines = split(present, '\n');
        if (!std::ranges::all_of(earlier, [&](std::string_view line) { return includes(added, line); }))
            return present;
        // A new heading stays, since the user may have put an entry below it.
        std::erase_if(added, [&](std::string_view line) {
            return includes(earlier, line) || trim(line).ends_with(':');
        });
        std::erase_if(lines, [&](std::string_view line) { return includes(added, line); });
        return join(lines, "\n");
    }

    /// After a blocked install, all dependencies go back, whoever has changed them.
    std::string without_additions(const fs::path& path, const std::string& old) const try {
        const auto present = read_file(path);
        if (present == old || (judged_.contains(path) && present == judged_.at(path)))
            return old;
        return with_old_dependencies(old, present, present).value_or(old);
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
