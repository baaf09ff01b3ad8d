#pragma once

#include <cruft/packages/spec.hpp>

namespace cruft::managers {

/// Every manager speaks of packages in nearly every line.
using namespace packages;

} // namespace cruft::managers
