#pragma once

#include <cruft/core/environment.hpp>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

namespace cruft::process {

inline bool is_executable(const fs::path& path) {
    return ::access(path.c_str(), X_OK) == 0 && is_file(path);
}

/// The folders of PATH, in which an empty one is the working directory.
inline std::vector<fs::path> search_path() {
    const char* path = std::getenv("PATH");
    std::vector<fs::path> folders;
    if (path == nullptr)
        path = "/bin:/usr/bin";
    for (const auto folder : split(path, ':'))
        folders.emplace_back(folder.empty() ? "." : std::string(folder));
    return folders;
}

/// The first executable of that name that `accept` takes.
template <class Predicate>
std::optional<fs::path> find_in(const std::vector<fs::path>& folders, const std::string& name,
                                Predicate accept) {
    for (const auto& folder : folders)
        if (auto candidate = folder / name; is_executable(candidate) && accept(candidate))
            return candidate;
    return std::nullopt;
}

inline std::optional<fs::path> find_on_path(const std::string& name) {
    return find_in(search_path(), name, [](const fs::path&) { return true; });
}

inline fs::path own_binary() {
#ifdef __APPLE__
    std::array<char, 4096> path{};
    auto size = static_cast<std::uint32_t>(path.size());
    if (_NSGetExecutablePath(path.data(), &size) != 0)
        throw error(failure::internal, "cannot find this program's own path");
    return fs::canonical(path.data());
#else
    return fs::read_symlink("/proc/self/exe");
#endif
}

/// The shared libraries that this program has loaded.
inline std::vector<fs::path> own_libraries() {
    std::vector<fs::path> paths;
#ifndef __APPLE__
    const auto add = [](dl_phdr_info* library, std::size_t, void* all) {
        if (library->dlpi_name[0] == '/')
            static_cast<std::vector<fs::path>*>(all)->emplace_back(library->dlpi_name);
        return 0;
    };
    ::dl_iterate_phdr(add, &paths);
#endif
    return paths;
}

/// Another cruft tool. Only the folder of this binary is trusted to hold it.
inline fs::path sibling(const std::string& name) {
    auto path = own_binary().parent_path() / name;
    if (!is_executable(path))
        throw error(failure::unavailable, name, " is not installed in ", path.parent_path(),
                    "; install its package");
    return path;
}

} // namespace cruft::process
