#pragma once

#include <cruft/core/json_reader.hpp>
#include <cruft/sandbox/plan.hpp>

namespace cruft::sandbox {

/// Notices changes to protected paths, and to `allowScripts`, by comparing the end of a run with its start.
class tamper_check {
public:
    explicit tamper_check(const plan& rules) {
        for (const auto& path : rules.protected_paths)
            stamps_[path] = stamps_below(path);
        if (!is_strict(rules.asked.chosen) &&
            is_within_any(rules.asked.project / "package.json", rules.writable)) {
            manifest_ = rules.asked.project / "package.json";
            manifest_text_ = text_of(manifest_);
        }
    }

    strings changes() const {
        strings changed;
        for (const auto& [top, old] : stamps_) {
            const auto latest = stamps_below(top);
            for (const auto& [one, other] : {std::pair(&old, &latest), std::pair(&latest, &old)})
                for (const auto& [path, mark] : *one)
                    if (const auto found = other->find(path); found == other->end() || found->second != mark)
                        add_once(changed, path.native());
        }
        if (const auto latest = manifest_.empty() ? "" : text_of(manifest_);
            latest != manifest_text_ && approvals_in(latest) != approvals_in(manifest_text_))
            changed.push_back(concat("allowScripts in ", manifest_));
        return changed;
    }

private:
    /// No program can set a file's change time back.
    using stamp = std::tuple<ino_t, mode_t, std::int64_t>;
    using stamps = std::map<fs::path, stamp>;

    static stamps stamps_below(const fs::path& top) {
        stamps found;
        add_stamps(top, found, 0);
        return found;
    }

    static void add_stamps(const fs::path& path, stamps& found, int depth) {
        struct stat status {};
        if (::lstat(path.c_str(), &status) != 0)
            return;
        found[path] = {status.st_ino, status.st_mode, S_ISDIR(status.st_mode) ? 0 : change_time_of(status)};
        if (S_ISLNK(status.st_mode) && depth == 0)
            if (const auto target = real_path(path))
                add_stamps(*target, found, 1);
        if (!S_ISDIR(status.st_mode) || depth > 8)
            return;
        for (const auto& entry : entries_of(path))
            if (!is_routine_state(entry))
                add_stamps(entry, found, depth + 1);
    }

    /// What git and editors rewrite all the time from outside, and which runs nothing.
    static bool is_routine_state(const fs::path& path) {
        const auto name = path.filename().native();
        if (contains(path.native(), "/.git/modules/") || contains(path.native(), "/.git/worktrees/"))
            return is_folder(path) ? is_one_of(name, {"objects", "refs", "logs"})
                                   : !name.starts_with("config") && name != "commondir" &&
                                         path.parent_path().filename() != "hooks";
        return name == "workspace.xml" || path.native().ends_with("/.cruft/runs");
    }

    static std::string text_of(const fs::path& manifest) try {
        return read_if_present(manifest).value_or("");
    } catch (const error&) {
        return "unreadable";
    }

    static strings approvals_in(const std::string& text) try {
        strings approvals;
        const auto file = parse_json(text.empty() ? "{}" : text, "package.json");
        for (const node entry : file.object()["allowScripts"].members())
            approvals.push_back(concat(entry.key(), entry.is_true() ? "=true" : "=false"));
        std::ranges::sort(approvals);
        return approvals;
    } catch (const error&) {
        return {"unreadable"};
    }

    std::map<fs::path, stamps> stamps_;
    fs::path manifest_;
    std::string manifest_text_;
};

} // namespace cruft::sandbox
