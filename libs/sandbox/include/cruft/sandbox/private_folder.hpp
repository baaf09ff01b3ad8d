#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/file_rules.hpp>

// A run's own home and temporary folder, and what an install script leaves behind.
namespace cruft::sandbox {

/// What is granted in the real home is linked into the private one, where programs will look for it.
inline void make_private_folders(const plan& wanted) {
    const auto home = wanted.private_folder / "home";
    for (const auto& folder : {wanted.private_folder, home, wanted.private_folder / "tmp"})
        if (::mkdir(folder.c_str(), 0700) != 0)
            throw_errno(failure::no_sandbox, "cannot create ", folder);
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
}

/// A script that downloads into ~/.cache would seem to succeed, and its download would go with the private
/// home.
inline void note_lost_downloads(const plan& wanted, denial_log& log) {
    const auto seen = log.so_far();
    if (wanted.asked.granted.hosts.empty() &&
        std::ranges::count(seen.denied, access::network, &denial::kind) == 0)
        return;
    const auto cache = wanted.private_folder / "home/.cache";
    for (const auto& entry : is_link(cache) ? std::vector<fs::path>() : entries_of(cache))
        if (const auto real = wanted.home / ".cache" / entry.filename();
            !is_link(entry) && is_folder(entry) && entry.filename() != "node-gyp")
            log.add({access::write, real.native(), remedy{"allow-write", concat(real, '/')}});
}

/// Outside the sandbox, npm goes on to make a package's commands executable and the user's tools read its
/// files, and both follow links. A new one may lead to other packages or to an ordinary program, and nowhere
/// else.
inline void remove_links_out(const plan& wanted, const file_rules& rules, instant since, denial_log& log) {
    constexpr std::chrono::milliseconds clock_tick(10);
    boost::system::error_code skipped;
    std::vector<fs::path> links;
    for (fs::recursive_directory_iterator
             at(wanted.asked.package, fs::directory_options::skip_permission_denied, skipped),
         end;
         at != end; at.increment(skipped))
        if (struct stat status{};
            ::lstat(at->path().c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
            std::chrono::nanoseconds(change_time_of(status)) >= since.time_since_epoch() - clock_tick)
            links.push_back(at->path());
    for (const auto& link : links) {
        const auto target =
            real_path(link).value_or(normal_path(fs::read_symlink(link, skipped), link.parent_path()));
        const auto status = status_of(target);
        const bool is_program = status && (status->st_mode & 0177777) == (S_IFREG | 0755);
        if (rules.may_write(target) ||
            (rules.may_read(target) && (is_program || contains(target.native(), "/node_modules/"))))
            continue;
        log.add({access::write, concat("a link to ", target), std::nullopt,
                 secrets::is_credential_path(target.native())});
        ::chmod(link.parent_path().c_str(), 0755);
        ::unlink(link.c_str());
    }
}

} // namespace cruft::sandbox
