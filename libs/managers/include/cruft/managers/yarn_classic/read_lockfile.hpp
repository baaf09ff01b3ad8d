#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/managers/yarn_classic/syntax.hpp>
#include <cruft/packages/integrity.hpp>
#include <cruft/packages/overrides.hpp>

// The yarn.lock of yarn 1. An entry lies under all the `name@spec` texts that it answers.
namespace cruft::managers::yarn_classic {

namespace detail {

/// A resolution adds its own descriptor to the ranges that it replaces, and that one says what the entry is.
inline wanted_package wanted_by(const document_node& item) {
    std::optional<wanted_package> chosen;
    for (const auto& descriptor : descriptors_of(item)) {
        const auto [name, spec] = split_name(descriptor);
        if (!chosen || source_of(spec) != source::registry ||
            (spec.starts_with("npm:") && source_of(chosen->spec) == source::registry))
            chosen = wanted_package{std::string(name), std::string(spec)}.real();
    }
    return chosen.value();
}

inline package read_entry(const document_node& item) {
    const auto wanted = wanted_by(item);
    package entry{.name = wanted.name,
                  .version = item.required("version").string(),
                  .origin = source_of(wanted.spec),
                  .resolved = item["resolved"].string(),
                  .integrity = item["integrity"].string(),
                  .line = item.line()};
    if (entry.origin == source::local)
        entry.folder = fs::path(std::string(after_last(wanted.spec, ":"))).lexically_normal().native();
    // Before yarn 1.10 the hash was only in the address, and for an archive it still is.
    if (entry.integrity.empty() && (entry.origin == source::registry ||
                                    (entry.origin == source::tarball && has_web_scheme(entry.resolved))))
        entry.integrity = integrity_of_shasum(after(entry.resolved, "#"));
    return entry;
}

class lockfile_reader {
public:
    explicit lockfile_reader(const packages::project& project)
        : project_(project), overrides_(project, lock_.format) {}

    lockfile read(std::string text, const std::string& name) {
        lock_.version = trim(before(after(text, "# yarn lockfile v"), "\n"));
        lock_.is_known_version = is_one_of(lock_.version, {"", "1"});
        if (trim(without_bom(text)).empty())
            text = "# yarn takes an empty file for one without entries.\n";
        const auto file = parser(std::move(text), name).parse();
        for (const document_node item : file.root().members()) {
            const auto id = lock_.add(read_entry(item));
            if (const auto& entry = lock_.packages[id];
                entry.origin == source::registry && entry.resolved.empty())
                lock_.missing.push_back({"the address", id});
            for (const auto& descriptor : descriptors_of(item)) {
                by_name_.set(std::string(split_name(descriptor).first), id);
                if (const auto earlier = by_descriptor_.find(descriptor); earlier && *earlier != id)
                    lock_.repeated.push_back({descriptor, item.line()});
                by_descriptor_.set(descriptor, id);
            }
        }
        read_members();
        package_id id = 0;
        for (const document_node item : file.root().members()) {
            ++id;
            for (const char* field : {"dependencies", "optionalDependencies"})
                for (const document_node wanted : item[field].members())
                    if (!add_edge(id, {std::string(wanted.key()), wanted.string()}, kind_of_field(field)))
                        lock_.missing.push_back({concat(wanted.key(), '@', wanted.text()), id});
            if (lock_.packages[id].origin == source::local)
                compare_with_manifest(id);
        }
        return std::move(lock_);
    }

private:
    /// yarn goes by a local package's manifest, whatever the lockfile lists for it.
    void compare_with_manifest(package_id id) try {
        const auto folder = normal_path(lock_.packages[id].folder, project_.root);
        auto& specs = lock_.manifest_specs[lock_.packages[id].folder];
        const auto file =
            project_.may_read(folder / "package.json") ? read_package_file(folder) : std::nullopt;
        if (!file)
            return;
        std::ranges::copy(specs_in(read_manifest(file->object())), std::back_inserter(specs));
        for (const char* field : {"dependencies", "optionalDependencies"})
            for (const document_node each : object_or_null(file->object()[field]).members())
                if (const wanted_package wanted{std::string(each.key()), std::string(each.text_if_string())};
                    !is_locked(wanted, folder))
                    lock_.missing.push_back({wanted.label(), id});
    } catch (const error& problem) {
        lock_.doubts.emplace_back(problem.what());
    }

    /// yarn writes a path anew from the root.
    bool is_locked(const wanted_package& wanted, const fs::path& dependent) const {
        const auto has = [&](const std::string& spec) {
            return by_descriptor_.find(concat(wanted.name, '@', spec)).has_value();
        };
        const auto protocol = before(wanted.spec, ":");
        if (!is_one_of(protocol, {"file", "link"}))
            return has(wanted.spec) || overrides_.replaces(wanted.name) ||
                   (workspaces_.find(wanted.name) && source_of(wanted.spec) == source::registry);
        const auto path =
            normal_path(std::string(after(wanted.spec, ":")), dependent).lexically_relative(project_.root);
        return has(concat(protocol, ':', path)) || has(concat(protocol, ":./", path));
    }

    /// The format has no record of the project itself.
    void read_members() {
        std::vector<package_id> members{root_id};
        for (const auto& [folder, content] : std::span(project_.members).subspan(1)) {
            members.push_back(lock_.add({.name = content.name,
                                         .version = content.version,
                                         .origin = source::local,
                                         .folder = folder}));
            workspaces_.set(content.name, members.back());
        }
        for (const auto& [folder, content] : project_.members)
            lock_.manifest_specs[folder] = specs_in(content);
        for (std::size_t i = 0; i < members.size(); ++i)
            for (const auto& declared : project_.members[i].content.dependencies)
                add_edge(members[i], declared.wanted, declared.level);
    }

    bool add_edge(package_id by, const wanted_package& wanted, dependency_kind level) {
        auto target = by_descriptor_.find(concat(wanted.name, '@', wanted.spec));
        if (!target)
            target = workspaces_.find(wanted.name);
        // yarn writes a path anew from the root, and a resolution may leave only its own descriptor.
        if (!target && by != root_id &&
            (overrides_.replaces(wanted.name) || local_path_of(wanted.spec) ||
             wanted.spec.starts_with("link:")))
            target = by_name_.find(wanted.name);
        if (!target)
            return false;
        lock_.packages[by].dependencies.push_back({wanted.name, wanted.spec, *target, level});
        if (level == dependency_kind::optional)
            lock_.packages[*target].optional = lock_.packages[*target].is_conditional = true;
        return true;
    }

    const packages::project& project_;
    lockfile lock_{.format = {.name = "yarn classic",
                              .overrides = {override_field::resolutions},
                              .hoists_commands = true,
                              .holds_to_ranges = true}};
    override_table overrides_;
    entry_keys by_descriptor_, by_name_, workspaces_;
};

} // namespace detail

inline lockfile read_lockfile(std::string text, const std::string& file, const packages::project& project) {
    return detail::lockfile_reader(project).read(std::move(text), file);
}

} // namespace cruft::managers::yarn_classic
