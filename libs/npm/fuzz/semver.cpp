#include <cruft/npm/range.hpp>

#include "support/fuzz.hpp"

// A version, another, and a range, a line each.
void check(std::string_view input) {
    using namespace cruft;
    const auto one = npm::version::parse(before(input, "\n")),
               other = npm::version::parse(before(after(input, "\n"), "\n"));
    const auto range = npm::range::parse(after_last(input, "\n"));
    if (!one || !other)
        return;
    expect((*one < *other) == (*other > *one));
    if (range && !(*one < *other) && !(*other < *one))
        expect(range->admits(*one) == range->admits(*other));
}
