#pragma once

namespace cruft::managers {

/// What a policy has to do about a command.
enum class purpose {
    installs,            ///< It may fetch packages or run their scripts.
    builds_unguarded,    ///< It would build a git package, where no script shell is put.
    installs_unforeseen, ///< It ends with an install whose tree cannot be told beforehand.
    unclear,             ///< It may be an install, but its options hide which word is the command.
    own_work, ///< It talks to the registry or edits the manager's settings, and needs the user's credentials.
    runs_code, ///< Anything else, and whatever is not understood.
};

} // namespace cruft::managers
