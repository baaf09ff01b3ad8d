#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/write.hpp>

namespace cruft::shim {

enum class action { create, update, remove, remove_folder };

constexpr auto names_of(action) {
    return name_list("create", "update", "remove", "remove-folder");
}

/// One step of a plan. `--dry-run` prints the steps that a real run applies.
struct change {
    action what;
    fs::path path;
    std::string purpose;
    std::string content{};
    mode_t mode = 0666;
    bool takes_contents = false; ///< For a folder of cruft's own that is removed.

    static void fields(auto& self, auto field) {
        field("action", self.what);
        field("path", self.path);
        field("purpose", self.purpose);
    }
};

using plan = std::vector<change>;

/// Adds what makes the file hold `content`, or be gone, and clears away what a killed run left beside it.
inline void plan_file(plan& steps, const fs::path& path, const std::optional<std::string>& content,
                      const std::string& purpose, mode_t mode = 0666) {
    for (const auto& draft : draft_file::abandoned(path))
        steps.push_back({action::remove, draft, "left by an interrupted run"});
    const auto present = read_if_present(path);
    if (present && !content)
        steps.push_back({action::remove, link_target(path), purpose});
    else if (content && (present != content || ((mode & S_IXUSR) != 0 && ::access(path.c_str(), X_OK) != 0)))
        steps.push_back({present ? action::update : action::create, path, purpose, *content, mode});
}

/// Adds the removal of a folder, if the steps so far leave it empty.
inline void plan_folder_removal(plan& steps, const fs::path& folder) {
    const auto goes = [&](const fs::path& entry) {
        return std::ranges::any_of(
            steps, [&](const change& step) { return step.path == entry && step.what >= action::remove; });
    };
    if (is_folder(folder) && !is_link(folder) && std::ranges::all_of(entries_of(folder), goes))
        steps.push_back({action::remove_folder, folder, "empty"});
}

/// Fails before anything has changed if a step is sure to fail.
inline void check_writable(const plan& steps) {
    for (const auto& step : steps) {
        const auto file = link_target(step.path);
        // Root could write to a read-only profile, but its owner has said not to.
        const auto status = step.what == action::update ? status_of(file) : std::nullopt;
        if (status && ((status->st_mode & 0222) == 0 || ::access(file.c_str(), W_OK) != 0))
            throw error(failure::cannot_write, step.path,
                        " is not writable, so nothing was changed; make it writable",
                        " or name another profile in CRUFT_WRAP_PROFILE");
        auto folder = file.parent_path();
        while (!status_of(folder))
            folder = folder.parent_path();
        if (!is_folder(folder) || ::access(folder.c_str(), W_OK) != 0)
            throw error(failure::cannot_write, "cannot change ", step.path, ": ", folder,
                        " is not a writable folder, so nothing was changed");
    }
}

namespace detail {

/// Replacing a file would part it from its other hard links, which some people use for their dotfiles.
inline void overwrite_in_place(const fs::path& path, std::string_view content) {
    const auto old = read_file(path);
    const descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    const auto put = [&](std::string_view text) {
        return ::lseek(file.get(), 0, SEEK_SET) == 0 && write_all(file.get(), text) &&
               ::ftruncate(file.get(), static_cast<off_t>(text.size())) == 0;
    };
    if (file && put(content))
        return;
    // The old text needs no more room than it had.
    const int cause = errno;
    throw error(failure::cannot_write, "cannot write ", path, ": ", describe_errno(cause),
                file && !put(old) ? "; it may be left incomplete" : "");
}

inline void write(const change& step) {
    make_folders(link_target(step.path).parent_path());
    const auto status = status_of(step.path);
    if (status && status->st_nlink > 1)
        overwrite_in_place(step.path, step.content);
    else
        write_file(step.path, step.content, step.mode);
    if (status && (step.mode & S_IXUSR) != 0)
        fs::permissions(step.path, fs::add_perms | fs::owner_exe);
}

} // namespace detail

inline void apply(const plan& steps) {
    for (const auto& step : steps) {
        if (step.what == action::remove)
            remove_file(step.path);
        else if (step.what != action::remove_folder)
            detail::write(step);
        else if (step.takes_contents)
            remove_tree(step.path);
        else if (::rmdir(step.path.c_str()) != 0)
            throw_errno(failure::cannot_write, "cannot remove ", step.path);
    }
}

} // namespace cruft::shim
