#include <cruft/packages/range.hpp>

#include "support/fuzz.hpp"

// A version, another, and a range, a line each.
void check(std::string_view input) {
    using namespace cruft;
    const auto one = packages::version::parse(before(input, "\n")),
               other = packages::version::parse(before(after(input, "\n"), "\n"));
    const auto range = packages::range::parse(after_last(input, "\n"));
    if (!one || !other)
        return;
    expect((*one < *other) == (*other > *one));
    if (range && !(*one < *other) && !(*other < *one))
        expect(range->admits(*one) == range->admits(*other));
}
