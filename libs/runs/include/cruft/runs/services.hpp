#pragma once

#include <cruft/core/environment.hpp>

// Where GitHub is, and its token. Only the environment says.
namespace cruft::runs {

inline std::string github_api() {
    return std::string(without_suffix(variable("GITHUB_API_URL").value_or("https://api.github.com"), "/"));
}

inline std::optional<std::string> github_token() {
    const auto own = variable("CRUFT_GITHUB_TOKEN");
    return own ? own : variable("GITHUB_TOKEN");
}

} // namespace cruft::runs
