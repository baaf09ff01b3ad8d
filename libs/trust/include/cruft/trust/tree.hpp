#pragma once

#include <cruft/npm/range.hpp>
#include <cruft/npm/read_lockfile.hpp>
#include <cruft/trust/report.hpp>

namespace cruft::trust {

using npm::package;
using npm::package_id;
using npm::source;

/// What is judged: a lockfile's packages, and after them those that package.json wants and the lockfile
/// lacks.
class tree {
public:
    tree(npm::project project, npm::lockfile lockfile, std::optional<std::string> name)
        : owner(std::move(project)), lock(std::move(lockfile)), lockfile_name(std::move(name)),
          locked_count_(lock.size()) {
        for (const auto& each : owner.members)
            members_.emplace(each.place, &each - owner.members.data());
        for (package_id id = 0; id < locked_count_; ++id)
            if (const auto* member = member_of(id))
                compare_with_manifest(id, *member);
        compare_with_overrides();
        find_parents();
    }

    package_id size() const { return lock.size(); }
    const package& operator[](package_id id) const { return lock.packages[id]; }
    bool is_locked(package_id id) const { return id < locked_count_; }
    package_id parent_of(package_id id) const { return parents_[id]; }
    package_id locked_count() const { return locked_count_; }

    const npm::member* member_of(package_id id) const {
        const auto found =
            (*this)[id].from == source::local ? members_.find((*this)[id].place) : members_.end();
        return found == members_.end() ? nullptr : &owner.members[found->second];
    }

    /// A local package's own folder, relative to the root, even if it is installed as a copy.
    std::string source_folder(package_id id) const {
        const auto& entry = (*this)[id];
        return entry.resolved.empty() ? entry.place : std::string(without_prefix(entry.resolved, "file:"));
    }

    std::string subject(package_id id) const { return id == 0 ? owner.name() : (*this)[id].label(); }

    /// The shortest chain from the project to the package, without the package.
    strings via(package_id id) const {
        strings chain;
        for (; id != 0; id = parents_[id])
            chain.insert(chain.begin(), subject(parents_[id]));
        return chain;
    }

    location where(package_id id) const {
        if (const auto* member = member_of(id))
            return {manifest_path(*member)};
        const auto* declarer = is_locked(id) ? nullptr : member_of(parents_[id]);
        return {declarer != nullptr ? manifest_path(*declarer) : lockfile_name.value_or(""),
                (*this)[id].line};
    }

    static std::string manifest_path(const npm::member& member) {
        return (fs::path(member.place) / "package.json").native();
    }

    risk risk_at(package_id id, policy::rating rated, std::string reason, std::string next_action) const {
        return {rated, subject(id), std::move(reason), std::move(next_action), via(id), where(id)};
    }

    npm::project owner;
    npm::lockfile lock;
    std::optional<std::string> lockfile_name;
    strings unmet;    ///< Dependencies in package.json that the lockfile does not answer.
    strings leftover; ///< Dependencies in the lockfile that package.json no longer has.

private:
    /// pnpm and bun also obey the fields of others.
    bool applies(const npm::replacement& entry) const {
        using enum npm::lockfile_format;
        const auto format = lock.format;
        return entry.manager == "yarn"  ? format != npm
               : entry.manager == "npm" ? format == npm || format == bun
                                        : format == pnpm;
    }

    /// The last name in a selector such as `a>b@1` or `**/@scope/b`.
    static std::string_view selected_name(std::string_view selector) {
        selector = npm::split_name(after_last(before(selector, "@>"), ">")).first;
        return contains(selector, "@") ? selector.substr(selector.rfind('@')) : after_last(selector, "/");
    }

    std::size_t count_overrides(const std::string& name) const {
        return static_cast<std::size_t>(
            std::ranges::count_if(owner.top().overrides, [&](const npm::replacement& each) {
                return applies(each) &&
                       (selected_name(each.wanted.name) == name || contains(each.wanted.name, '/' + name));
            }));
    }

