#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/protection/git_folder.hpp>

#include <map>

namespace cruft::sandbox {

/// The user's git ends a rebase by writing the ref that `head-name` names. git writes that file in place, so
/// it can only be checked when the run ends.
class rebase_watch {
public:
    void before_change(const fs::path& path) {
        if (!lowercase(path.native()).ends_with("/rebase-merge/head-name"))
            return;
        std::erase_if(folders_, [](const auto& each) { return status_of_folder(each.second).st_nlink == 0; });
        auto folder = open_for_listing(path.parent_path());
        if (!folder)
            throw_errno(failure::cannot_write, "cannot watch ", path);
        const auto inode = status_of_folder(folder).st_ino;
        folders_[inode] = std::move(folder);
    }

    /// Says what it has undone.
    strings settle() {
        constexpr std::string_view no_branch = "detached HEAD";
        strings undone;
        for (const auto& [inode, folder] : std::exchange(folders_, {})) {
            const auto held = concat("/proc/self/fd/", folder.get());
            ::fchmod(folder.get(), (status_of_folder(folder).st_mode & 07777) | S_IRWXU);
            const auto file = fs::path(held) / "head-name";
            const auto text = read_head(file, 1U << 16);
            if (const auto name = without_suffix(text, "\n");
                name == no_branch || detail::is_branch_name(name))
                continue;
            if (::unlinkat(folder.get(), "head-name", 0) == 0) {
                undone.push_back(concat("the branch of the rebase in ", real_path(held).value_or(held)));
                write_all(descriptor(::openat(folder.get(), "head-name",
                                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))
                              .get(),
                          no_branch);
            }
        }
        return undone;
    }

private:
    static struct stat status_of_folder(const descriptor& folder) {
        struct stat status {};
        ::fstat(folder.get(), &status);
        return status;
    }

    std::map<ino_t, descriptor> folders_; ///< Held open, since a repository can be moved.
};

} // namespace cruft::sandbox
