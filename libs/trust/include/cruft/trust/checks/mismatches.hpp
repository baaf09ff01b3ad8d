#pragma once

#include <cruft/trust/checks/result.hpp>

namespace cruft::trust {

/// The entries that are not the packages which they claim to be. They inherit no approval and no grant.
using mismatched_entries = std::set<package_id>;

struct mismatches {
    std::vector<risk> risks{};
    mismatched_entries entries{};

    void add(const graph& tree, package_id id, severity grade, std::string reason) {
        risks.push_back(risk_at(
            tree, id,
            {.kind = risk_kind::lockfile_mismatch,
             .severity = grade,
             .reason = std::move(reason),
             .next_action =
                 "find who changed this entry; to renew it, delete it from the lockfile and install again"}));
        if (grade >= severity::high)
            entries.insert(id);
    }
};

} // namespace cruft::trust
