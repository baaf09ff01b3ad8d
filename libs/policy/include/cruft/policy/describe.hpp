#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/policy/controls.hpp>

namespace cruft::policy {

inline void print(const console& out, const control_table& controls) {
    for (const auto& state : controls) {
        auto colour = state.level == level::enforced ? tone::good : tone::warning;
        if (state.level == level::not_available)
            colour = tone::faint;
        out.line("  ", padded(name_of(state.which), 31), styled{colour, padded(name_of(state.level), 15)},
                 state.reason);
    }
}

} // namespace cruft::policy
