#pragma once

#include <cruft/npm/spec.hpp>

#include <unordered_map>

// The one record type that every lockfile reader gives.
namespace cruft::npm {

enum class lockfile_format { npm, pnpm, yarn_classic, yarn_berry, bun };

constexpr auto names_of(lockfile_format) {
    return name_list("npm", "pnpm", "yarn classic", "yarn berry", "bun");
}

/// What a lockfile says of an entry's install scripts.
enum class script_flag { unknown, absent, present };

/// A position in `lockfile::packages`.
using package_id = std::uint32_t;

struct edge {
    std::string name;
    std::string spec; ///< Empty where the format does not keep it.
    package_id target;
};

struct package {
    std::string name; ///< The real one, whatever alias installs it.
    std::string version;
    source from = source::registry;
    std::string
        place; ///< Its folder relative to the root, where the format tells. Always so for a local one.
    std::string resolved;
    std::string integrity;
    std::uint32_t line = 0;
    script_flag scripts = script_flag::unknown;
    std::optional<package_id> bundled_in;
    bool is_in_archive =
        false; ///< The lockfile says that it is bundled; only `bundled_in` says that npm will agree.
    bool dev = false;
    bool optional = false;
    strings bins; ///< The names of its commands, where the format tells.
    strings os;
    strings cpu;
    std::vector<edge> dependencies;

    release as_release() const { return {name, version}; }
    std::string label() const { return version.empty() ? name : concat(name, '@', version); }

    /// What is the same for two entries exactly if they claim to install the same thing.
    std::string identity() const {
        return from == source::registry ? label()
                                        : concat(label(), ' ', from == source::local ? place : resolved);
    }
};

struct lockfile {
    lockfile_format format = lockfile_format::npm;
    std::string version;
    bool is_known_version = true;
    std::vector<package> packages{package{.from = source::local}}; ///< The project's root comes first.

    strings missing{}; ///< Dependencies of its packages that it has no entry for.

    package_id add(package entry) {
        packages.push_back(std::move(entry));
        return static_cast<package_id>(packages.size() - 1);
    }

    package_id size() const { return static_cast<package_id>(packages.size()); }

    /// Only npm's formats give every package a place.
    bool has_places() const { return format == lockfile_format::npm; }
};

/// A reader's entries by the keys with which its format refers to them.
class entry_keys {
public:
    void set(std::string key, package_id id) { ids_.insert_or_assign(std::move(key), id); }

    std::optional<package_id> find(const std::string& key) const {
        const auto found = ids_.find(key);
        return found == ids_.end() ? std::nullopt : std::optional(found->second);
    }

private:
    std::unordered_map<std::string, package_id> ids_;
};

/// Sets `from` for an entry that has a version and may have an address.
/// Some registries have addresses of their own form, which still hold the name and the version.
inline void classify_by_address(package& entry) {
    if (entry.resolved.empty())
        return;
    entry.from = source_of(entry.resolved);
    if (entry.from != source::tarball || !contains(entry.resolved, "://") ||
        entry.resolved.starts_with("file:"))
        return;
    const auto is_download = [&] {
        const auto path = percent_decoded(split_url(entry.resolved).path);
        return contains(path, concat("/download/", entry.name, '/', entry.version, '/')) &&
               !contains(path, "/.");
    };
    if (release_at(entry.resolved) || is_download())
        entry.from = source::registry;
}

} // namespace cruft::npm
