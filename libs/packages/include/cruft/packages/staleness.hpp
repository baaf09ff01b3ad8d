#pragma once

#include <cruft/packages/overrides.hpp>
#include <cruft/packages/range.hpp>

// Where a lockfile no longer answers the manifests or its own entries, so that its manager would resolve
// anew. Read `compare_with_manifests` first.
namespace cruft::packages {

struct staleness {
    strings unmet;    ///< What a package.json wants, and the lockfile does not have.
    strings leftover; ///< Dependencies in the lockfile that package.json no longer has.
};

namespace detail {

class manifest_comparison {
public:
    manifest_comparison(const packages::project& project, lockfile& lock, bool has_lockfile)
        : project_(project), lock_(lock), overrides_(project, lock.format), has_lockfile_(has_lockfile),
          locked_count_(lock.size()) {
        for (const auto& each : project.members)
            if (!each.folder.empty())
                workspace_names_.insert(each.content.name);
    }

    void compare_member(package_id id, const member& declarer) {
        std::multimap<std::string, edge> links;
        for (const auto& link : lock_.packages[id].dependencies)
            links.emplace(link.name, link);
        auto dependencies = declarer.content.dependencies;
        std::set<std::string_view> declared, met;
        for (auto& each : dependencies) {
            each.wanted.spec = project_.spec_of(each.wanted.name, each.wanted.spec);
            declared.insert(each.wanted.name);
            for (auto [link, end] = links.equal_range(each.wanted.name); link != end; ++link)
                if (is_met(each.wanted, link->second))
                    met.insert(each.wanted.name);
        }
        for (const auto& each : dependencies) {
            const bool is_added =
                lock_.format.installs_peers && !each.is_optional_peer && !links.contains(each.wanted.name);
            const bool may_be_absent = each.level == dependency_kind::peer && has_lockfile_ && !is_added;
            if (!may_be_absent && met.insert(each.wanted.name).second)
                add_unlocked(id, declarer, each);
        }
        // npm links workspaces, and pnpm records itself and Node, without package.json's asking.
        for (const auto& [name, link] : links)
            if (!declared.contains(name) && lock_.packages[link.target].origin != source::local &&
                name != project_.top().package_manager.name && !link.spec.starts_with("runtime:"))
                add_once(found.leftover, name);
    }

    void compare_edges() {
        for (package_id id = 0; id < locked_count_; ++id) {
            const auto& dependent = lock_.packages[id];
            if (dependent.origin == source::local || dependent.claims_bundled)
                continue;
            for (const auto& link : dependent.dependencies) {
                const auto& target = lock_.packages[link.target];
                if (target.origin == source::local || target.claims_bundled)
                    continue;
                if (const auto replaced = overrides_.of(link.name);
                    !replaced.empty() && (lock_.format.overrides_aliases || !link.spec.starts_with("npm:")))
                    compare_with_overrides(replaced, dependent, link);
                else if (target.origin == source::registry && lock_.format.holds_to_ranges &&
                         link.level != dependency_kind::peer && !admits(link.spec, target))
                    lock_.missing.push_back({concat(link.name, '@', link.spec), id, absence::out_of_range});
            }
        }
    }

    void compare_extensions() {
        if (lock_.format.obeys_extensions)
            for (const auto& [extended, dependencies] : project_.extensions)
                for (const auto& each : dependencies)
                    if (has_entry_for(extended) && !has_entry_for(each.wanted))
                        add_unlocked(root_id, project_.members.front(), each);
    }

    staleness found;

private:
    /// What is no range, such as a tag, admits every version.
    bool admits(const std::string& spec, const package& entry) {
        if (without_prefix(spec, "^") == entry.version)
            return true;
        auto known = ranges_.find(spec);
        if (known == ranges_.end()) {
            const auto real = wanted_package{"", spec}.real().spec;
            known =
                ranges_.emplace(spec, is_one_of(real, {"", "*"}) ? std::nullopt : range::parse(real)).first;
        }
        const auto& limits = known->second;
        const auto number = version::parse(entry.version);
        return !limits || !number || limits->admits(*number);
    }

    /// What cruft cannot compare, such as a patch or a reference to another spec, is taken to be met.
    bool is_as_replaced(const std::string& name, const std::string& given, const package& entry) {
        const wanted_package wanted{name, project_.spec_of(name, given)};
        const auto origin = source_of(wanted.spec);
        if (origin == source::local || wanted.spec.starts_with('$') || wanted.spec == "-" ||
            wanted.spec.starts_with("patch:"))
            return true;
        if (origin != entry.origin)
            return false;
        const auto file_of = [](std::string_view address) {
            return after_last(after_last(before_any(address, "#?"), "/"), ":");
        };
        if (origin == source::tarball)
            return file_of(wanted.spec) == file_of(entry.resolved);
        return origin == source::git || (wanted.real().name == entry.name && admits(wanted.spec, entry));
    }

