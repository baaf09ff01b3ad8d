#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/core/base64.hpp>
#include <cruft/core/journal.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/scope.hpp>

#include <set>

namespace cruft::sandbox {

/// A package.json must stay writable, so its approvals are put back when the run ends. Only a file that the
/// run itself went to change is compared, which leaves alone what the user edits meanwhile.
///
/// The earlier texts are kept in a file, so that another process can finish the work after a kill.
class manifest_watch {
public:
    struct findings {
        strings undone;
        strings changed_scripts;
    };

    manifest_watch(const protection_scope& scope, fs::path record)
        : scope_(scope), record_(std::move(record)) {}

    static bool is_manifest(const fs::path& path) {
        return lowercase(path.filename().native()) == "package.json";
    }

    void before_change(const fs::path& manifest, const manager_layout& layout) {
        if (earlier_.contains(manifest))
            return;
        const auto text = is_file(manifest) ? read_if_present(manifest) : std::nullopt;
        keep(manifest, {text, is_obeyed(manifest.parent_path(), layout)});
    }

    /// A manifest that was changed where nobody obeys it may be moved to where one does.
    void before_move(const fs::path& from, const fs::path& to) {
        for (const auto& [path, state] : std::map(earlier_))
            if (const fs::path moved =
                    to.native() + std::string(without_prefix(path.native(), from.native()));
                is_within(path, from) && !earlier_.contains(moved))
                keep(moved, state);
    }

    /// To be called when no confined process is left.
    findings settle() const {
        findings found;
        const auto text = read_if_present(record_).value_or("");
        const auto layout = text.empty() ? manager_layout() : scope_.find_layout();
        for (const auto line : split(text, '\n')) {
            const auto parts = split(line, ' ');
            const strings fields(parts.begin(), parts.end());
            if (fields.size() != 4)
                continue;
            const fs::path manifest = from_base64(fields[0]);
            try {
                settle(manifest,
                       fields[2] == "present" ? std::optional(from_base64(fields[3])) : std::nullopt,
                       fields[1] == "obeyed" || is_obeyed(manifest.parent_path(), layout), found);
            } catch (const error& problem) {
                found.undone.push_back(
                    concat(manifest, ", whose approvals could NOT be put back: ", problem.what()));
            }
        }
        remove_file(record_);
        return found;
    }

private:
    struct earlier_state {
        std::optional<std::string> text;
        bool was_obeyed;
    };

    /// The project, a workspace, or a project of its own below it. Any other is a build's output or a
    /// fixture.
    bool is_obeyed(const fs::path& folder, const manager_layout& layout) const {
        const auto has = [&](const char* name) { return is_file(folder / name); };
        return folder == scope_.project || includes(layout.workspaces, folder) ||
               (!scope_.allows_new_settings &&
                std::ranges::any_of(std::array{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml",
                                               "yarn.lock", "bun.lock", "bun.lockb"},
                                    has));
    }

    void keep(const fs::path& manifest, const earlier_state& state) {
        journal(record_).append(concat(to_base64(manifest.native()), state.was_obeyed ? " obeyed" : " other",
                                       state.text ? " present " : " absent ",
                                       to_base64(state.text.value_or("")), '\n'));
        earlier_[manifest] = state;
    }

    /// A program may have made the file or its folder read-only, to keep its change.
    static void open_up(const fs::path& path, mode_t rights) {
        if (const auto status = status_of(path); status && (status->st_mode & rights) != rights)
            ::chmod(path.c_str(), (status->st_mode & 07777) | rights);
    }

    void settle(const fs::path& manifest, const std::optional<std::string>& old, bool is_obeyed,
                findings& found) const {
        const auto top = scope_.top_of(manifest).value_or(manifest.parent_path());
        auto folder = top;
        open_up(folder, S_IXUSR);
        for (const auto& step : manifest.parent_path().lexically_relative(top)) {
            if (is_link(folder /= step))
                return;
            open_up(folder, S_IXUSR);
        }
        if (is_link(manifest) || !is_file(manifest))
            return;
        open_up(manifest, S_IRUSR);
        const auto next = read_file(manifest);
        if (next == old || (!old && !is_obeyed))
            return;
        const auto changed = compare_manifests(old, next);
        for (const auto& name : changed.scripts)
            found.changed_scripts.push_back(concat(name, " in ", manifest));
        if (!changed.restored || !is_obeyed)
            return;
        open_up(manifest.parent_path(), S_IRWXU);
        const fs::path rejected = concat(manifest, ".rejected");
        if (changed.was_unreadable && ::rename(manifest.c_str(), rejected.c_str()) != 0)
            throw_errno(failure::cannot_write, "cannot write ", rejected);
        write_file(manifest, *changed.restored);
        for (const auto& name : changed.approvals)
            found.undone.push_back(
                concat(name, " in ", manifest, changed.was_unreadable ? concat("; see ", rejected) : ""));
    }

    const protection_scope& scope_;
    fs::path record_;
    std::map<fs::path, earlier_state> earlier_;
};

} // namespace cruft::sandbox
