#include <cruft/managers/yarn_classic/read_lockfile.hpp>

#include "support/fuzz.hpp"

void check(std::string_view input) {
    const auto lock =
        cruft::managers::yarn_classic::read_lockfile(std::string(input), "yarn.lock", {"/app", {{}}});
    expect(!lock.packages.empty());
}
