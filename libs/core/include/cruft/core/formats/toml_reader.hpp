#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/formats/document.hpp>
#include <cruft/core/separate_compilation.hpp>

namespace cruft {

/// A file that is missing is an empty table.
CRUFT_DECL document read_toml_or_empty(const fs::path& path);

} // namespace cruft

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/core/formats/impl/toml_reader.hpp>
#endif
