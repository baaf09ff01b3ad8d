#include <cruft/core/files/temporary.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/managers/node_options.hpp>

#include "support/fuzz.hpp"

#include <fstream>

// What is left of NODE_OPTIONS has nothing more to hold back, and a manager's script names an absolute path.
void check(std::string_view input) {
    using namespace cruft;
    const auto once =
        managers::holding_back_preloads(environment({concat("NODE_OPTIONS=", input)}), "/project");
    expect(managers::holding_back_preloads(once, "/project").get("NODE_OPTIONS") == once.get("NODE_OPTIONS"));
    static const temporary_folder folder("cruft-fuzz");
    const auto script = folder.path() / "command";
    std::ofstream(script.native()) << "#!/bin/sh\nbasedir=\n" << input;
    const auto named = manager_traits::file_named_by(script);
    expect(named.empty() || named.is_absolute());
}
