#pragma once

#include <cruft/npm/read_yarn_classic.hpp>

// The yarn.lock of yarn 2 and later.
namespace cruft::npm {

namespace detail {

inline package read_yarn_berry_entry(const node& item) {
    const auto [name, full_reference] = split_name(item.required("resolution").text());
    std::string reference(before(full_reference, "::"));
    // A patched package is the package that it patches: `patch:name@npm%3A1.0.0#file`.
    while (reference.starts_with("patch:"))
        reference = percent_decoded(split_name(before(after(reference, ":"), "#")).second);
    package entry{.name = std::string(name),
                  .version = item["version"].string(),
                  .from = source_of(before(reference, "::")),
                  .integrity = item["checksum"].string(),
                  .line = item.line(),
                  .optional = static_cast<bool>(item["conditions"])};
    if (reference.starts_with("npm:")) {
        entry.version = before(after(reference, ":"), "::");
        entry.resolved = percent_decoded(before(after(full_reference, "__archiveUrl="), "&"));
        classify_by_address(entry);
    } else if (entry.from == source::local) {
        entry.place = fs::path(std::string(before(after(reference, ":"), "#"))).lexically_normal().native();
        entry.version.clear();
    } else {
        entry.resolved = reference;
    }
    return entry;
}

} // namespace detail

inline lockfile read_yarn_berry(std::string text, const std::string& name, const project& owner) {
    const auto stream = parse_yaml(std::move(text), name);
    const node root = first_document(stream);
    lockfile lock{.format = lockfile_format::yarn_berry,
                  .version = root["__metadata"].required("version").string()};
    lock.is_known_version = is_one_of(lock.version, {"4", "5", "6", "7", "8", "9", "10"});
    entry_keys by_descriptor, by_name;
    std::vector<std::pair<package_id, node>> wishes;
    for (const node item : root.members()) {
        if (item.key() == "__metadata")
            continue;
        const bool is_root = item.required("resolution").text().ends_with("@workspace:.");
        const auto id = is_root ? 0 : lock.add(detail::read_yarn_berry_entry(item));
        for (const auto& descriptor : detail::descriptors_of(item)) {
            by_descriptor.set(std::string(before(descriptor, "::")), id);
            by_name.set(std::string(split_name(descriptor).first), id);
        }
        wishes.emplace_back(id, item["dependencies"]);
    }
    for (const auto& [by, field] : wishes) {
        for (const node wish : field.members()) {
            const auto spec = owner.spec_of(wish.key(), wish.text());
            auto target = by_descriptor.find(concat(wish.key(), '@', spec));
            target = target ? target : by_descriptor.find(concat(wish.key(), "@npm:", spec));
            target = target ? target
                            : by_name.find(std::string(wish.key())); // `resolutions` has replaced the range.
            if (target)
                lock.packages[by].dependencies.push_back({std::string(wish.key()), wish.string(), *target});
        }
    }
    return lock;
}

} // namespace cruft::npm
