#pragma once

#include <cruft/packages/manifest.hpp>
#include <cruft/packages/platform.hpp>

#include <map>
#include <unordered_map>

// The one record that every lockfile reader gives. A reader drops nothing: a dependency without an entry goes
// into `missing`, a key that comes twice into `repeated`, and what it cannot read is an error.
namespace cruft::packages {

/// What a lockfile says of an entry's install scripts.
enum class script_flag { unknown, absent, present };

/// Where cruft learnt of a package.
enum class listed_in {
    lockfile,
    manifest,     ///< package.json wants it, and the lockfile lacks it.
    node_modules, ///< It came in the archive of another package, of which the lockfile says nothing.
};

/// A position in `lockfile::packages`.
using package_id = std::uint32_t;
inline constexpr package_id root_id = 0;

/// One package's dependency on another.
struct edge {
    std::string name;
    std::string spec; ///< Empty where the format does not keep it.
    package_id target;
    dependency_kind level = dependency_kind::required;
};

struct package {
    std::string name; ///< The real one, whatever alias installs it.
    std::string version;
    source origin = source::registry; ///< By the spec that asked for it, whatever `resolved` looks like.
    std::string folder; ///< Relative to the root, where the format tells. It always does for a local package.
    std::string resolved;
    std::string integrity;
    std::uint32_t line = 0;
    script_flag scripts = script_flag::unknown;
    listed_in listing = listed_in::lockfile;
    std::optional<package_id> bundled_in;
    bool claims_bundled =
        false; ///< The lockfile calls it bundled; only `bundled_in` says that the manager agrees.
    bool has_unlisted_bundle =
        false;                   ///< Its archive holds packages whose versions the lockfile does not give.
    bool needs_integrity = true; ///< False where the format keeps no hash for such an entry.
    bool is_part_of_manager = false; ///< The manager keeps it apart, and runs none of its scripts.
    bool is_copied = false; ///< A local folder that the lockfile has copied, whatever spec asked for it.
    bool dev = false;
    bool optional = false;
    bool is_conditional =
        false; ///< It is optional and, for all that the format tells, only for some platforms.
    bool has_script_texts = false; ///< The entry spells scripts out, as no manager writes it.
    strings bins;                  ///< The names of its commands, where the format tells.
    supported_platforms platforms;
    std::vector<edge> dependencies;

    release as_release() const { return {name, version}; }
    std::string label() const { return version.empty() ? name : concat(name, '@', version); }

    /// A local package's own folder, relative to the root, even if it is installed as a copy.
    std::string source_folder() const {
        return resolved.empty() ? folder : std::string(without_prefix(resolved, "file:"));
    }

    /// What is the same for two entries exactly if they claim to install the same thing.
    std::string identity() const {
        if (origin == source::registry)
            return label();
        return concat(label(), ' ', origin == source::local ? folder : resolved);
    }
};

/// What the users of a lockfile need to know of its format.
struct lockfile_format {
    std::string name;
    std::vector<override_field> overrides{}; ///< Those that its manager obeys.
    bool has_folders = false;                ///< It says where each package is installed.
    bool hoists_commands = false;            ///< Every package's commands are linked at the top.
    bool holds_to_ranges = false; ///< Its manager does not keep an entry that is outside the range asked for.
    bool installs_peers = false;  ///< Its manager adds a peer that nothing provides.
    bool obeys_extensions = false;  ///< Its manager reads `packageExtensions`.
    bool records_overrides = false; ///< Its reader compares those with the project's.
    bool overrides_aliases = true;  ///< An override replaces a dependency that is an `npm:` alias too.
};

enum class absence {
    lost,         ///< The manager would have to find a version.
    out_of_range, ///< Likewise, though there is an entry of that name.
    left_out,     ///< It is optional, and the manager installs without it.
    unmet_peer,   ///< Whether the manager would add it depends on its settings.
};

constexpr absence absence_of(dependency_kind level) {
    if (level == dependency_kind::peer)
        return absence::unmet_peer;
    return level == dependency_kind::optional ? absence::left_out : absence::lost;
}

struct missing_entry {
    std::string name;
    package_id wanted_by;
    absence kind = absence::lost;
};

struct repeated_key {
    std::string key;
    std::uint32_t line;
};

struct lockfile {
    lockfile_format format{};
    std::string version{};
    bool is_known_version = true;
    std::vector<package> packages{package{.origin = source::local}}; ///< The project's root comes first.
    std::vector<missing_entry> missing{};
    std::vector<repeated_key> repeated{};
    strings doubts{}; ///< Other reasons for which the manager would not install just these entries.

    /// By folder, the specs of each manifest that the manager reads again and prefers to its lockfile.
    std::map<std::string, strings> manifest_specs{};

    package_id add(package entry) {
        packages.push_back(std::move(entry));
        return static_cast<package_id>(packages.size() - 1);
    }
    package_id size() const { return static_cast<package_id>(packages.size()); }
};

/// A reader's entries by the keys with which its format refers to them.
class entry_keys {
public:
    void reserve(std::size_t count) { ids_.reserve(count); }

    /// False if the key had an entry, which this one replaces.
    bool set(std::string key, package_id id) { return ids_.insert_or_assign(std::move(key), id).second; }

    std::optional<package_id> find(const std::string& key) const {
        const auto found = ids_.find(key);
        return found == ids_.end() ? std::nullopt : std::optional(found->second);
    }

private:
    std::unordered_map<std::string, package_id> ids_;
};

inline strings specs_in(const manifest& content) {
    strings specs;
    for (const auto& each : content.dependencies)
        specs.push_back(each.wanted.spec);
    for (const auto& each : content.overrides)
        specs.push_back(each.wanted.spec);
    return specs;
}

/// What an entry in a lockfile's field of dependencies is needed as.
inline dependency_kind kind_of_field(std::string_view field) {
    if (field == "peerDependencies")
        return dependency_kind::peer;
    return field == "optionalDependencies" ? dependency_kind::optional : dependency_kind::required;
}

} // namespace cruft::packages
