#include <cruft/managers/bun/read_lockfile.hpp>
#include <cruft/managers/npm/read_lockfile.hpp>
#include <cruft/managers/pnpm/read_lockfile.hpp>
#include <cruft/managers/yarn_berry/read_lockfile.hpp>
#include <cruft/packages/graph.hpp>

#include "support/fuzz.hpp"

/// The first letter chooses the reader.
void check(std::string_view input) {
    using namespace cruft::managers;
    const cruft::packages::project project{"/nonexistent", {{"", {}}}};
    const auto read = [&](const std::string& text) {
        if (input.starts_with('n'))
            return npm::read_lockfile(text, "lockfile", project);
        if (input.starts_with('p'))
            return pnpm::read_lockfile(text, "lockfile");
        return input.starts_with('y') ? yarn_berry::read_lockfile(text, "lockfile", project)
                                      : bun::read_lockfile(text, "lockfile");
    };
    const cruft::packages::graph tree(project, read(std::string(input.substr(input.empty() ? 0 : 1))),
                                      "lockfile");
    for (cruft::packages::package_id id = 0; id < tree.size(); ++id) {
        expect(tree.via(id).size() < tree.size());
        for (const auto& each : tree[id].dependencies)
            expect(each.target < tree.size());
    }
}
