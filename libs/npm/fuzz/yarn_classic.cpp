#include <cruft/npm/read_yarn_classic.hpp>

#include "support/fuzz.hpp"

void check(std::string_view input) {
    const auto lock = cruft::npm::read_yarn_classic(std::string(input), "yarn.lock", {"/app", {{}}});
    expect(!lock.packages.empty());
}
