#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/linux/landlock.hpp>
#include <cruft/sandbox/linux/shared_files.hpp>

// The Landlock rules of a plan.
//
// A rule belongs to an inode, and none can be added once the program runs. So what is made later beside a
// hidden file has none. The supervisor opens such a file for the program, but cannot start it: for that it
// keeps spare inodes that have a rule, and moves the file's content into one.
namespace cruft::sandbox::kernel {

class file_access {
public:
    /// These rules depend on no mount, so another process can add them meanwhile.
    static void allow_system(const plan& wanted, const ruleset& rules) {
        for (const auto& path : std::span(wanted.readable).first(plain_system_paths(wanted)))
            if (!wanted.is_opened_on_demand(path))
                rules.allow(path, landlock::reading);
    }

    /// `await_front` returns once the run's private folders exist, and `allow_system` is done.
    file_access(const plan& wanted, const ruleset& rules, const std::function<void()>& await_front)
        : plan_(wanted), rules_(rules) {
        for (const auto& path : std::span(wanted.readable).subspan(plain_system_paths(wanted)))
            if (!wanted.is_opened_on_demand(path))
                allow_reading(path);
        await_front();
        for (const auto& path : wanted.writable) {
            const bool is_supervised = includes(wanted.supervised, path);
            const auto rights =
                is_supervised ? landlock::reading : ~(landlock::make_char | landlock::make_block);
            // A package's folder is taken by its descriptor, since another script could swap its name for a
            // link.
            if (path == wanted.asked.package && wanted.asked.chosen == profile::install_script &&
                !(is_supervised && wanted.asked.granted.hides_env_files))
                allow(".", rights, false);
            else if (is_supervised)
                allow_reading(path);
            else
                allow(path, rights, includes(wanted.link_free, path));
        }
        const std::size_t usable_devices = is_strict(wanted.asked.chosen) ? 1 : harmless_devices.size();
        for (const char* device : std::span(harmless_devices).first(usable_devices))
            rules_.allow(device, landlock::for_files);
        if (!wanted.listable.empty())
            rules_.allow(wanted.listable, landlock::read_dir);
        allow_streams();
        if (wanted.opens_files() && !is_strict(wanted.asked.chosen))
            make_spares();
    }

    std::vector<int> descriptors() const {
        std::vector<int> numbers;
        for (const auto& spare : spares_)
            numbers.push_back(spare.get());
        return numbers;
    }

    bool has_own_rule(const fs::path& path) const {
        const auto status = status_of(path);
        return status && ruled_.contains({status->st_dev, status->st_ino});
    }

    bool has_rule(fs::path path) const {
        for (; path.has_relative_path(); path = path.parent_path())
            if (has_own_rule(path))
                return true;
        return false;
    }

    /// Puts a copy that can be started in the place of a program. False if there is no spare for it.
    bool give_rule(const named_file& program) {
        const auto entry = find_entry(program.path.native());
        if (spares_.empty() || entry.path != program.path)
            return false;
        const auto spare = std::move(spares_.back());
        spares_.pop_back();
        const auto status = program.status();
        const std::array times{status.st_atim, status.st_mtim};
        const descriptor source(::open(program.handle_path().c_str(), O_RDONLY | O_CLOEXEC));
        const auto draft = fs::unique_path(concat(draft_of_supervisor, "%%%%%%%%")).native();
        const int folder = entry.folder.get();
        const bool is_in_place = source && shared_files::copy_content(source.get(), spare.get()) &&
                                 ::fchmod(spare.get(), status.st_mode & 0777) == 0 &&
                                 ::futimens(spare.get(), times.data()) == 0 &&
                                 ::linkat(AT_FDCWD, concat("/proc/self/fd/", spare.get()).c_str(), folder,
                                          draft.c_str(), AT_SYMLINK_FOLLOW) == 0 &&
                                 ::renameat(folder, draft.c_str(), folder, entry.name.c_str()) == 0;
        ::unlinkat(folder, draft.c_str(), 0);
        if (const auto named = named_spares_.extract(spare.get()))
            ::unlink(named.mapped().c_str());
        return is_in_place;
    }

private:
    /// How many of the readable paths, from the first on, need no more than a rule.
    static std::size_t plain_system_paths(const plan& wanted) {
        const auto& system = system_paths();
        const bool is_plain = !is_strict(wanted.asked.chosen) && !wanted.opens_files() &&
                              wanted.readable.size() >= system.size() &&
                              std::ranges::equal(system, std::span(wanted.readable).first(system.size()), {},
                                                 &fs::path::native, &fs::path::native);
        return is_plain ? system.size() : 0;
    }

