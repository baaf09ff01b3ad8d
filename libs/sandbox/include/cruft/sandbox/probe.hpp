#pragma once

#include <cruft/sandbox/plan/host.hpp>
#include <cruft/sandbox/plan/variables.hpp>

#ifdef CRUFT_LINUX
#include <cruft/sandbox/linux/abilities.hpp>
#endif

namespace cruft::sandbox {

enum class probing { quick, needs_only, thorough };

/// A quick probe starts no process, and takes namespaces and seccomp to work. No sandbox needs namespaces.
inline host this_host([[maybe_unused]] probing depth = probing::thorough) {
#if defined(CRUFT_LINUX)
    return depth == probing::quick ? kernel::assume_abilities()
                                   : kernel::probe_abilities(depth == probing::thorough);
#elif defined(__APPLE__)
    return {system::macos};
#else
    return {system::other};
#endif
}

/// Whether this process runs in one of cruft's sandboxes. Anyone can set the marker, so the filter that
/// comes with it must be there too.
inline bool is_confined() {
    if (!variable(marker_variable))
        return false;

#ifdef CRUFT_LINUX
    return kernel::is_under_own_filter();
#else
    return ::access(variable("TMPDIR").value_or("/tmp").c_str(), W_OK) != 0;
#endif
}

/// What `strict` means here.
inline constexpr profile native_strict =
#ifdef __APPLE__
    profile::macos_strict;
#else
    profile::linux_strict;
#endif

} // namespace cruft::sandbox
