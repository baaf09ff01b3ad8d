#pragma once

namespace cruft::registry {

/// How a lockfile's entry compares with the registry's release of that name and version.
enum class hash_comparison {
    confirmed,
    differs,
    absent,     ///< The registry has no such release.
    not_asked,  ///< The user has said to ask no server, or no registry is known.
    unanswered, ///< It was asked in vain, or the lockfile's kind of hash is one that no registry tells.
};

} // namespace cruft::registry
