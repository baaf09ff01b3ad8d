#include <cruft/inspect/reading/combine.hpp>

#include "support/fuzz.hpp"

void check(std::string_view input) {
    using namespace cruft::inspect;
    const auto clues = find_clues(input, "index.js").all;
    for (const auto& each : clues)
        expect(each.offset <= input.size());
    behaviours_in(clues, {"index.js", input, occasion::import});
}
