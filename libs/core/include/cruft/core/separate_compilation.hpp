#pragma once

// A header that stands on a large library keeps its bodies in `impl/`, and includes them itself. cruft's own
// build defines CRUFT_SEPARATE_COMPILATION, and compiles each such file once, from `libs/NAME/src`.
#ifdef CRUFT_SEPARATE_COMPILATION
#define CRUFT_DECL
#else
#define CRUFT_DECL inline
#endif
