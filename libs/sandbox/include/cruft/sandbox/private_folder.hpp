#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>

// A run's own home and temporary folder, and what an install script leaves behind.
namespace cruft::sandbox {

/// What is granted in the real home is linked into the private one, where programs will look for it.
inline void make_private_folders(const plan& wanted) {
    const auto home = wanted.private_folder / "home";
    for (const auto& folder : {home, wanted.private_folder / "tmp"})
        if (::mkdir(folder.c_str(), 0700) != 0)
            throw_errno(failure::cannot_write, "cannot create ", folder);
    std::vector<fs::path> linked = wanted.asked.granted.write;
    linked.insert(linked.end(), wanted.asked.granted.read.begin(), wanted.asked.granted.read.end());
    if (includes(wanted.readable, wanted.home / ".tool-versions")) // asdf's
        linked.push_back(wanted.home / ".tool-versions");
    std::erase_if(linked, [&](const fs::path& path) {
        return !is_within(path, wanted.home) || path == wanted.home || is_within(path, wanted.asked.project);
    });
    for (const auto& path : linked) {
        const auto link = home / path.lexically_relative(wanted.home);
        if (std::ranges::any_of(
                linked, [&](const fs::path& other) { return other != path && is_within(path, other); }) ||
            is_link(link))
            continue;
        make_folders(link.parent_path());
        fs::create_symlink(path, link);
    }
    // git refuses another user's repository for fear of what it names, which here would run confined too.
    if (wanted.overrides_permissions && !is_link(home / ".gitconfig"))
        write_file(home / ".gitconfig", "[safe]\ndirectory = *\n");
}

/// A script that downloads into ~/.cache would seem to succeed, and its download would go with the private
/// home.
inline void note_lost_downloads(const plan& wanted, denial_log& log) {
    const auto seen = log.so_far();
    if (wanted.asked.granted.hosts.empty() &&
        std::ranges::count(seen.denied, access::network, &denial::kind) == 0)
        return;
    const auto cache = wanted.private_folder / "home/.cache";
    if (!is_link(cache))
        for (const auto& entry : visible_entries_of(cache))
            if (const auto real = wanted.home / ".cache" / entry.filename();
                !is_link(entry) && is_folder(entry) && entry.filename() != "node-gyp")
                log.add({access::write, real.native(), remedy{"allow-write", concat(real, '/')}});
}

} // namespace cruft::sandbox
