#pragma once

#include <cruft/core/separate_compilation.hpp>
#include <cruft/scan/file_result.hpp>
#include <cruft/scan/language.hpp>
#include <cruft/scan/text.hpp>
#include <cruft/scan/walk.hpp>

namespace cruft::scan {

struct result : file_result {
    std::vector<skipped> left_out{};
    std::map<std::string, std::string> hashes{}; ///< Of the files that have a finding.
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

inline constexpr std::chrono::seconds max_parse_time{30};

/// The same files give the same result, in the order of their paths.
CRUFT_DECL result scan_files(const listing& listed, const runs::scan_settings& options,
                             bool only_secrets = false, const process::cancellation* stop = nullptr);

} // namespace cruft::scan

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/scan/impl/scan.hpp>
#endif
