#pragma once

#include <cruft/core/error.hpp>

#include <cstdlib>

// A libFuzzer target defines `check`. It may throw cruft::error, which is how a parser refuses; anything else
// is a fault.
void check(std::string_view input);

inline void expect(bool holds) {
    if (!holds)
        std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    check({reinterpret_cast<const char*>(data), size});
    return 0;
} catch (const cruft::error&) {
    return 0;
}
