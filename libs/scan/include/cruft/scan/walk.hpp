#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/git/ignore.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/runs/store.hpp>

#include <set>

// Which files a scan reads. No link is followed.
namespace cruft::scan {

using runs::omission;
using runs::skipped;

/// Paths are relative to `base`.
struct listing {
    fs::path base;
    strings files{};
    std::vector<skipped> left_out{};
};

namespace detail {

class walker {
public:
    walker(const fs::path& base, const runs::scan_settings& options, const process::cancellation* stop)
        : options_(options), stop_(stop), found_{base} {
        for (const auto& folder : options.exclude_dirs)
            excluded_.add(folder.starts_with("./") ? folder.substr(1) : folder, "");
    }

    listing walk(const fs::path& target) {
        const auto path = target == found_.base ? "" : target.lexically_relative(found_.base).native();
        if (!is_folder(target)) {
            found_.files.push_back(path);
            return std::move(found_);
        }
        enter_parents(path);
        read_rules(path.empty() ? path : path + '/');
        walk_tree(target,
                  {.on_entry = [&](const fs::path& entry, entry_kind kind,
                                   int) { return consider(relative(entry), kind); },
                   .on_unreadable =
                       [&](const fs::path& folder) {
                           found_.left_out.push_back(
                               {folder == found_.base ? "." : relative(folder) + '/', omission::unreadable});
                       },
                   .on_leave = [&](const fs::path&) { leave(); }});
        return std::move(found_);
    }

private:
    void read_rules(const std::string& folder, const char* name = ".gitignore") {
        if (const auto file = found_.base / folder / name;
            options_.honours_gitignore && !is_link(file) && is_file(file))
            rules_.add(read_head(file, std::min<std::size_t>(fs::file_size(file), 1U << 20)), folder);
    }

    /// A folder that is ignored and yet named by the user is a tree of its own.
    void enter_parents(const std::string& path) {
        read_rules("", ".git/info/exclude");
        std::string folder;
        if (!path.empty())
            for (const auto name : split(path, '/')) {
                read_rules(folder);
                if (rules_.ignores(folder.append(name), true))
                    rules_.cut_to(0);
                folder += '/';
            }
    }

    /// git ignores nothing that it tracks, such as a .env that was added by force.
    bool is_tracked(const std::string& path, bool is_folder) {
        if (!tracked_) {
            tracked_.emplace();
            const auto names = status_of(found_.base / ".git") && git::find_program()
                                   ? git::repository(found_.base, stop_).ask({"ls-files", "-z"})
                                   : std::nullopt;
            if (names)
                for (const auto name : split(*names, '\0'))
                    tracked_->emplace(name);
        }
        const auto next = tracked_->lower_bound(path + '/');
        return is_folder ? next != tracked_->end() && next->starts_with(path + '/')
                         : tracked_->contains(path);
    }

    std::string relative(const fs::path& path) const {
        return path.native().substr(without_suffix(found_.base.native(), "/").size() + 1);
    }

    /// git's folder, and the runs that cruft has stored.
    bool is_bookkeeping(std::string_view path) const {
        const auto name = after_last(path, "/");
        return name == ".git" ||
               (without_suffix(path, name) == options_.own_folder + '/' &&
                (runs::is_run_id(name) || name == ".gitignore" || name.starts_with(".cruft-draft")));
    }

    std::optional<omission> reason_to_omit(const std::string& path, entry_kind kind, bool is_ignored) {
        const bool is_folder = kind == entry_kind::folder;
        if (is_folder && excluded_.ignores(path, true))
            return omission::excluded;
        if (is_ignored && !is_tracked(path, is_folder) && path != options_.own_folder)
            return omission::ignored;
        if (!is_file_or_folder(kind))
            return kind == entry_kind::link ? omission::link : omission::special;
        is_full_ = is_full_ || (found_.files.size() == options_.max_files && !is_folder);
        return is_full_ ? std::optional(omission::file_limit) : std::nullopt;
    }

    next_step consider(const std::string& path, entry_kind kind) {
        if (is_bookkeeping(path))
            return next_step::skip;
        const bool is_folder = kind == entry_kind::folder;
        const bool is_ignored =
            (!entered_.empty() && entered_.back().is_ignored) || rules_.ignores(path, is_folder);
        if (const auto reason = reason_to_omit(path, kind, is_ignored)) {
            found_.left_out.push_back({is_folder ? path + '/' : path, *reason});
            return next_step::skip;
        }
        if (is_folder)
            enter(path, is_ignored);
        else
            found_.files.push_back(path);
        return next_step::enter;
    }

    void enter(const std::string& folder, bool is_ignored) {
        if (stop_ != nullptr)
            stop_->check();
        entered_.push_back({rules_.size(), is_ignored});
        read_rules(folder + '/');
    }

    void leave() {
        rules_.cut_to(entered_.back().outer_rules);
        entered_.pop_back();
    }

    struct entered_folder {
        std::size_t outer_rules;
        bool is_ignored;
    };

    std::vector<entered_folder> entered_;
    const runs::scan_settings& options_;
    const process::cancellation* stop_;
    listing found_;
    git::ignore_rules rules_, excluded_;
    std::optional<std::set<std::string>> tracked_;
    bool is_full_ = false;
};

} // namespace detail

/// `target` is `base`, or a file or folder in it. Both are free of links.
inline listing list_files(const fs::path& base, const fs::path& target, const runs::scan_settings& options,
                          const process::cancellation* stop = nullptr) {
    return detail::walker(base, options, stop).walk(target);
}

} // namespace cruft::scan
