#pragma once

#include <cruft/npm/read_bun_lock.hpp>
#include <cruft/npm/read_package_lock.hpp>
#include <cruft/npm/read_pnpm_lock.hpp>
#include <cruft/npm/read_yarn_berry.hpp>

namespace cruft::npm {

inline lockfile read_yarn_lock(std::string text, const std::string& name, const project& owner) {
    const bool is_berry = without_bom(text).starts_with("__metadata:") || contains(text, "\n__metadata:");
    return (is_berry ? read_yarn_berry : read_yarn_classic)(std::move(text), name, owner);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it has the signature of every reader
inline lockfile refuse_binary_lock(std::string, const std::string& name, const project&) {
    throw error(failure::bad_input, name,
                " is binary; write bun.lock with: bun install --save-text-lockfile --lockfile-only");
}

struct lockfile_kind {
    std::string_view file_name;
    std::string_view manager;
    lockfile (*read)(std::string text, const std::string& name, const project& owner);
};

/// In the order of preference.
inline constexpr auto lockfile_kinds = std::to_array<lockfile_kind>({
    {"npm-shrinkwrap.json", "npm", read_package_lock},
    {"package-lock.json", "npm", read_package_lock},
    {"pnpm-lock.yaml", "pnpm", read_pnpm_lock},
    {"yarn.lock", "yarn", read_yarn_lock},
    {"bun.lock", "bun", read_bun_lock},
    {"bun.lockb", "bun", refuse_binary_lock},
});

/// The lockfiles that a project has, that of its `packageManager` first.
inline std::vector<lockfile_kind> lockfiles_of(const project& owner) {
    std::vector<lockfile_kind> present;
    for (const auto& kind : lockfile_kinds)
        if (const auto path = owner.root / std::string(kind.file_name); status_of(path) || is_link(path))
            present.push_back(kind);
    std::stable_partition(present.begin(), present.end(), [&](const lockfile_kind& kind) {
        return kind.manager == owner.top().package_manager;
    });
    return present;
}

/// Makes sure that each member of the project has an entry, named as its package.json says.
inline void attach_members(lockfile& lock, const project& owner) {
    entry_keys locals;
    for (package_id id = lock.size(); id-- > 0;)
        if (lock.packages[id].from == source::local)
            locals.set(lock.packages[id].place, id);
    for (const auto& [place, content] : owner.members) {
        const auto known = locals.find(place);
        auto& entry = lock.packages[known ? *known
                                          : lock.add({.name = std::string(after_last(place, "/")),
                                                      .from = source::local,
                                                      .place = place})];
        entry.name = content.name.empty() ? entry.name : content.name;
        entry.version = content.version;
    }
    lock.packages.front().name = owner.name();
}

inline lockfile read_lockfile(const lockfile_kind& kind, const project& owner) {
    const auto path = owner.root / std::string(kind.file_name);
    auto lock = kind.read(read_file(path), path.native(), owner);
    attach_members(lock, owner);
    return lock;
}

} // namespace cruft::npm
