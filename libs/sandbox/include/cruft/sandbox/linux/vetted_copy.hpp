#pragma once

#include <cruft/sandbox/linux/placing.hpp>
#include <cruft/sandbox/linux/write_guard.hpp>

namespace cruft::sandbox::kernel {

/// Carries out a rename onto one of git's files whose content must pass a check.
class vetted_copier {
public:
    vetted_copier(const plan& wanted, const file_rules& rules, write_guard& guard)
        : plan_(wanted), rules_(rules), guard_(guard) {}

    /// A copy, since the program may still have its own file open. The draft's name is protected.
    int put(const named_entry& from, const named_entry& to, content_check check) {
        const descriptor source(
            ::openat(from.folder.get(), from.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        const bool had_tokens = rules_.is_redacted(to.path),
                   is_users = had_tokens || check == content_check::users_config;
        const auto old =
            is_users || check == content_check::packed_refs ? read_if_present(to.path).value_or("") : "";
        const auto given = source ? read_all(source.get(), from.name) : "";
        const auto whole = had_tokens ? secrets::with_tokens_of(old, given) : given;
        auto text =
            source && whole && check != content_check::reftable ? vetted(check, *whole, old) : std::nullopt;
        if (check == content_check::reftable && is_inert_reftable(given, to.path.parent_path()))
            text = given;
        if (!text || (check == content_check::index && adds_submodule(given, to.path.parent_path())) ||
            (check == content_check::new_config &&
             !std::ranges::all_of(local_remotes_in(given),
                                  [&](const fs::path& place) { return is_inert_remote(place); }))) {
            guard_.note_refusal(to.path, to.path);
            return errno = EACCES, -1;
        }
        const auto draft = new_draft_name();
        const descriptor copy(
            ::openat(to.folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        // git compares the index's time with those of the files. The user's config keeps its mode.
        struct stat status {};
        ::fstat(source.get(), &status);
        const std::array times{status.st_atim, status.st_mtim};
        if (copy && write_all(copy.get(), *text) && ::futimens(copy.get(), times.data()) == 0 &&
            ::fchmod(copy.get(), (is_users ? to.status().value_or(status) : status).st_mode & 0666) == 0)
            return replace_with(draft, from, to, 0);
        const int cause = errno;
        ::unlinkat(to.folder.get(), draft.c_str(), 0);
        return errno = cause, -1;
    }

private:
    /// Any other place could hold what this or another run has made, or what a manager has unpacked in its
    /// cache.
    bool is_inert_remote(const fs::path& place) const {
        const auto real = real_path(place).value_or(place);
        if (!place.is_absolute() || lies_among_packages(lowercase(place.native())) ||
            is_within_any(place, {"/proc", "/dev"}))
            return false;
        return place == plan_.asked.project ||
               (is_folder(place) && is_within_any(real, plan_.asked.granted.read) &&
                !is_within_any(place, plan_.writable) && !is_within_any(real, plan_.writable));
    }

    const plan& plan_;
    const file_rules& rules_;
    write_guard& guard_;
};

} // namespace cruft::sandbox::kernel
