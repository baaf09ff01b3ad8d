#pragma once

#include <cruft/core/json/write.hpp>

namespace cruft {

struct file_position {
    std::string path{};     ///< Relative to the project's root.
    std::uint32_t line = 0; ///< 0 if it is not known.

    static constexpr bool allows_missing_fields = true;

    static void fields(auto& self, auto field) {
        field("path", self.path);
        field("line", null_if_empty(self.line));
    }
};

} // namespace cruft
