#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/policy/controls.hpp>

namespace cruft::policy {

inline void print(const console& out, const control_table& controls) {
    for (const auto& state : controls) {
        const auto colour = state.level == level::enforced        ? tone::good
                            : state.level == level::not_available ? tone::faint
                                                                  : tone::warning;
        out.line("  ", padded(name_of(state.which), 31), styled{colour, padded(name_of(state.level), 15)},
                 state.reason);
    }
}

} // namespace cruft::policy
