#pragma once

#include <cruft/core/json/record.hpp>
#include <cruft/git/obeyed_files.hpp>
#include <cruft/sandbox/protection/git_folder.hpp>
#include <cruft/secrets/settings.hpp>

// What tells a project from another that later takes its path. Confined code can change none of it.
namespace cruft::locked {

/// The time at which a folder was made, or where the disk does not keep that, its inode's number.
inline std::string birth_of(const fs::path& folder) {
#ifdef __APPLE__
    struct stat status {};
    ::stat(folder.c_str(), &status);
    return concat(status.st_birthtimespec.tv_sec, '.', status.st_birthtimespec.tv_nsec);
#else
    struct statx status {};
    ::statx(AT_FDCWD, folder.c_str(), 0, STATX_INO | STATX_BTIME, &status);
    return status.stx_btime.tv_sec == 0 ? concat(status.stx_ino)
                                        : concat(status.stx_btime.tv_sec, '.', status.stx_btime.tv_nsec);
#endif
}

/// The address that the repository in this very folder was cloned from, unless confined code made it.
inline std::optional<std::string> origin_of(const fs::path& project) {
    auto folder = git::path_named_in(project / ".git", "gitdir:").value_or(project / ".git");
    folder = git::path_named_in(folder / "commondir").value_or(folder);
    const auto config = read_head(folder / "config", 1U << 20);
    if (config.starts_with(sandbox::made_in_sandbox))
        return std::nullopt;
    for (const auto& each : git::parse_config(config).settings)
        if (each.kind() == "remote.url" && each.subsection == "origin")
            return secrets::without_url_logins(each.value);
    return std::nullopt;
}

struct project_identity {
    std::string birth{};
    std::optional<std::string> origin{}; ///< So that a new clone or a restored backup is the same project.

    static project_identity of(const fs::path& project) { return {birth_of(project), origin_of(project)}; }

    bool is_of(const fs::path& project) const {
        return birth == birth_of(project) || (origin && origin == origin_of(project));
    }

    bool operator==(const project_identity&) const = default;

    static constexpr bool allows_missing_fields = true;

    static void fields(auto& self, auto field) {
        field("birth", self.birth);
        field("origin", omitted_if_absent{self.origin});
    }
};

/// The start of the key of each project that has had this path.
inline std::string key_of_path(const fs::path& project) {
    return concat(project.filename().native().substr(0, 40), '-', std::hash<std::string>()(project.native()),
                  '-');
}

/// A name for what cruft keeps of one project.
inline std::string key_of(const fs::path& project) {
    return key_of_path(project) + birth_of(project);
}

} // namespace cruft::locked
