#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/lockfile.hpp>
#include <cruft/packages/project.hpp>

// pnpm-lock.yaml, versions 5, 6 and 9. A registry's package has the key `/NAME/VERSION` in the first,
// `/NAME@VERSION` in the second and `NAME@VERSION` in the last, each with its peers after it. Any other has
// its address.
namespace cruft::managers::pnpm {

struct expectations {
    std::vector<override_field> override_fields{};
    std::map<std::string, std::string> overrides{};
    std::vector<wanted_package> config_dependencies{};
};

namespace detail {

/// pnpm will not read a file that has a key twice, so that says nothing of what is installed.
inline void reject_repeated_keys(const document_node& value) {
    if (!value.is(node_kind::object))
        return;
    for (const document_node repeated : repeated_members(value))
        repeated.reject("\"", repeated.key(),
                        "\" is here twice, as after a bad merge, and pnpm rejects that");
    for (const document_node member : value.members())
        reject_repeated_keys(member);
}

/// pnpm goes by `type`, and would pass over the fields that cruft has judged. Only a runtime has variants.
inline void reject_other_type(const document_node& resolution, std::string_view reference) {
    const auto type = resolution["type"].text_if_string();
    if (reference.starts_with("runtime:") && is_one_of(type, {"variations", "binary"}))
        return;
    if (resolution["directory"] ? type != "directory" : type != (resolution["repo"] ? "git" : ""))
        resolution.reject("this resolution has the type \"", type,
                          "\", so cruft cannot tell what pnpm would fetch for it");
}

class lockfile_reader {
public:
    /// pnpm keeps the packages that it is itself made of in a document of their own.
    lockfile read(const document& stream, const expectations& expected) {
        lock_.format.overrides = expected.override_fields;
        importers_.set("", root_id);
        for (const document_node root : stream.root().elements())
            if (root)
                read_document(root);
        if (lock_.version.empty())
            stream.root().reject("the file is empty");
        compare_overrides(expected.overrides);
        for (const auto& each : expected.config_dependencies)
            add_config_dependency(each, stream);
        return std::move(lock_);
    }

private:
    /// pnpm resolves everything anew unless they are the same. It fills in a catalog's spec or a reference.
    void compare_overrides(const std::map<std::string, std::string>& wanted) {
        strings changed;
        for (const auto& [selector, spec] : wanted) {
            const auto found = overrides_.extract(selector);
            if (!found || (found.mapped() != spec && !spec.starts_with('$') && !spec.starts_with("catalog:")))
                changed.push_back(concat(selector, '@', spec));
        }
        if (!changed.empty())
            lock_.doubts.push_back("it is stale: the project wants the override " + join_some(changed));
        if (!overrides_.empty())
            lock_.doubts.push_back("it is stale: the project no longer has the override " +
                                   overrides_.begin()->first);
    }

    /// pnpm 10 has no entry for one, since its spec holds the hash.
    void add_config_dependency(const wanted_package& wanted, const document& stream) {
        std::string number(before(wanted.spec, "+"));
        const document_node top = object_or_null(object_or_null(first_document(stream)["importers"])["."]);
        if (const document_node locked =
                object_or_null(object_or_null(top["configDependencies"])[wanted.name]);
            locked["specifier"].text_if_string() == wanted.spec)
            number = locked["version"].text_if_string();
        if (packages_.find(concat(wanted.name, '@', number)))
            return;
        lock_.add({.name = wanted.name,
                   .version = number,
                   .integrity = std::string(after(wanted.spec, "+")),
                   .scripts = script_flag::absent});
        if (!contains(wanted.spec, "+"))
            lock_.doubts.push_back("it is stale: the project wants " + wanted.label());
    }

    /// One package stands for all of its combinations with peers.
    std::string key_of(std::string_view reference) const {
        if (major_ == 5 && reference.starts_with('/')) {
            const auto slash =
                reference.find('/', reference.starts_with("/@") ? reference.find('/', 1) + 1 : 1);
            const auto number =
                slash == std::string_view::npos ? "" : before(reference.substr(slash + 1), "_");
            return concat(reference.substr(1, slash - 1), '@', number);
        }
        return std::string(without_prefix(before(reference, "("), "/"));
    }

