#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/managers/yarn_classic/syntax.hpp>
#include <cruft/packages/overrides.hpp>
#include <cruft/packages/range.hpp>

// The yarn.lock of yarn 2 and later. It is YAML, with each entry under the `name@spec` texts that it answers.
namespace cruft::managers::yarn_berry {

namespace detail {

/// A path is relative to the package that asked for it, which `locator` names.
inline fs::path folder_of(std::string_view reference, std::string_view full_reference) {
    constexpr int deepest = 100;
    fs::path folder{std::string(before(after(reference, ":"), "#"))};
    std::string rest(full_reference);
    for (int depth = 0; depth < deepest && contains(rest, "locator="); ++depth) {
        rest = std::string(split_name(percent_decoded(before(after(rest, "locator="), "&"))).second);
        const auto parent = before(rest, "::");
        if (source_of(parent) != source::local)
            break;
        folder = fs::path(std::string(before(after(parent, ":"), "#"))) / folder;
    }
    return fs::path(std::string(without_prefix(folder.native(), "./"))).lexically_normal();
}

/// What follows `::` is a query, whose names may be escaped too.
inline std::string archive_address_in(std::string_view reference, const document_node& item) {
    strings found;
    for (const auto parameter : split(after(reference, "::"), '&'))
        if (percent_decoded(before(parameter, "=")) == "__archiveUrl")
            found.push_back(percent_decoded(after(parameter, "=")));
    if (found.size() > 1)
        item.reject("this entry has more than one __archiveUrl");
    return found.empty() ? "" : found.front();
}

inline package read_entry(const document_node& item) {
    const auto [outer_name, full_reference] = split_name(item.required("resolution").text());
    std::string name(outer_name), reference(before(full_reference, "::"));
    // A patched package is the package that it patches, also under an alias: `patch:name@npm%3A1.0.0#file`.
    while (reference.starts_with("patch:")) {
        const auto patched = percent_decoded(before(after(reference, ":"), "#"));
        std::tie(name, reference) = split_name(patched);
    }
    const bool is_conditional = static_cast<bool>(item["conditions"]);
    package entry{.name = name,
                  .version = item["version"].string(),
                  .origin = source_of(before(reference, "::")),
                  .integrity = item["checksum"].string(),
                  .line = item.line(),
                  .needs_integrity =
                      !is_conditional, // yarn keeps none for a package that is not for every platform.
                  .optional = is_conditional,
                  .is_conditional = is_conditional};
    if (reference.starts_with("npm:")) {
        entry.version = before(after(reference, ":"), "::");
        entry.resolved =
            archive_address_in(full_reference.starts_with("patch:") ? reference : full_reference, item);
    } else if (entry.origin == source::local) {
        entry.folder = folder_of(reference, full_reference).native();
        entry.version.clear();
    } else {
        entry.resolved = reference;
    }
    return entry;
}

class lockfile_reader {
public:
    explicit lockfile_reader(const packages::project& project)
        : project_(project), overrides_(project, lock_.format) {}

    lockfile read(const document_node& root) {
        lock_.version = root["__metadata"].required("version").string();
        lock_.is_known_version = is_one_of(lock_.version, {"4", "5", "6", "7", "8", "9", "10"});
        for (const document_node item : repeated_members(root))
            lock_.repeated.push_back({std::string(item.key()), item.line()});
        std::vector<std::pair<package_id, document_node>> entries;
        for (const document_node item : root.members())
            if (item.key() != "__metadata")
                entries.emplace_back(add_entry(item), item);
        for (const auto& [by, item] : entries) {
            // What a workspace wants is compared with its package.json.
            const bool is_workspace = contains(item["resolution"].text(), "@workspace:");
            for (const document_node wanted : item["dependencies"].members()) {
                if (const auto target =
                        find(std::string(wanted.key()), project_.spec_of(wanted.key(), wanted.text())))
                    lock_.packages[by].dependencies.push_back(
                        {std::string(wanted.key()), wanted.string(), *target});
                else if (!is_workspace)
                    lock_.missing.push_back({concat(wanted.key(), '@', wanted.text()), by});
            }
        }
        return std::move(lock_);
    }

private:
    package_id add_entry(const document_node& item) {
        const bool is_root = item.required("resolution").text().ends_with("@workspace:.");
        const auto id = is_root ? root_id : lock_.add(read_entry(item));
        for (const auto& descriptor : yarn_classic::descriptors_of(item)) {
            by_descriptor_.set(std::string(before(descriptor, "::")), id);
            by_name_.set(std::string(split_name(descriptor).first), id);
        }
        return id;
    }

    /// A resolution replaces the range, and yarn writes a spec that is no range in a form of its own.
    std::optional<package_id> find(const std::string& name, const std::string& spec) const {
        for (const char* protocol : {"", "npm:"})
            if (const auto found = by_descriptor_.find(concat(name, '@', protocol, spec)))
                return found;
        const bool is_range = range::parse(wanted_package{name, spec}.real().spec).has_value();
        return overrides_.replaces(name) || !is_range ? by_name_.find(name) : std::nullopt;
    }

    const packages::project& project_;
    lockfile lock_{.format = {.name = "yarn berry",
                              .overrides = {override_field::resolutions},
                              .obeys_extensions = true}};
    override_table overrides_;
    entry_keys by_descriptor_, by_name_;
};

} // namespace detail

inline lockfile read_lockfile(std::string text, const std::string& file, const packages::project& project) {
    return detail::lockfile_reader(project).read(first_document(parse_yaml(std::move(text), file)));
}

} // namespace cruft::managers::yarn_berry
