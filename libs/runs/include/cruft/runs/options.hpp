#pragma once

#include <cruft/core/cli/tool.hpp>

// The options that the verification tools share.
namespace cruft::runs {

inline constexpr option config_option{"config", "FILE",
                                      "Read the settings from FILE, not .cruft/config.json"};
inline constexpr option quiet_option{"quiet", "", "Print only what is essential", 'q'};
inline constexpr option markdown_option{"markdown", "", "Print Markdown"};
inline constexpr option sarif_option{"sarif", "", "Print SARIF 2.1.0"};
inline constexpr option format_option{"format", "FORMAT",
                                      "terminal, json, markdown or sarif; the last format given wins"};

inline std::vector<option> with_common_options(std::vector<option> own) {
    own.insert(own.end(), {directory_option, config_option, quiet_option, verbose_option, json_option});
    return own;
}

inline std::vector<option> with_output_options(std::vector<option> own) {
    own = with_common_options(std::move(own));
    own.insert(own.end(), {markdown_option, sarif_option, format_option});
    return own;
}

} // namespace cruft::runs
