#pragma once

#include <cruft/core/error.hpp>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

// A libFuzzer target defines `check`. It may throw cruft::error, which is how a parser refuses; anything else
// is a fault.
void check(std::string_view input);

inline void expect(bool holds) {
    if (!holds)
        std::abort();
}

inline void expect_no_error(const auto& step) try { step(); } catch (const cruft::error&) {
    std::abort();
}

/// For a reader that takes a path. The file lasts until the next call.
inline std::string file_with(std::string_view content) {
    static std::FILE* const file = std::tmpfile();
    expect(::ftruncate(::fileno(file), 0) == 0 &&
           ::pwrite(::fileno(file), content.data(), content.size(), 0) >= 0);
    return cruft::concat("/dev/fd/", ::fileno(file));
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    check({reinterpret_cast<const char*>(data), size});
    return 0;
} catch (const cruft::error&) {
    return 0;
}
