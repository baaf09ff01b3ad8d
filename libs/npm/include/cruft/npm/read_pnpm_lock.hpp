#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/project.hpp>

// pnpm-lock.yaml, versions 6 and 9.
namespace cruft::npm {

namespace detail {

class pnpm_lock_reader {
public:
    /// pnpm keeps the packages that it is itself made of in a document of their own.
    lockfile read(const document& stream) {
        lock_.format = lockfile_format::pnpm;
        importers_.set("", 0);
        for (const node root : stream.root().elements())
            if (root)
                read_document(root);
        if (lock_.version.empty())
            stream.root().reject("the file is empty");
        return std::move(lock_);
    }

private:
    /// One package stands for all of its combinations with peers.
    static std::string key_of(std::string_view reference) {
        return std::string(without_prefix(before(reference, "("), "/"));
    }

    void read_document(const node& root) {
        const node version = root.required("lockfileVersion");
        lock_.version = version.text();
        const auto major = parse_number<int>(before(lock_.version, ".")).value_or(0);
        if (major < 6)
            version.reject("lockfileVersion ", lock_.version,
                           " is unknown; pnpm 8 or later writes one that cruft reads");
        lock_.is_known_version = lock_.is_known_version && (major == 6 || major == 9);
        for (const node item : root["packages"].members())
            read_package(item, major == 6);
        for (const node item : root[major == 6 ? "packages" : "snapshots"].members())
            read_snapshot(item);
        if (!root["importers"])
            read_importer(root, 0);
        for (const node item : root["importers"].members())
            read_importer(item, importer_at(std::string(item.key())));
    }

    void read_package(const node& item, bool has_flags) {
        const auto key = key_of(item.key());
        if (packages_.find(key))
            return;
        const auto [name, reference] = split_name(key);
        const node resolution = item.required("resolution");
        package entry{.name = item["name"] ? item["name"].string() : std::string(name),
                      .version = item["version"] ? item["version"].string() : std::string(reference),
                      .resolved = resolution["tarball"].string(),
                      .integrity = resolution["integrity"].string(),
                      .line = item.line(),
                      .optional = item["optional"].is_true(),
                      .os = item["os"].string_list(),
                      .cpu = item["cpu"].string_list()};
        if (has_flags)
            entry.scripts = item["requiresBuild"].is_true() ? script_flag::present : script_flag::absent;
        if (resolution["repo"]) {
            entry.from = source::git;
            entry.resolved = concat(resolution["repo"].text(), '#', resolution["commit"].text());
        } else if (resolution["variants"]) {
            entry.from = source::tarball; // A runtime, from its makers' own site.
            entry.resolved = reference;
        } else if (resolution["directory"]) {
            entry.from = source::local;
            entry.place = resolution["directory"].text();
        } else {
            classify_by_address(entry);
            if (entry.from == source::registry && source_of(reference) != source::registry)
                entry.from = source::tarball;
        }
        if (entry.from != source::registry && !item["version"])
            entry.version.clear();
        packages_.set(key, lock_.add(std::move(entry)));
    }

    package_id importer_at(const fs::path& folder) {
        auto place =
            std::string(without_suffix(without_suffix(folder.lexically_normal().native(), "/."), "/"));
        place = place == "." ? "" : place;
        if (!importers_.find(place))
            importers_.set(place, lock_.add({.name = std::string(after_last(place, "/")),
                                             .from = source::local,
                                             .place = place}));
        return importers_.find(place).value();
    }

    void add_edge(package_id by, const node& wish, std::string_view reference, std::string_view spec) {
        auto target = packages_.find(key_of(concat(wish.key(), '@', reference)));
        if (reference.starts_with("link:"))
            target = importer_at(fs::path(lock_.packages[by].place) / std::string(after(reference, ":")));
        else if (!target)
            target = packages_.find(key_of(reference)); // An alias, or no registry's package.
        if (!target)
            wish.reject("\"", wish.key(), "\" is locked to ", reference,
                        ", which has no entry under \"packages\"");
        lock_.packages[by].dependencies.push_back({std::string(wish.key()), std::string(spec), *target});
    }

    void read_snapshot(const node& item) {
        const auto id = packages_.find(key_of(item.key()));
        if (!id)
            item.reject("\"", item.key(), "\" has no entry under \"packages\"");
        lock_.packages[*id].optional |= item["optional"].is_true();
        for (const char* field : {"dependencies", "optionalDependencies"})
            for (const node wish : item[field].members())
                add_edge(*id, wish, wish.text(), "");
    }

    void read_importer(const node& item, package_id id) {
        for (const char* field : {"dependencies", "devDependencies", "optionalDependencies",
                                  "configDependencies", "packageManagerDependencies"})
            for (const node wish : item[field].members())
                add_edge(id, wish, wish.required("version").text(), wish["specifier"].text());
    }

    lockfile lock_;
    entry_keys packages_;
    entry_keys importers_;
};

} // namespace detail

inline lockfile read_pnpm_lock(std::string text, const std::string& name, const project&) {
    return detail::pnpm_lock_reader().read(parse_yaml(std::move(text), name));
}

} // namespace cruft::npm
