#pragma once

#include <cruft/policy/controls.hpp>
#include <cruft/process/launch.hpp>

namespace cruft::wrap {

struct job {
    strings typed;                   ///< The command as the user gave it.
    std::optional<fs::path> program; ///< Nothing if it was not found.
    std::string argv0;
    std::optional<policy::profile> profile;
    bool is_on_record = false;             ///< An earlier pass through the shim has logged this command.
    std::optional<fs::path> shim_folder{}; ///< Of the shim that was called.

    process::launch launch() const {
        process::launch target{program.value(), typed};
        target.argv.front() = argv0;
        return target;
    }
};

} // namespace cruft::wrap
