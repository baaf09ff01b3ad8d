#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/lockfile.hpp>

// bun.lock, which is JSON with trailing commas. An entry's key is its name, after those of the packages above
// it.
namespace cruft::managers::bun {

namespace detail {

/// The object among an entry's fields, which holds its dependencies.
inline document_node details_of(const document_node& item) {
    for (const document_node field : item.elements())
        if (field.is(node_kind::object))
            return field;
    return item.missing();
}

/// A registry's package is `["name@version", "address or nothing", {details}, "integrity"]`.
inline package read_entry(const document_node& item) {
    strings texts;
    for (const document_node field : item.elements())
        if (field.is(node_kind::string))
            texts.push_back(field.string());
    if (texts.empty() || split_name(texts[0]).second.empty())
        item.reject("the entry \"", item.key(), "\" must start with \"name@version\"");
    texts.resize(3);
    const auto [name, reference] = split_name(texts[0]);
    const document_node details = details_of(item);
    const bool is_conditional = details["os"] || details["cpu"];
    package entry{.name = std::string(name),
                  .origin = source_of(reference),
                  .line = item.line(),
                  // Only later releases write the flag, and the lockfile's version does not tell them apart.
                  .scripts =
                      details["hasInstallScript"].is_true() ? script_flag::present : script_flag::unknown,
                  .claims_bundled = details["bundled"].is_true(),
                  .optional = is_conditional,
                  .is_conditional = is_conditional};
    if (entry.origin == source::registry) {
        entry.version = reference;
        entry.resolved = texts[1];
        entry.integrity = texts[2];
    } else if (entry.origin == source::local) {
        entry.folder = fs::path(std::string(after_last(reference, ":"))).lexically_normal().native();
    } else {
        entry.resolved = reference;
        // bun checks out the commit in the next field. For GitHub, the repository's name comes before it.
        const std::string_view commit =
            reference.starts_with("github:") ? after_last(texts[1], "-") : texts[1];
        if (entry.origin == source::git && !commit.empty() && commit != after(reference, "#"))
            item.reject("the entry \"", item.key(), "\" names two different commits");
    }
    return entry;
}

inline std::optional<package_id> resolve(const entry_keys& keys, std::string_view from,
                                         std::string_view name) {
    while (!from.empty()) {
        const bool is_scope = after_last(from, "/").starts_with('@');
        if (const auto found = is_scope ? std::nullopt : keys.find(concat(from, '/', name)))
            return found;
        from = contains(from, "/") ? from.substr(0, from.rfind('/')) : "";
    }
    return keys.find(std::string(name));
}

inline void add_edges(lockfile& lock, const entry_keys& keys, package_id by, std::string_view key,
                      const document_node& details) {
    for (const char* field :
         {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}) {
        const auto level = kind_of_field(field);
        for (const document_node wanted : details[field].members()) {
            auto& dependent = lock.packages[by];
            const auto target = resolve(keys, key, wanted.key());
            if (!target && level != dependency_kind::peer && dependent.origin != source::local)
                lock.missing.push_back(
                    {std::string(wanted.key()), by,
                     level == dependency_kind::optional ? absence::left_out : absence::lost});
            if (!target)
                continue;
            dependent.dependencies.push_back({std::string(wanted.key()), wanted.string(), *target, level});
            // bun locks a bundled package to the registry's best match, and installs the one in the archive.
            if (lock.packages[*target].claims_bundled && *target != by && !dependent.claims_bundled) {
                lock.packages[*target].bundled_in = by;
                dependent.has_unlisted_bundle = true;
            }
        }
    }
}

} // namespace detail

inline lockfile read_lockfile(std::string text, const std::string& name) {
    const auto file = parse_json(std::move(text), name, json_dialect::with_comments);
    const document_node root = file.object(), workspaces = root.required("workspaces");
    lockfile lock{.format = {.name = "bun",
                             .overrides = {override_field::overrides, override_field::resolutions},
                             .hoists_commands = true,
                             .holds_to_ranges = true,
                             .installs_peers = true,
                             .overrides_aliases = false}};
    lock.version = root.required("lockfileVersion").string();
    lock.is_known_version = is_one_of(lock.version, {"0", "1", "2", "3"});
    entry_keys keys;
    for (const document_node item : root["packages"].members())
        if (!keys.set(std::string(item.key()), lock.add(detail::read_entry(item))))
            lock.repeated.push_back({std::string(item.key()), item.line()});
    std::map<std::string_view, document_node> workspace_details;
    for (const document_node each : workspaces.members())
        workspace_details.insert_or_assign(each.key(), each);
    detail::add_edges(lock, keys, root_id, "", workspaces[""]);
    package_id id = 0;
    for (const document_node item : root["packages"].members()) {
        const auto& entry = lock.packages[++id];
        const auto workspace =
            entry.origin == source::local ? workspace_details.find(entry.folder) : workspace_details.end();
        detail::add_edges(lock, keys, id, item.key(),
                          workspace != workspace_details.end() ? workspace->second
                                                               : detail::details_of(item));
    }
    return lock;
}

} // namespace cruft::managers::bun
