#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/project.hpp>

// bun.lock, which is JSON with trailing commas.
namespace cruft::npm {

namespace detail {

/// The object among an entry's fields, which holds its dependencies.
inline node bun_details(const node& item) {
    for (const node field : item.elements())
        if (field.is(node_kind::object))
            return field;
    return item.missing();
}

/// A registry's package is `["name@version", "address or nothing", {details}, "integrity"]`.
inline package read_bun_entry(const node& item) {
    strings texts;
    for (const node field : item.elements())
        if (field.is(node_kind::string))
            texts.push_back(field.string());
    if (texts.empty() || split_name(texts[0]).second.empty())
        item.reject("the entry \"", item.key(), "\" must start with \"name@version\"");
    texts.resize(3);
    const auto [name, reference] = split_name(texts[0]);
    const node details = bun_details(item);
    package entry{.name = std::string(name),
                  .from = source_of(reference),
                  .line = item.line(),
                  .optional = details["os"] || details["cpu"]};
    if (entry.from == source::registry) {
        entry.version = reference;
        entry.resolved = texts[1];
        entry.integrity = texts[2];
        classify_by_address(entry);
    } else if (entry.from == source::local) {
        entry.place = fs::path(std::string(after_last(reference, ":"))).lexically_normal().native();
    } else {
        entry.resolved = reference;
    }
    return entry;
}

/// A nested package's key is the names above it, joined by slashes.
inline std::optional<package_id> resolve_bun_key(const entry_keys& keys, std::string_view from,
                                                 std::string_view name) {
    for (; !from.empty(); from = contains(from, "/") ? from.substr(0, from.rfind('/')) : "")
        if (const auto found =
                after_last(from, "/").starts_with('@') ? std::nullopt : keys.find(concat(from, '/', name)))
            return found;
    return keys.find(std::string(name));
}

} // namespace detail

inline lockfile read_bun_lock(std::string text, const std::string& name, const project&) {
    const auto file = parse_json(std::move(text), name, json_dialect::with_comments);
    const node root = file.object(), workspaces = root.required("workspaces");
    lockfile lock{.format = lockfile_format::bun, .version = root.required("lockfileVersion").string()};
    lock.is_known_version = is_one_of(lock.version, {"0", "1", "2"});
    entry_keys keys;
    for (const node item : root["packages"].members())
        keys.set(std::string(item.key()), lock.add(detail::read_bun_entry(item)));
    const auto add_edges = [&](package_id by, std::string_view key, const node& details) {
        for (const char* field :
             {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"})
            for (const node wish : details[field].members())
                if (const auto target = detail::resolve_bun_key(keys, key, wish.key()))
                    lock.packages[by].dependencies.push_back(
                        {std::string(wish.key()), wish.string(), *target});
    };
    add_edges(0, "", workspaces[""]);
    package_id id = 0;
    for (const node item : root["packages"].members()) {
        const auto& entry = lock.packages[++id];
        const node workspace = entry.from == source::local ? workspaces[entry.place] : item.missing();
        add_edges(id, item.key(), workspace ? workspace : detail::bun_details(item));
    }
    return lock;
}

} // namespace cruft::npm
