#pragma once

#include <cruft/core/error.hpp>

namespace cruft::test {

/// The message of the error that the call throws.
template <class Call>
std::string failure_of(Call call) {
    try {
        call();
    } catch (const error& problem) {
        return problem.what();
    }
    return "no error";
}

} // namespace cruft::test