    void read_document(const document_node& root) {
        const document_node version = root.required("lockfileVersion");
        lock_.version = version.text();
        major_ = parse_number<int>(before(lock_.version, ".")).value_or(0);
        if (major_ < 5)
            version.reject("lockfileVersion ", lock_.version,
                           " is unknown; pnpm 3 or later writes one that cruft reads");
        lock_.is_known_version = lock_.is_known_version && (major_ <= 6 || major_ == 9);
        reject_repeated_keys(root);
        const auto first = lock_.size();
        for (const document_node item : root["packages"].members())
            read_package(item);
        read_snapshots(root[major_ <= 6 ? "packages" : "snapshots"], first);
        for (const document_node entry : root["overrides"].members())
            overrides_[std::string(entry.key())] = entry.text_if_string();
        lock_.format.installs_peers = object_or_null(root["settings"])["autoInstallPeers"].is_true();
        // pnpm runs no script of what it is made of, and keeps that elsewhere.
        const document_node own = root["importers"]["."];
        for (auto id = first;
             id < lock_.size() && (own["packageManagerDependencies"] || own["configDependencies"]); ++id) {
            lock_.packages[id].scripts = script_flag::absent;
            lock_.packages[id].is_part_of_manager = true;
        }
        if (!root["importers"])
            read_importer(root, root_id);
        for (const document_node item : root["importers"].members())
            read_importer(item, importer_at(std::string(item.key())));
    }

    /// Before version 9, a package of another registry than the default has that one's host before its name.
    bool is_registry_key(const document_node& item, std::string_view reference, const package& entry) const {
        if (major_ > 6 || item.key().starts_with('/'))
            return source_of(reference) == source::registry && !reference.empty();
        const auto key = major_ == 5 ? item.key() : before(item.key(), "(");
        const auto release = concat('/', entry.name, major_ == 5 ? '/' : '@', entry.version);
        return key.ends_with(release) || contains(key, release + '_');
    }

    void read_package(const document_node& item) {
        const auto key = key_of(item.key());
        if (packages_.find(key))
            return;
        const auto [name, reference] = split_name(key);
        const document_node resolution = item.required("resolution");
        reject_other_type(resolution, reference);
        package entry{
            .name = item["name"] ? item["name"].string() : std::string(name),
            .version = item["version"] ? item["version"].string() : std::string(reference),
            .resolved = resolution["tarball"].string(),
            .integrity = resolution["integrity"].string(),
            .line = item.line(),
            .has_unlisted_bundle = item["bundledDependencies"] && !item["bundledDependencies"].is_false(),
            .optional = item["optional"].is_true(),
            .platforms = {item["os"].string_list(), item["cpu"].string_list(), item["libc"].string_list()}};
        entry.is_conditional = entry.platforms.is_limited();
        if (major_ <= 6)
            entry.scripts = item["requiresBuild"].is_true() ? script_flag::present : script_flag::absent;
        if (resolution["repo"])
            entry.resolved = concat("git+", without_prefix(resolution["repo"].text(), "git+"), '#',
                                    resolution["commit"].text());
        // pnpm approves a build by the whole address.
        if (const auto path = resolution["path"].string(); !path.empty())
            entry.resolved += concat(resolution["repo"] ? '&' : '#', "path:", path);
        if (resolution["directory"])
            entry.resolved = concat("file:", resolution["directory"].text());
        if (!is_registry_key(item, reference, entry))
            read_other_origin(item, reference, entry);
        packages_.set(key, lock_.add(std::move(entry)));
    }

