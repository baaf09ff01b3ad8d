#include <cruft/verify/test_output/reader.hpp>

#include "support/fuzz.hpp"

void check(std::string_view input) {
    cruft::verify::summary_reader whole, halves;
    whole.feed(input);
    halves.feed(input.substr(0, input.size() / 2));
    halves.feed(input.substr(input.size() / 2));
    expect(whole.finish().counts() == halves.finish().counts());
}
