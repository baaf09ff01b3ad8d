#pragma once

#include <cruft/trust/checks/result.hpp>

namespace cruft::test {

/// A release with the usual address and a hash.
inline packages::package released(const std::string& name, const std::string& version = "1.0.0") {
    return {.name = name,
            .version = version,
            .folder = "node_modules/" + name,
            .resolved = concat("https://registry.example/", name, "/-/", name, '-', version, ".tgz"),
            .integrity = "sha512-" + name,
            .scripts = packages::script_flag::absent};
}

/// A project and its lockfile, to be changed before they become a graph.
struct small_project {
    packages::project project{"/app", {{"", {.name = "app"}}}};
    packages::lockfile lock{.format = {.name = "test", .has_folders = true}};

    packages::package_id add(const packages::package& entry, packages::package_id by = packages::root_id) {
        const auto spec = entry.origin == packages::source::registry ? entry.version : entry.resolved;
        const auto id = lock.add(entry);
        lock.packages[by].dependencies.push_back({entry.name, spec, id});
        if (by == packages::root_id)
            want(entry.name, spec);
        return id;
    }

    void want(const std::string& name, const std::string& spec) {
        project.members.front().content.dependencies.push_back(
            {{name, spec}, packages::dependency_kind::required, 1});
    }

    packages::graph graph() const { return {project, lock, "lock"}; }
};

/// The project depends on `a`, whose id is 1, and that on `b`.
inline small_project chain_of_two() {
    small_project project;
    project.add(released("b"), project.add(released("a")));
    return project;
}

inline std::string outline(const std::vector<trust::risk>& risks) {
    std::string text;
    for (const auto& found : risks)
        text += concat("; ", name_of(found.kind), ' ', name_of(found.severity), ' ', found.subject,
                       found.waived ? concat(' ', name_of(*found.waived)) : "");
    return text;
}

/// The status, the counts of checked, unchecked and outside, and the risks.
inline std::string outline(const trust::check_result& result) {
    const auto& done = result.summary;
    return concat(name_of(done.status), ' ', done.checked, '/', done.unchecked, '/', done.not_applicable,
                  outline(result.risks));
}

} // namespace cruft::test