    /// An override for a name everywhere must hold for each copy that is not a direct dependency.
    void compare_with_overrides() {
        for (const auto& each : owner.top().overrides) {
            const auto& name = each.wanted.name;
            const auto limits = npm::range::parse(owner.spec_of(name, each.wanted.spec));
            if (!applies(each) || each.is_nested || !limits || is_one_of(each.wanted.spec, {"", "*"}) ||
                count_overrides(name) != 1)
                continue;
            for (package_id id = 0; id < locked_count_; ++id)
                for (const auto& link :
                     (*this)[id].from == source::local ? std::vector<npm::edge>() : (*this)[id].dependencies)
                    if (const auto& entry = (*this)[link.target];
                        link.name == name && entry.from == source::registry && !entry.is_in_archive &&
                        !limits->admits(npm::version::parse(entry.version).value_or(npm::version())))
                        add_once(unmet, concat("the override ", each.wanted.label()));
        }
    }

    bool is_met(const npm::wanted_package& wanted, const npm::edge& link) const {
        const auto& entry = (*this)[link.target];
        const auto real = wanted.real();
        const auto limits =
            source_of_spec(wanted) == source::registry ? npm::range::parse(real.spec) : std::nullopt;
        const auto version = npm::version::parse(entry.version);
        if (count_overrides(wanted.name) != 0 || (link.spec == wanted.spec && !lock.has_places()))
            return true;
        if (entry.from == source::registry && limits && version)
            return is_one_of(real.spec, {"", "*"}) || limits->admits(*version);
        return link.spec == wanted.spec ||
               (entry.from == source::local && (limits || source_of_spec(wanted) == source::local));
    }

    static source source_of_spec(const npm::wanted_package& wanted) { return npm::source_of(wanted.spec); }

    void compare_with_manifest(package_id id, const npm::member& member) {
        const auto links = (*this)[id].dependencies;
        auto dependencies = member.content.dependencies;
        for (auto& each : dependencies)
            each.wanted.spec = owner.spec_of(each.wanted.name, each.wanted.spec);
        std::set<std::string_view> declared, met;
        for (const auto& [wanted, level, line] : dependencies) {
            declared.insert(wanted.name);
            for (const auto& link : links)
                if (link.name == wanted.name && is_met(wanted, link))
                    met.insert(wanted.name);
        }
        for (const auto& each : dependencies) {
            const bool may_be_absent = each.level == npm::need::peer && lockfile_name;
            if (!may_be_absent && met.insert(each.wanted.name).second)
                add_unlocked(id, member, each);
        }
        // npm links workspaces, and pnpm records itself and Node, without package.json's asking.
        for (const auto& link : links)
            if (!declared.contains(link.name) && (*this)[link.target].from != source::local &&
                link.name != owner.top().package_manager && !link.spec.starts_with("runtime:"))
                add_once(leftover, link.name);
    }

    void add_unlocked(package_id by, const npm::member& member, const npm::declared_dependency& declared) {
        const auto real = declared.wanted.real();
        for (const auto& each : owner.members)
            if (each.content.name == real.name && !each.place.empty())
                return;
        package entry{.name = real.name, .from = source_of_spec(declared.wanted), .line = declared.line};
        if (entry.from == source::local)
            entry.place = (fs::path(member.place) / npm::local_path_of(real.spec).value_or(real.spec))
                              .lexically_normal()
                              .native();
        else if (entry.from != source::registry)
            entry.resolved = real.spec;
        else if (npm::version::parse(real.spec))
            entry.version = trim(real.spec, "v= ");
        const auto target = lock.add(std::move(entry));
        lock.packages[by].dependencies.push_back({declared.wanted.name, declared.wanted.spec, target});
        add_once(unmet, concat(declared.wanted.label(), member.place.empty() ? "" : " in ", member.place));
    }

