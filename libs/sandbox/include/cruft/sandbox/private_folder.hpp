#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>

// A run's own home and temporary folder, and what an install script leaves behind.
namespace cruft::sandbox {

/// Another run has made a folder of that name since it was chosen.
struct private_folder_taken : std::exception {};

namespace detail {

/// The folder may be one that earlier runs have written, so no link in it is followed.
inline void link_below(const fs::path& top, const fs::path& name, const fs::path& target) {
    auto folder = open_folder_at(AT_FDCWD, top.c_str());
    for (const auto& step : name.parent_path()) {
        ::mkdirat(folder.get(), step.c_str(), 0777);
        folder = open_folder_at(folder.get(), step.c_str());
    }
    const auto last = name.filename();
    if (folder && ::symlinkat(target.c_str(), folder.get(), last.c_str()) != 0 && errno == EEXIST &&
        real_path(top / name) != real_path(target) &&
        cruft::detail::remove_at(folder.get(), last.c_str(), -1, 0))
        std::ignore = ::symlinkat(target.c_str(), folder.get(), last.c_str());
}

/// A name may lie below one of the links that have been made before it.
inline void make_links(const fs::path& private_folder,
                       const std::vector<std::pair<fs::path, fs::path>>& links) {
    for (auto each = links.begin(); each != links.end(); ++each) {
        const auto& [name, target] = *each;
        const auto outer = std::find_if(
            links.begin(), each, [&](const auto& other) { return is_within(each->first, other.first); });
        if (outer == each)
            link_below(private_folder, name, target);
        else if (!is_within(target, outer->second))
            link_below(outer->second, name.lexically_relative(outer->first), target);
    }
}

} // namespace detail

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
        return !is_within(path, wanted.home) || path == wanted.home ||
               (is_within(path, wanted.asked.project) && !wanted.asked.is_outside_project()) ||
               (wanted.asked.everyday && is_within(path, real_path(cache_folder()).value_or("/nonexistent")));
    });
    std::ranges::sort(linked);
    auto links =
        wanted.asked.everyday ? wanted.asked.everyday->links : std::vector<std::pair<fs::path, fs::path>>();
    std::erase_if(links, [](const auto& each) { return !is_folder(each.second); });
    for (const auto& path : linked) {
        const auto name = "home" / path.lexically_relative(wanted.home);
        std::erase_if(links, [&](const auto& each) { return is_within(each.first, name); });
        links.emplace_back(name, path);
    }
    detail::make_links(wanted.private_folder, links);
    if (wanted.asked.everyday)
        return;
    git_settings settings(home, wanted.protection.other_roots);
    // git refuses another user's repository for fear of what it names, which here would run confined too.
    settings.add(wanted.overrides_permissions ? "[safe]\ndirectory = *\n" : "");
    if (wanted.git_rules)
        settings.add_rules(*wanted.git_rules, wanted.variables);
    settings.finish();
}

/// The lasting cache that a path in the private folder stands for.
inline std::optional<fs::path> cache_behind(const plan& wanted, const fs::path& path) {
    if (wanted.asked.everyday && is_within(path, wanted.private_folder))
        for (const auto& [name, cache] : wanted.asked.everyday->links)
            if (path == wanted.private_folder / name)
                return cache;
    return std::nullopt;
}

/// True if `path`, which lies in the open `folder`, stands for a cache, and now leads there.
inline bool link_on_demand(const plan& wanted, const fs::path& path, int folder) {
    const auto cache = cache_behind(wanted, path);
    return cache && (::mkdir(cache->c_str(), 0700) == 0 || errno == EEXIST) &&
           ::symlinkat(cache->c_str(), folder, path.filename().c_str()) == 0;
}

/// A program that clears its cache removes only the link at `path`. The cache is first moved to where no run
/// can change it, and an empty one stays for the runs that have it linked.
inline void clear_cache_behind(const plan& wanted, const fs::path& path) {
    const auto cache = cache_behind(wanted, path);
    if (!cache || real_path(path) != *cache)
        return;
    const fs::path aside = concat(cache->parent_path(), '.', fs::unique_path());
    if (::rename(cache->c_str(), aside.c_str()) != 0)
        return;
    ::mkdir(cache->c_str(), 0700);
    remove_tree(aside);
}

/// A script that downloads into ~/.cache would seem to succeed, and its download would go with the private
/// home.
inline void note_lost_downloads(const plan& wanted, denial_log& log) {
    const auto seen = log.so_far();
    if (wanted.asked.granted.hosts.empty() &&
        std::ranges::count(seen.denied, access::network, &denial::kind) == 0)
        return;
    // Later installs trust what is in these, and a script can do without them.
    const auto is_tools_cache = [](std::string_view name) {
        return is_one_of(name, {"node", "node-gyp"}) ||
               manager_traits::has<&manager_traits::traits::commands>(name);
    };
    const auto cache = wanted.private_folder / "home/.cache";
    if (!is_link(cache))
        for (const auto& entry : visible_entries_of(cache))
            if (const auto real = wanted.home / ".cache" / entry.filename();
                !is_link(entry) && is_folder(entry) && !is_tools_cache(entry.filename().native()))
                log.add({access::write, real.native(), remedy{"allow-write", concat(real, '/')}});
}

} // namespace cruft::sandbox
