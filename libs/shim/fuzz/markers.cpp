#include <cruft/shim/markers.hpp>

#include "support/fuzz.hpp"

void check(std::string_view input) {
    using namespace cruft::shim;
    const profile_text original{std::string(input)};
    const auto added = with_block(original, "body", "profile");
    expect(has_block(added, "profile") && with_block(added, "body", "profile") == added);
    if (!has_block(original, "profile"))
        expect(without_block(added, "profile") == original);
}
