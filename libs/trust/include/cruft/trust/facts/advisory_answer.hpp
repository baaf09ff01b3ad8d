#pragma once

#include <cruft/osv/advisory.hpp>

namespace cruft::trust {

using namespace packages;

/// What a source of advisories said of a list of releases.
struct advisory_answer {
    osv::findings found;
    std::string source; ///< For a person. Empty if none answered.
    bool is_stale = false;
};

} // namespace cruft::trust
