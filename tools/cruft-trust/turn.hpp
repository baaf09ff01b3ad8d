#pragma once

#include <cruft/sandbox/protection/manifest_turn.hpp>

namespace cruft::trust_tool {

/// For a manager that is about to work outside the sandbox. No approval may be read before it.
inline bool take_turn(sandbox::manifest_turn& turn, const fs::path& root, std::vector<fs::path> more = {}) {
    more.push_back(fs::current_path());
    more.push_back(root);
    return turn.take_to_obey(more);
}

inline error unsettled_manifest(const fs::path& root) {
    return error(failure::blocked, "a program that is still running in ", root,
                 " has written to a package.json, which cruft can check only when that ends. End it, and try "
                 "again");
}

} // namespace cruft::trust_tool
