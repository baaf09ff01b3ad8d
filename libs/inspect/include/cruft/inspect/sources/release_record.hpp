#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/inspect/archive/entry_points.hpp>
#include <cruft/packages/integrity.hpp>
#include <cruft/packages/platform.hpp>
#include <cruft/packages/range.hpp>

// What a registry's document says of a package's releases. Read `read_package_record` first.
namespace cruft::inspect {

using packages::release;

struct wanted_dependency {
    std::string name;
    std::string spec;
    bool is_optional = false;
    bool is_peer = false;

    bool operator==(const wanted_dependency&) const = default;

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("spec", self.spec);
        field("optional", self.is_optional);
        field("peer", self.is_peer);
    }
};

inline std::vector<wanted_dependency> wanted_by(const std::vector<packages::declared_dependency>& declared) {
    std::vector<wanted_dependency> wanted;
    for (const auto& each : declared)
        wanted.push_back({each.wanted.name, each.wanted.spec,
                          each.level == packages::dependency_kind::optional,
                          each.level == packages::dependency_kind::peer});
    return wanted;
}

struct release_record {
    std::string address{};
    std::string integrity{};
    std::vector<wanted_dependency> dependencies{};
    bool suits_this_machine = true;

    // Only the full document has these.
    bool is_full = false;
    packages::script_map scripts{}; ///< A manager may run these, whatever the archive says.
    std::string published{};
    std::string publisher{};
    bool claims_provenance = false; ///< Its signature is not checked.
    bool has_new_publisher = false;
    std::string last_with_provenance{}; ///< If this one has none, and an earlier one had.

    static void fields(auto& self, auto field) {
        field("address", self.address);
        field("integrity", self.integrity);
        field("dependencies", self.dependencies);
        field("suits", self.suits_this_machine);
        field("full", self.is_full);
        field("scripts", self.scripts);
        field("published", self.published);
        field("publisher", self.publisher);
        field("provenance", self.claims_provenance);
        field("new_publisher", self.has_new_publisher);
        field("last_with_provenance", self.last_with_provenance);
    }
};

struct package_record {
    std::map<packages::version, std::string> versions{}; ///< Each as the registry spells it.
    std::map<std::string, release_record> releases{};
    std::map<std::string, std::string> tags{};
    bool is_full = false;

    /// What a manager would take for a version, a range or a tag.
    std::optional<std::string> version_for(std::string_view spec) const {
        const auto tagged = tags.find(spec.empty() ? "latest" : std::string(spec));
        if (const auto exact = tagged != tags.end() ? tagged->second : std::string(spec);
            releases.contains(exact))
            return exact;
        const auto range = packages::range::parse(spec);
        const auto latest =
            tags.contains("latest") ? packages::version::parse(tags.at("latest")) : std::nullopt;
        if (range && latest && versions.contains(*latest) && range->admits(*latest))
            return versions.at(*latest);
        for (auto each = versions.rbegin(); range && each != versions.rend(); ++each)
            if (range->admits(each->first))
                return each->second;
        return std::nullopt;
    }

    /// The highest below a version that was published by that time. A prerelease counts only below another.
    std::optional<std::string> version_before(std::string_view text,
                                              std::optional<instant> limit = {}) const {
        const auto own = packages::version::parse(text);
        for (auto each = std::reverse_iterator(own ? versions.lower_bound(*own) : versions.begin());
             each != versions.rend(); ++each) {
            const auto time = parse_instant(releases.at(each->second).published);
            if ((each->first.prerelease.empty() || !own.value().prerelease.empty()) &&
                (!limit || (time && *time <= *limit)))
                return each->second;
        }
        return std::nullopt;
    }
};

namespace detail {

inline strings platform_list(const document_node& field) {
    strings list;
    add_targets(field, list);
    return list;
}

inline release_record read_release(const document_node& entry) {
    const document_node files = packages::object_or_null(entry["dist"]);
    const packages::supported_platforms platforms{platform_list(entry["os"]), platform_list(entry["cpu"]),
                                                  platform_list(entry["libc"])};
    release_record found{
        .address = std::string(files["tarball"].text_if_string()),
        .integrity = std::string(packages::strongest_hash(
            concat(files["integrity"].text_if_string(), ' ',
                   packages::integrity_of_shasum(files["shasum"].text_if_string())))),
        .dependencies = wanted_by(installed_dependencies(entry)),
        .suits_this_machine = platforms.admits(packages::this_platform()),
        .publisher = std::string(packages::object_or_null(entry["_npmUser"])["name"].text_if_string()),
        .claims_provenance =
            static_cast<bool>(packages::object_or_null(files["attestations"])["provenance"])};
    found.scripts = packages::read_scripts(entry);
    std::erase_if(found.scripts, [](const auto& script) {
        return !packages::is_install_event(script.first, packages::role::dependency);
    });
    // Those come in its own archive.
    const auto bundled =
        platform_list(entry[entry["bundleDependencies"] ? "bundleDependencies" : "bundledDependencies"]);
    std::erase_if(found.dependencies,
                  [&](const wanted_dependency& each) { return includes(bundled, each.name); });
    return found;
}

/// In the order of publication. A move to publishing from CI brings a new publisher and provenance at once.
inline void compare_with_earlier(package_record& package) {
    std::vector<std::pair<std::string, release_record*>> in_order;
    for (const auto& entry : package.versions)
        in_order.emplace_back(entry.second, &package.releases.at(entry.second));
    std::ranges::stable_sort(in_order, {},
                             [](const auto& each) -> const std::string& { return each.second->published; });
    std::set<std::string> publishers;
    std::string last_with_provenance;
    for (const auto& [version, each] : in_order) {
        each->has_new_publisher = !each->publisher.empty() && !publishers.empty() &&
                                  !publishers.contains(each->publisher) && !each->claims_provenance;
        if (!each->publisher.empty())
            publishers.insert(each->publisher);
        if (each->claims_provenance)
            last_with_provenance = version;
        else
            each->last_with_provenance = last_with_provenance;
    }
}

} // namespace detail

inline package_record read_package_record(const document_node& root, bool is_full) {
    package_record found{.is_full = is_full};
    for (const document_node entry : packages::object_or_null(root["versions"]).members())
        if (const auto number = packages::version::parse(entry.key());
            number && entry.is(node_kind::object)) {
            found.versions[*number] = entry.key();
            (found.releases[std::string(entry.key())] = detail::read_release(entry)).is_full = is_full;
        }
    for (const document_node time : packages::object_or_null(root["time"]).members())
        if (const auto each = found.releases.find(std::string(time.key())); each != found.releases.end())
            each->second.published = time.text_if_string();
    for (const document_node tag : packages::object_or_null(root["dist-tags"]).members())
        found.tags[std::string(tag.key())] = tag.text_if_string();
    detail::compare_with_earlier(found);
    return found;
}

} // namespace cruft::inspect
