#pragma once

#include <cruft/core/terminal.hpp>
#include <cruft/policy/controls.hpp>

namespace cruft::policy {

inline void print(const console& out, const control_table& controls) {
    for (const auto& state : controls) {
        const auto colour = state.held == level::enforced        ? tone::good
                            : state.held == level::not_available ? tone::faint
                                                                 : tone::warning;
        out.line("  ", padded(name_of(state.which), 31), styled{colour, padded(name_of(state.held), 15)},
                 state.reason);
    }
}

} // namespace cruft::policy
