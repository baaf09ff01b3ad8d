#pragma once

#include <cruft/core/file_position.hpp>
#include <cruft/packages/archive_address.hpp>
#include <cruft/packages/staleness.hpp>

#include <deque>

// The packages of a project, whatever its manager: those of the lockfile, then those that only a package.json
// wants, then those that were found bundled in node_modules. Every check works on this.
namespace cruft::packages {

class graph {
public:
    /// `name` is that of the lockfile, if the project has one.
    graph(packages::project described, lockfile locked, std::optional<std::string> name)
        : project(std::move(described)), lock(std::move(locked)), lockfile_name(std::move(name)) {
        const auto ids = attach_members(lock, project);
        for (std::size_t i = 0; i < project.members.size(); ++i)
            members_.emplace(project.members[i].folder, i);
        stale = compare_with_manifests(project, ids, lock, lockfile_name.has_value());
        find_parents();
    }

    package_id size() const { return lock.size(); }
    const package& operator[](package_id id) const { return lock.packages[id]; }
    bool is_locked(package_id id) const { return (*this)[id].listing == listed_in::lockfile; }

    /// The next package on the shortest way to the project.
    package_id parent_of(package_id id) const { return parents_[id]; }

    /// Null unless the package is the project's root or one of its workspaces.
    const member* member_of(package_id id) const {
        const auto found =
            (*this)[id].origin == source::local ? members_.find((*this)[id].folder) : members_.end();
        return found == members_.end() ? nullptr : &project.members[found->second];
    }

    /// The package in whose archive this one came, or else itself.
    package_id outermost(package_id id) const { return (*this)[id].bundled_in.value_or(id); }

    /// What a report calls it.
    std::string subject(package_id id) const { return id == root_id ? project.name() : (*this)[id].label(); }

    /// The shortest chain from the project to the package, without the package.
    strings via(package_id id) const {
        strings chain;
        for (; id != root_id; id = parents_[id])
            chain.push_back(subject(parents_[id]));
        std::ranges::reverse(chain);
        return chain;
    }

    file_position where(package_id id) const {
        if (const auto* own = member_of(id))
            return {manifest_path(*own)};
        if ((*this)[id].listing == listed_in::node_modules)
            return where(parents_[id]);
        const auto* declarer = is_locked(id) ? nullptr : member_of(parents_[id]);
        return {declarer != nullptr ? manifest_path(*declarer) : lockfile_name.value_or(""),
                (*this)[id].line};
    }

    static std::string manifest_path(const member& own) {
        return (fs::path(own.folder) / "package.json").native();
    }

    /// For each package, the first one that has the same name, version and origin. Reports count those once.
    const std::vector<package_id>& first_copies() const {
        if (first_copies_.size() == size())
            return first_copies_;
        const auto key_of = [&](package_id id) {
            return std::tie((*this)[id].name, (*this)[id].version, (*this)[id].origin);
        };
        const auto hash = [&](package_id id) { return std::hash<std::string>()((*this)[id].name); };
        const auto is_same = [&](package_id one, package_id other) { return key_of(one) == key_of(other); };
        std::unordered_set<package_id, decltype(hash), decltype(is_same)> firsts(size(), hash, is_same);
        first_copies_.assign(1, root_id);
        for (package_id id = 1; id < size(); ++id)
            first_copies_.push_back(*firsts.insert(id).first);
        return first_copies_;
    }

    /// The package's `resolved`. Several checks want it, and reading it costs more than any of them.
    const archive_address& address_of(package_id id) const {
        while (addresses_.size() <= id)
            addresses_.push_back(read_archive_address(lock.packages[addresses_.size()].resolved));
        return addresses_[id];
    }

    package_id add(package entry, package_id parent) {
        parents_.push_back(parent);
        return lock.add(std::move(entry));
    }

    packages::project project;
    lockfile lock;
    std::optional<std::string> lockfile_name;
    staleness stale;

private:
    /// Breadth first. Workspaces, and whatever nothing depends on, hang from the root.
    void find_parents() {
        parents_.assign(size(), root_id);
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
                visit(id, root_id);
        drain();
        for (const bool local_only : {true, false}) {
            for (package_id id = 0; id < size(); ++id) {
                if (!local_only || (*this)[id].origin == source::local)
                    visit(id, root_id);
                drain();
            }
        }
    }

    std::map<std::string, std::size_t> members_;
    std::vector<package_id> parents_;
    mutable std::vector<package_id> first_copies_;
    mutable std::deque<archive_address> addresses_;
};

/// For each package, the names of the folders in which it may be installed: its own, and its aliases.
inline std::vector<strings> installed_names(const graph& tree) {
    std::vector<strings> names(tree.size());
    for (package_id id = 0; id < tree.size(); ++id)
        names[id].push_back(tree[id].name);
    for (package_id id = 0; id < tree.size(); ++id)
        for (const auto& link : tree[id].dependencies)
            add_once(names[link.target], link.name);
    return names;
}

} // namespace cruft::packages
