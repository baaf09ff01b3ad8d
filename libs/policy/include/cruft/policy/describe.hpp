#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/policy/controls.hpp>

namespace cruft::policy {

inline styled column_of(level which) {
    const auto colour = which == level::not_available ? tone::faint : tone::warning;
    return {which == level::enforced ? tone::good : colour, padded(name_of(which), 15)};
}

inline void print(const console& out, const control_table& controls) {
    for (const auto& state : controls)
        out.line("  ", padded(name_of(state.which), 31), column_of(state.level), state.reason);
}

/// One line for each level, without the reasons.
inline void print_briefly(const console& out, const control_table& controls) {
    for (const auto which : {level::enforced, level::advisory, level::audit, level::not_available}) {
        strings names;
        for (const auto& state : controls)
            if (state.level == which)
                names.emplace_back(name_of(state.which));
        if (!names.empty())
            out.line("  ", column_of(which), join(names, ", "));
    }
}

} // namespace cruft::policy
