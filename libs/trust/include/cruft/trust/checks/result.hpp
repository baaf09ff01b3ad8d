#pragma once

#include <cruft/packages/graph.hpp>
#include <cruft/policy/risk.hpp>

// What a check gives. Each check is a pure function from a graph and facts to a `check_result`.
namespace cruft::trust {

using namespace packages;
using policy::check_name;
using policy::check_status;
using policy::risk_kind;
using policy::severity;
using policy::waiver;

using policy::check_summary;
using policy::risk;

/// Completes a risk with the package that it is about.
inline risk risk_at(const graph& tree, package_id id, risk found) {
    found.subject = tree.subject(id);
    found.via = tree.via(id);
    found.where = tree.where(id);
    return found;
}

struct check_result {
    check_summary summary;
    std::vector<risk> risks{};
};

} // namespace cruft::trust
