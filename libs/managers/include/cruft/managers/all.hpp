#pragma once

#include <cruft/core/separate_compilation.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/manager.hpp>

#include <span>

// The managers that cruft knows.
namespace cruft::managers {

/// In the order in which their lockfiles are preferred. The first is the one that comes with Node.
CRUFT_DECL std::span<const manager* const> all();

} // namespace cruft::managers

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/managers/impl/all.hpp>
#endif
