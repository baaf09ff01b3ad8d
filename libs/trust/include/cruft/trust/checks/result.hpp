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

struct risk {
    policy::rating rating;
    std::string subject;
    std::string reason;
    std::string next_action;
    strings via{};
    file_position where{};
    std::optional<std::string> id{}; ///< Of an advisory.
    std::optional<std::string> fixed_in{};
    std::optional<std::string>
        approval{}; ///< The word that `cruft-trust approve` takes, if that is what to do.
    bool needs_action = true;
    bool is_outside_tree = false; ///< An install met this package, and it had not been judged.
};

inline risk risk_at(const graph& tree, package_id id, policy::rating rating, std::string reason,
                    std::string next_action) {
    return {rating,       tree.subject(id), std::move(reason), std::move(next_action),
            tree.via(id), tree.where(id)};
}

/// How far a check got. Only `coverage` makes one.
struct check_summary {
    check_name name;
    check_status status;
    std::size_t checked;
    std::size_t unchecked;
    std::size_t outside;
    std::string reason;
};

struct check_result {
    check_summary summary;
    std::vector<risk> risks{};
};

} // namespace cruft::trust