    /// Which of several overrides wins differs by manager, so any may.
    void compare_with_overrides(std::span<const dependency_override> replaced, const package& dependent,
                                const edge& link) {
        const auto applying = std::ranges::find_if(replaced, [&](const dependency_override& each) {
            return override_table::surely_applies(each, dependent, link);
        });
        const auto is_met_by = [&](const dependency_override& each) {
            return is_as_replaced(link.name, each.wanted.spec, lock_.packages[link.target]);
        };
        if (!lock_.format.records_overrides && applying != replaced.end() &&
            std::ranges::none_of(replaced, is_met_by))
            add_once(found.unmet, concat("the override ", applying->wanted.label()));
    }

    /// Whether the lockfile has a package that is, or may be, the one wanted.
    bool has_entry_for(const wanted_package& wanted) {
        const auto real = wanted.real();
        return std::ranges::any_of(lock_.packages, [&](const package& entry) {
            return entry.name == real.name && (overrides_.replaces(wanted.name) || admits(real.spec, entry));
        });
    }

    bool is_met(const wanted_package& wanted, const edge& link) {
        const auto& entry = lock_.packages[link.target];
        const auto real = wanted.real();
        const bool is_same_spec = without_prefix(link.spec, "npm:") == without_prefix(wanted.spec, "npm:");
        if (overrides_.replaces(wanted.name) ||
            (is_same_spec && !lock_.format.has_folders && !lock_.format.holds_to_ranges))
            return true;
        const bool is_range = source_of(wanted.spec) == source::registry && range::parse(real.spec);
        if (entry.origin == source::registry && is_range)
            return admits(real.spec, entry) && (is_same_spec || entry.name == real.name);
        return is_same_spec ||
               (entry.origin == source::local && (is_range || source_of(wanted.spec) == source::local));
    }

    void add_unlocked(package_id by, const member& declarer, const declared_dependency& declared) {
        const auto real = declared.wanted.real();
        if (workspace_names_.contains(real.name))
            return;
        package entry{.name = real.name,
                      .origin = source_of(declared.wanted.spec),
                      .line = declared.line,
                      .listing = listed_in::manifest};
        if (entry.origin == source::local)
            entry.folder = (fs::path(declarer.folder) / local_path_of(real.spec).value_or(real.spec))
                               .lexically_normal()
                               .native();
        else if (entry.origin != source::registry)
            entry.resolved = real.spec;
        else if (version::parse(real.spec))
            entry.version = trim(real.spec, "v= ");
        const auto target = lock_.add(std::move(entry));
        lock_.packages[by].dependencies.push_back(
            {declared.wanted.name, declared.wanted.spec, target, declared.level});
        found.unmet.push_back(
            concat(declared.wanted.label(), declarer.folder.empty() ? "" : " in ", declarer.folder));
    }

    const packages::project& project_;
    lockfile& lock_;
    override_table overrides_;
    bool has_lockfile_;
    package_id locked_count_;
    std::set<std::string> workspace_names_;
    std::unordered_map<std::string, std::optional<range>> ranges_;
};

} // namespace detail

/// Gives each member of the project an entry, named as its package.json says, and tells which that is.
inline std::vector<package_id> attach_members(lockfile& lock, const packages::project& project) {
    entry_keys locals;
    for (package_id id = lock.size(); id-- > 0;)
        if (lock.packages[id].origin == source::local)
            locals.set(lock.packages[id].folder, id);
    std::vector<package_id> ids;
    for (const auto& [folder, content] : project.members) {
        const auto known = locals.find(folder);
        ids.push_back(known ? *known
                            : lock.add({.name = std::string(after_last(folder, "/")),
                                        .origin = source::local,
                                        .folder = folder}));
        auto& entry = lock.packages[ids.back()];
        entry.name = content.name.empty() ? entry.name : content.name;
        entry.version = content.version;
    }
    lock.packages.front().name = project.name();
    return ids;
}

/// Adds to the lockfile's record an entry for what only a manifest has, and notes there each dependency whose
/// entry is outside its range. `members` are the entries of the project's members.
inline staleness compare_with_manifests(const packages::project& project,
                                        const std::vector<package_id>& members, lockfile& lock,
                                        bool has_lockfile) {
    detail::manifest_comparison comparison(project, lock, has_lockfile);
    for (std::size_t i = 0; i < members.size(); ++i)
        comparison.compare_member(members[i], project.members[i]);
    comparison.compare_edges();
    comparison.compare_extensions();
    return std::move(comparison.found);
}

} // namespace cruft::packages