    /// Breadth first. Workspaces, and whatever nothing depends on, hang from the root.
    void find_parents() {
        parents_.assign(size(), 0);
        std::vector<bool> seen(size(), false);
        std::vector<package_id> queue;
        std::size_t next = 0;
        const auto visit = [&](package_id id, package_id parent) {
            if (seen[id])
                return;
            seen[id] = true;
            parents_[id] = parent;
            queue.push_back(id);
        };
        const auto drain = [&] {
            for (; next < queue.size(); ++next)
                for (const auto& link : (*this)[queue[next]].dependencies)
                    visit(link.target, queue[next]);
        };
        for (package_id id = 0; id < size(); ++id)
            if (member_of(id) != nullptr)
                visit(id, 0);
        drain();
        for (const bool local_only : {true, false}) {
            for (package_id id = 0; id < size(); ++id) {
                if (!local_only || (*this)[id].from == source::local)
                    visit(id, 0);
                drain();
            }
        }
    }

    package_id locked_count_;
    std::map<std::string, std::size_t> members_;
    std::vector<package_id> parents_;
};

/// The project with the lockfile of that kind, or with none.
inline tree load_tree(const npm::project& owner, const std::optional<npm::lockfile_kind>& kind) {
    if (kind)
        return {owner, npm::read_lockfile(*kind, owner), std::string(kind->file_name)};
    npm::lockfile empty;
    npm::attach_members(empty, owner);
    return {owner, std::move(empty), std::nullopt};
}

/// `others` are lockfiles of other package managers, which were not read.
inline check check_lockfile(const tree& packages, const strings& others) {
    const std::size_t locked = packages.locked_count() - 1,
                      unlocked = packages.size() - packages.locked_count();
    if (!packages.lockfile_name && unlocked == 0)
        return {policy::check_name::lockfile, check_status::skipped, 0, 0,
                "there is no lockfile, and no dependency"};
    if (!packages.lockfile_name)
        return {policy::check_name::lockfile, check_status::unavailable, 0, unlocked,
                "there is no lockfile, so only package.json's specs were judged; write one with: npm install "
                "--package-lock-only --ignore-scripts"};
    const auto& lock = packages.lock;
    strings notes{concat(*packages.lockfile_name, ", ", name_of(lock.format), " format",
                         lock.version.empty() ? "" : " ", lock.version)};
    if (!lock.is_known_version)
        notes.emplace_back("that version is unknown, so it may have been misread");
    if (!packages.unmet.empty())
        notes.push_back("it is stale: package.json wants " + join_some(packages.unmet));
    if (!lock.missing.empty())
        notes.push_back("it has no entry for " + join_some(lock.missing));
    if (!packages.leftover.empty())
        notes.push_back("it is stale: package.json no longer has " + join_some(packages.leftover));
    if (!others.empty())
        notes.push_back(join(others, " and ") +
                        " not judged; choose with --lockfile, or \"packageManager\" in package.json");
    const bool is_whole =
        lock.is_known_version && packages.unmet.empty() && lock.missing.empty() && others.empty();
    return {policy::check_name::lockfile, is_whole ? check_status::complete : check_status::partial, locked,
            packages.unmet.size() + lock.missing.size(), join(notes, "; ")};
}

/// What differs between two trees, by name.
inline std::vector<change> changes_between(const npm::lockfile& present, const npm::lockfile& future) {
    const auto versions_in = [](const npm::lockfile& lock) {
        std::map<std::string, std::set<std::string>> versions;
        for (const auto& entry : std::span(lock.packages).subspan(1))
            versions[entry.name].insert(entry.from == source::registry
                                            ? entry.version
                                            : concat(entry.version, " (",
                                                     entry.resolved.empty() ? entry.place : entry.resolved,
                                                     ')'));
        return versions;
    };
    auto old = versions_in(present), next = versions_in(future);
    for (const auto& entry : old)
        next[entry.first];
    std::vector<change> changes;
    for (const auto& [name, versions] : next) {
        change step{name, {}, {}};
        std::ranges::set_difference(old[name], versions, std::back_inserter(step.from));
        std::ranges::set_difference(versions, old[name], std::back_inserter(step.to));
        if (!step.from.empty() || !step.to.empty())
            changes.push_back(std::move(step));
    }
    return changes;
}

} // namespace cruft::trust
