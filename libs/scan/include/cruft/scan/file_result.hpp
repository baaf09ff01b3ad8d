#pragma once

#include <cruft/runs/finding.hpp>

namespace cruft::scan {

struct file_result {
    std::vector<runs::finding> findings{};
    std::vector<runs::finding> suppressed{};
    strings secrets{}; ///< To be redacted wherever they turn up. Never stored.
    bool is_parsed = true;
    bool has_syntax_errors = false;
};

} // namespace cruft::scan