    void allow(const fs::path& path, std::uint64_t rights, bool is_exact) {
        rules_.allow(path, rights, is_exact);
        if (const auto status = plan_.opens_files() ? status_of(path) : std::nullopt;
            status && !(is_exact && is_link(path)))
            ruled_.insert({status->st_dev, status->st_ino});
    }

    void allow_reading(const fs::path& path) {
        const bool is_exact = includes(plan_.link_free, path);
        if (path == plan_.asked.project && plan_.asked.granted.hides_credentials)
            allow_only_programs(path);
        else if (path != plan_.asked.project || !plan_.asked.is_outside_project())
            allow_around(is_exact || plan_.unreadable.empty() ? path : real_path(path).value_or(path),
                         is_exact);
    }

    void allow_around(const fs::path& path, bool is_exact) {
        const auto& withheld = plan_.unreadable;
        if (std::ranges::none_of(withheld, [&](const fs::path& inner) { return is_within(inner, path); }))
            return allow(path, landlock::reading, is_exact);
        if (includes(withheld, path))
            return;
        rules_.allow(path, landlock::read_dir, true);
        for (const auto& entry : visible_entries_of(path))
            if (!plan_.hides_as_draft(entry) || is_folder(entry))
                allow_around(entry, true);
    }

    /// A credential may appear in any folder of the project, so none but those of packages gets a rule.
    void allow_only_programs(const fs::path& project) {
        rules_.allow(project, landlock::read_dir, true);
        walk_tree(project, {[&](const fs::path& path, entry_kind kind, int folder) {
                      const auto name = path.filename().native();
                      if (name == ".git" || includes(plan_.unreadable, path))
                          return next_step::skip;
                      const bool holds_packages = kind == entry_kind::folder && is_package_folder(name);
                      struct stat status {};
                      if (holds_packages ||
                          (kind == entry_kind::file &&
                           ::fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                           (status.st_mode & 0111) != 0 &&
                           !secrets::is_credential_path(path.native().substr(project.size() + 1))))
                          allow_around(path, true);
                      return holds_packages ? next_step::skip : next_step::enter;
                  }});
    }

    /// So that /dev/stdout can be opened when it is a file or a terminal. Landlock has no rules for pipes and
    /// needs none.
    void allow_streams() const {
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
            struct stat status {};
            if (::fstat(stream, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISCHR(status.st_mode)))
                continue;
            const int mode = ::fcntl(stream, F_GETFL) & O_ACCMODE;
            rules_.allow(stream, landlock::ioctl_dev | (mode != O_WRONLY ? landlock::read_file : 0) |
                                     (mode != O_RDONLY ? landlock::write_file | landlock::truncate : 0));
        }
    }

    /// Nameless, or in the private folder where the file system cannot do that, as Docker's before
    /// Linux 6.10.
    void make_spares() {
        constexpr std::size_t count = 64;
        if (plan_.asked.granted.is_read_only ||
            (plan_.asked.is_outside_project() && !plan_.asked.granted.allows_new_settings))
            return;
        while (spares_.size() < count) {
            descriptor spare(::open(plan_.asked.project.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
            if (const auto name = plan_.private_folder / concat("spare", spares_.size()); !spare) {
                spare = descriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
                named_spares_[spare.get()] = name;
            }
            struct stat status {};
            if (!spare || ::fstat(spare.get(), &status) != 0 || !rules_.allow(spare.get(), landlock::reading))
                return;
            ruled_.insert({status.st_dev, status.st_ino});
            spares_.push_back(std::move(spare));
        }
    }

    const plan& plan_;
    const ruleset& rules_;
    std::set<std::pair<dev_t, ino_t>>
        ruled_; ///< Landlock holds these inodes, so no other gets their numbers.
    std::vector<descriptor> spares_;
    std::map<int, fs::path> named_spares_;
};

} // namespace cruft::sandbox::kernel
