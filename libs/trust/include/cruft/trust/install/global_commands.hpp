#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/packages/installer.hpp>
#include <cruft/process/locate.hpp>

#include <sys/mman.h>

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
        const auto places = job.written_places();
        for (const auto& place : places)
            for (const auto& folder : {place, place / "bin"})
                add_once(folders_, folder);
        for (const auto& folder : process::search_path())
            if (is_within_any(normal_path(folder), places))
                add_once(folders_, normal_path(folder));
        for (const auto& folder : folders_)
            before_.merge(commands_in(folder));
        hold_programs();
    }

    /// The packages whose commands of that name the manager has replaced. An empty one stands for a program
    /// that came in no package.
    strings replaced_owners(const std::string& name) const {
        strings owners;
        for (const auto& [path, old] : before_)
            if (path.filename() == name && path.parent_path().filename() != ".bin" && old.could_run)
                if (const auto now = command_at(path); !now || !old.is_same_as(*now))
                    owners.push_back(old.owner);
        return owners;
    }

    /// Gives each command that a removed package has brought or replaced its earlier content.
    void mend() const {
        for (const auto& folder : folders_) {
            for (const auto& [path, now] : commands_in(folder))
                if (is_leftover(path, now))
                    remove_file(path);
            for (const auto& [path, old] : before_)
                if (path.parent_path() == real_path(folder) && !link_status_of(path))
                    put_back(path, old);
        }
    }

private:
    enum class form { link, script, program };

    struct command {
        form kind;
        std::string text{}; ///< Of a link, or of a manager's script.
        std::string owner{};
        bool could_run = false;
        struct stat status {};
        std::shared_ptr<const char> held{}; ///< A manager deletes a program before it takes the name.

        bool is_same_as(const command& other) const {
            return kind == other.kind && text == other.text &&
                   (kind != form::program || status.st_ino == other.status.st_ino);
        }
    };

    using commands = std::map<fs::path, command, by_text>;

    static bool leads_nowhere(const fs::path& path) { return !status_of(manager_traits::file_behind(path)); }

    /// A script holds words of its package's choice, and may work without the package.
    bool is_leftover(const fs::path& path, const command& now) const {
        const auto old = before_.find(path);
        const bool is_new = old == before_.end();
        if (now.kind == form::program || (!is_new && old->second.is_same_as(now)))
            return false;
        return leads_nowhere(path) ||
               (now.kind == form::script && (is_new || old->second.owner != now.owner));
    }

    static void put_back(const fs::path& path, const command& old) {
        if (old.kind == form::link)
            fs::create_symlink(old.text, path);
        else if (old.kind == form::script)
            write_file(path, old.text, 0777);
        else if (old.held)
            write_file(path, {old.held.get(), static_cast<std::size_t>(old.status.st_size)},
                       old.status.st_mode & 0777);
        if (leads_nowhere(path))
            remove_file(path);
    }

    /// A mapping keeps a deleted file's content, and a folder may have more programs than a process
    /// descriptors.
    void hold_programs() {
        for (auto& [path, each] : before_) {
            if (each.kind != form::program)
                continue;
            const auto size = static_cast<std::size_t>(each.status.st_size);
            const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
            if (void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
                start != MAP_FAILED)
                each.held = {static_cast<const char*>(start), [=](const char*) { ::munmap(start, size); }};
        }
    }

    static std::optional<command> command_at(const fs::path& path) {
        const auto status = link_status_of(path);
        if (!status ||
            !(S_ISLNK(status->st_mode) || (S_ISREG(status->st_mode) && (status->st_mode & 0111) != 0)))
            return std::nullopt;
        command found{form::link, "", manager_traits::package_holding(manager_traits::file_behind(path)),
                      !leads_nowhere(path), *status};
        found.text =
            S_ISLNK(status->st_mode) ? fs::read_symlink(path).native() : manager_traits::launcher_text(path);
        if (S_ISREG(status->st_mode))
            found.kind = found.text.empty() ? form::program : form::script;
        return found;
    }

    static commands commands_in(const fs::path& folder) {
        commands found;
        for (const auto& path : visible_entries_of(real_path(folder).value_or("")))
            if (auto each = command_at(path))
                found.emplace(path, std::move(*each));
        return found;
    }

    std::vector<fs::path> folders_;
    commands before_;
};

} // namespace cruft::trust
