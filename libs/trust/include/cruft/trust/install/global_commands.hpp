#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/packages/installer.hpp>

namespace cruft::trust {

/// The global commands before an install. A package that is removed afterwards leaves its own behind, and may
/// have replaced another's.
class global_commands {
public:
    explicit global_commands(const packages::installer& job) {
        if (!job.request().is_global())
            return;
        // These first, since a command on PATH may be a link to one of them.
        for (const auto& modules : job.request().module_folders())
            folders_.push_back(modules / ".bin");
        std::ranges::copy(job.written_places(), std::back_inserter(folders_));
        for (const auto& folder : folders_)
            before_.merge(commands_in(folder));
    }

    /// Gives each command that has changed, and now leads nowhere, its earlier content.
    void mend() const {
        for (const auto& folder : folders_) {
            const auto present = commands_in(folder);
            for (const auto& [path, now] : present)
                if (const auto old = before_.find(path);
                    (old == before_.end() || old->second != now) && leads_nowhere(path))
                    remove_file(path);
            for (const auto& [path, old] : before_)
                if (path.parent_path() == real_path(folder) && !link_status_of(path))
                    put_back(path, old);
        }
    }

private:
    struct command {
        bool is_link;
        std::string text;

        bool operator==(const command&) const = default;
    };

    using commands = std::map<fs::path, command, by_text>;

    static bool leads_nowhere(const fs::path& path) { return !status_of(manager_traits::file_behind(path)); }

    static void put_back(const fs::path& path, const command& old) {
        if (old.is_link)
            fs::create_symlink(old.text, path);
        else
            write_file(path, old.text, 0777);
        if (leads_nowhere(path))
            remove_file(path);
    }

    static commands commands_in(const fs::path& folder) {
        commands found;
        walk_tree(real_path(folder).value_or(""), {[&](const fs::path& path, entry_kind kind, int) {
                      if (kind == entry_kind::link)
                          found[path] = {true, fs::read_symlink(path).native()};
                      else if (auto text =
                                   kind == entry_kind::file ? manager_traits::launcher_text(path) : "";
                               !text.empty())
                          found[path] = {false, std::move(text)};
                      return next_step::skip;
                  }});
        return found;
    }

    std::vector<fs::path> folders_;
    commands before_;
};

} // namespace cruft::trust
