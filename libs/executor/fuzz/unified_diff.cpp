#include <cruft/executor/files/unified_diff.hpp>
#include <cruft/secrets/in_files.hpp>

#include "support/fuzz.hpp"

// A file, a tilde, and a patch. The file is redacted first, as it is in the server.
void check(std::string_view input) {
    using namespace cruft;
    const auto file = before(input, "~");
    const auto seen = secrets::redact_source(file);
    expect(std::ranges::count(seen, '\n') == std::ranges::count(file, '\n'));
    for (const auto& patch : executor::parse_patch(after(input, "~")))
        executor::apply_hunks(seen, patch.hunks);
}