    void read_other_origin(const document_node& item, std::string_view reference, package& entry) const {
        if (major_ <= 6 && !item["name"])
            entry.name.clear(); // The key is only an address. The first to ask for it names it.
        const document_node resolution = item["resolution"];
        if (resolution["directory"]) {
            entry.origin = source::local;
            entry.is_copied = true;
            entry.folder = resolution["directory"].text();
            entry.resolved.clear();
        } else if (resolution["variants"]) {
            entry.origin = source::tarball; // A runtime, from its makers' own site.
            entry.resolved = reference;
        } else {
            entry.origin = source_of(entry.resolved) == source::git ? source::git : source::tarball;
        }
        if (!item["version"])
            entry.version.clear();
    }

    package_id importer_at(const fs::path& path) {
        auto folder =
            std::string(without_suffix(without_suffix(path.lexically_normal().native(), "/."), "/"));
        folder = folder == "." ? "" : folder;
        if (!importers_.find(folder))
            importers_.set(folder, lock_.add({.name = std::string(after_last(folder, "/")),
                                              .origin = source::local,
                                              .folder = folder}));
        return importers_.find(folder).value();
    }

    void add_edge(package_id by, const document_node& field, const document_node& wanted,
                  std::string_view reference, std::string_view spec) {
        auto target = packages_.find(key_of(concat('/', wanted.key(), major_ == 5 ? '/' : '@', reference)));
        if (reference.starts_with("link:"))
            target = importer_at(fs::path(lock_.packages[by].folder) / std::string(after(reference, ":")));
        else if (!target)
            target = packages_.find(key_of(reference)); // An alias, or no registry's package.
        if (!target)
            wanted.reject("\"", wanted.key(), "\" is locked to ", reference,
                          ", which has no entry under \"packages\"");
        if (auto& entry = lock_.packages[*target]; entry.name.empty() && *target != root_id)
            entry.name = wanted.key();
        lock_.packages[by].dependencies.push_back(
            {std::string(wanted.key()), std::string(spec), *target, kind_of_field(field.key())});
    }

    /// `first` is the first package of this document.
    void read_snapshots(const document_node& snapshots, package_id first) {
        std::vector<bool> has_snapshot(lock_.size());
        for (const document_node item : snapshots.members()) {
            const auto id = packages_.find(key_of(item.key()));
            if (!id)
                item.reject("\"", item.key(), "\" has no entry under \"packages\"");
            has_snapshot.at(*id) = true;
            auto& entry = lock_.packages[*id];
            entry.optional |= item["optional"].is_true();
            for (const char* name : {"dependencies", "optionalDependencies"})
                for (const document_node wanted : item[name].members())
                    add_edge(*id, item[name], wanted, wanted.text(), "");
        }
        for (package_id id = first; id < has_snapshot.size() && !snapshots.key().empty(); ++id)
            if (!has_snapshot[id])
                lock_.missing.push_back({"the dependencies", id});
    }

    void read_importer(const document_node& item, package_id id) {
        std::map<std::string_view, std::string_view> specs; // Version 5 keeps them apart.
        for (const document_node spec : item["specifiers"].members())
            specs[spec.key()] = spec.text();
        for (const char* name : {"dependencies", "devDependencies", "optionalDependencies",
                                 "configDependencies", "packageManagerDependencies"}) {
            const document_node field = item[name];
            for (const document_node wanted : field.members()) {
                if (major_ == 5)
                    add_edge(id, field, wanted, wanted.text(), specs[wanted.key()]);
                else
                    add_edge(id, field, wanted, wanted.required("version").text(),
                             wanted["specifier"].text());
            }
        }
    }

    lockfile lock_{.format = {.name = "pnpm", .obeys_extensions = true, .records_overrides = true}};
    std::map<std::string, std::string> overrides_;
    int major_ = 0;
    entry_keys packages_;
    entry_keys importers_;
};

} // namespace detail

inline lockfile read_lockfile(std::string text, const std::string& file, const expectations& expected = {}) {
    return detail::lockfile_reader().read(parse_yaml(std::move(text), file), expected);
}

} // namespace cruft::managers::pnpm
